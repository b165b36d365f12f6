import type { SimulatedDriver, Stored } from '../../../cluster/devices/driver.js';
import { sliceSpec, type SliceTaint, type StoredSlice, taintsInSlice } from '../../../cluster/devices/manifests.js';
import { sameTaint, selects, type Taint } from '../../../model/kubernetes/taint.js';
import { RACE_MS } from '../../../model/rules/deadlines/node-taints/watches.js';
import type { Moment, ScenarioRuntime } from '../../runtime/runtime.js';
import type { Watched } from './watched.js';
import type { TaintChange } from './checks.js';
import { writeAndSee } from './writes.js';

/** The ResourceSlice that lists the devices of one node. Its writes must not overlap. */
export class DeviceSlice {
  #name = '';
  #generation = 0;
  /** By device. */
  #taints = new Map<string, SliceTaint[]>();

  constructor(
    private readonly runtime: ScenarioRuntime,
    private readonly driver: SimulatedDriver,
    private readonly node: string,
  ) {}

  get watched(): Watched {
    const name = this.#name;
    return { resource: 'resourceslices', name, covers: (subject) => subject.name === name };
  }

  taintsOf(device: string): Taint[] {
    return (this.#taints.get(device) ?? []).map(({ key, value, effect }) => ({ key, value, effect }));
  }

  /**
   * A new slice takes the place of the old one. The controller compares two versions of a slice device by device, and
   * can run past the end of the list if that has grown.
   */
  async add(devices: readonly string[]): Promise<void> {
    const added = devices.filter((device) => !this.#taints.has(device));
    if (added.length === 0) return;
    const { runtime, driver } = this;
    const spec = this.#nextSpec(added.map((device) => [device, []]));
    const [former, name] = [this.#name, `${this.node}.${this.#generation}`];
    const { result } = await writeAndSee(runtime, 'resourceslices', { verb: 'apply', object: titleOf(name) }, () =>
      driver.create<Stored & StoredSlice>('ResourceSlice', name, spec, runtime.namespace, runtime.writing),
    );
    [this.#name, this.#taints] = [name, taintsInSlice(result)];
    if (former)
      await runtime.act({ verb: 'remove', object: titleOf(former) }, () =>
        driver.remove('ResourceSlice', former, runtime.writing),
      );
    // A rule that reached the controller together with the slice could set off evictest/deleted-device-rule by chance.
    await runtime.until(() => false, runtime.allow(RACE_MS));
  }

  /** One update. Nothing, if it would change nothing. */
  async change(device: string, change: TaintChange): Promise<Moment | undefined> {
    const { runtime, driver, node } = this;
    const goes = (old: Taint) =>
      change.remove.some((selector) => selects(selector, old)) ||
      change.add.some((taint) => selects(taint, old) && !sameTaint(taint, old));
    const kept = (this.#taints.get(device) ?? []).filter((old) => !goes(old));
    const add = change.add.filter((taint) => !kept.some((old) => sameTaint(taint, old)));
    const remove = this.taintsOf(device).filter(goes);
    if (add.length + remove.length === 0) return undefined;

    const spec = this.#nextSpec([[device, [...kept, ...add]]]);
    const action = {
      verb: 'taint-device',
      by: 'driver',
      driver: driver.name,
      pool: node,
      device,
      add,
      remove,
    } as const;
    const { result, moment } = await writeAndSee(runtime, 'resourceslices', action, () =>
      runtime.api.patch<Stored & StoredSlice>(this.#path, { spec }, runtime.writing),
    );
    this.#taints = taintsInSlice(result);
    return moment;
  }

  touch(): Promise<Moment> {
    return this.runtime.touch(titleOf(this.#name), this.#path);
  }

  get #path(): string {
    return this.driver.pathOf('ResourceSlice', this.#name);
  }

  #nextSpec(changed: [string, SliceTaint[]][]): object {
    const { driver, node } = this;
    const taints = new Map([...this.#taints, ...changed]);
    return sliceSpec(driver.served, { driver: driver.name, node, generation: (this.#generation += 1), taints });
  }
}

function titleOf(name: string): string {
  return `ResourceSlice/${name}`;
}
