import type { SimulatedDriver, Stored } from '../../../cluster/devices/driver.js';
import { whyNoRules } from '../../../cluster/devices/gates.js';
import { ruleSpec } from '../../../cluster/devices/manifests.js';
import { sameTaint, selects, type Taint } from '../../../model/kubernetes/taint.js';
import { now } from '../../../support/clock.js';
import type { Moment, ScenarioRuntime } from '../../runtime/runtime.js';
import { Skip } from '../../runtime/stopping.js';
import type { Watched } from './watched.js';
import type { TaintChange } from './checks.js';
import { momentOfAll, writeAndSee } from './writes.js';

/** The DeviceTaintRules of one device. Each has one taint, and selects only that device. Its writes must not overlap. */
export class DeviceRules {
  /** By the rule's name. */
  readonly #taints = new Map<string, Taint>();

  constructor(
    private readonly runtime: ScenarioRuntime,
    private readonly driver: SimulatedDriver,
    private readonly node: string,
    private readonly device: string,
  ) {}

  get taints(): Taint[] {
    return [...this.#taints.values()];
  }

  get watched(): Watched {
    const covers: Watched['covers'] = ({ name = '' }) => name.startsWith(this.#prefix);
    return { resource: 'devicetaintrules', name: `${this.node}/${this.device}`, covers };
  }

  /** One write for each taint, removals first. Nothing, if it would change nothing. */
  async change({ add, remove }: TaintChange): Promise<Moment | undefined> {
    if (add.length > 0 && !this.driver.served.rules)
      throw new Skip(
        `it needs DeviceTaintRules, which ${whyNoRules(this.runtime.api.version)}. A taint with "by: driver" needs none`,
      );
    const moments: (Moment | undefined)[] = [];
    for (const [name, taint] of this.#taints)
      if (remove.some((selector) => selects(selector, taint))) moments.push(await this.#delete(name, taint));
    for (const taint of add) moments.push(await this.#apply(taint));
    return moments.some(Boolean) ? momentOfAll(this.runtime, moments) : undefined;
  }

  async touch(): Promise<Moment> {
    const { runtime, driver } = this;
    const moments: Moment[] = [];
    for (const name of this.#taints.keys())
      moments.push(await runtime.touch(`DeviceTaintRule/${name}`, driver.pathOf('DeviceTaintRule', name)));
    return momentOfAll(runtime, moments);
  }

  get #prefix(): string {
    return `${this.node}.${this.device}.`;
  }

  #action(add: Taint[], remove: Taint[]) {
    const { driver, node, device } = this;
    return { verb: 'taint-device', by: 'rule', driver: driver.name, pool: node, device, add, remove } as const;
  }

  async #apply(taint: Taint): Promise<Moment | undefined> {
    const { runtime, driver, node, device } = this;
    const [name = `${this.#prefix}${runtime.nextNumber()}`, former] =
      [...this.#taints].find(([, other]) => selects(taint, other)) ?? [];
    if (former && sameTaint(former, taint)) return undefined;
    const spec = ruleSpec({ driver: driver.name, node }, device, taint);
    // The API server gives a new time to a taint that has none.
    const patch = { spec: { taint: { value: null, ...taint, timeAdded: null } } };
    const { moment } = await writeAndSee(
      runtime,
      'devicetaintrules',
      this.#action([taint], former ? [former] : []),
      () =>
        former
          ? runtime.api.patch<Stored>(driver.pathOf('DeviceTaintRule', name), patch, runtime.writing)
          : driver.create('DeviceTaintRule', name, spec, runtime.namespace, runtime.writing),
    );
    this.#taints.set(name, taint);
    return moment;
  }

  async #delete(name: string, taint: Taint): Promise<Moment> {
    const [{ runtime, driver }, began] = [this, now()];
    const { moment } = await runtime.act(this.#action([], [taint]), () =>
      driver.remove('DeviceTaintRule', name, runtime.writing),
    );
    this.#taints.delete(name);
    await runtime.untilSeen('devicetaintrules', () => !runtime.timeline.devices.rules.has(name), began);
    return moment;
  }
}
