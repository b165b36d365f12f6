import pLimit, { type LimitFunction } from 'p-limit';
import type { SimulatedDriver } from '../../../cluster/devices/driver.js';
import { InputError } from '../../../support/input-error.js';
import type { TestNode } from '../node.js';
import { readTolerations, type TolerationSpec } from '../../../install/idle-pod.js';
import type { Moment, ScenarioRuntime } from '../../runtime/runtime.js';
import { Skip } from '../../runtime/stopping.js';
import { refuseUnknown } from '../../../input/unknown-options.js';
import { checkDeviceCount, checkDevices, checkName, checkTolerations, describeUnused } from './checks.js';
import { TestClaim } from './claim.js';
import { TestDevice } from './device.js';
import { DeviceRules } from './rules.js';
import { DeviceSlice } from './slice.js';

export interface DeviceOptions {
  /** The scenario's first node unless said. */
  on?: TestNode;
}

export interface ClaimOptions {
  /** One device, or several on one node. */
  device: TestDevice | TestDevice[];
  /** The claim's tolerations. */
  tolerates?: TolerationSpec | TolerationSpec[];
  /** It gets a number at its end if an earlier claim has this name. */
  name?: string;
}

interface Pool {
  slice: DeviceSlice;
  devices: Map<string, TestDevice>;
  inTurn: LimitFunction;
}

const OTHERS_RULES =
  "On this version, a write to a DeviceClass makes the controller keep the taints of other people's DeviceTaintRules after they are deleted, and this cluster has such rules";

/** The simulated devices and the claims of one scenario. */
export class Devices {
  /** By node. */
  readonly #pools = new Map<string, Pool>();
  readonly #claimNames = new Set<string>();
  readonly #claimed = new Set<TestDevice>();

  /** There is no driver unless the scenario needs devices. */
  constructor(
    private readonly runtime: ScenarioRuntime,
    private readonly scope: { driver?: SimulatedDriver; nodes: readonly TestNode[]; isAlone: boolean },
  ) {}

  get all(): TestDevice[] {
    return [...this.#pools.values()].flatMap(({ devices }) => [...devices.values()]);
  }

  /** Those that the node does not have yet are published together. */
  async named(names: string[], options: DeviceOptions): Promise<TestDevice[]> {
    const [{ runtime }, driver] = [this, this.#driver];
    refuseUnknown('A device', options, ['on']);
    if (!Array.isArray(names)) throw new InputError("t.devices() takes a list of names, such as ['gpu-0', 'gpu-1'].");
    for (const name of names) checkName('device', name);
    const node = (options.on ?? this.scope.nodes[0])?.name ?? '';
    const pool = this.#pools.get(node) ?? {
      slice: new DeviceSlice(runtime, driver, node),
      devices: new Map<string, TestDevice>(),
      inTurn: pLimit(1),
    };
    this.#pools.set(node, pool);
    const { slice, devices, inTurn } = pool;
    checkDeviceCount(new Set([...devices.keys(), ...names]).size);
    const named = names.map((name) => {
      const rules = new DeviceRules(runtime, driver, node, name);
      const parts = { slice, rules, inTurn, touchClass: () => this.#touchClass() };
      const device = devices.get(name) ?? new TestDevice(runtime, name, node, parts);
      devices.set(name, device);
      return device;
    });
    await inTurn(() => slice.add(names));
    return named;
  }

  async claim(options: ClaimOptions): Promise<TestClaim> {
    const [{ runtime }, driver] = [this, this.#driver];
    refuseUnknown('A claim', options, ['device', 'tolerates', 'name']);
    const { device, tolerates, name: wanted = 'claim' } = options;
    const given = [device].flat();
    if (!given.every((one) => one instanceof TestDevice))
      throw new InputError('A claim needs a device, as `await t.device()` gives it. Is an await missing?');
    const [devices, node] = [given.map(({ name }) => name), given[0]?.node ?? ''];
    if (given.some((one) => one.node !== node))
      throw new InputError('The devices of one claim must be on one node, as its pods run there.');
    checkDevices(devices);
    checkName('claim', wanted);
    const tolerations = readTolerations(tolerates).map((toleration) => runtime.timeScale.toleration(toleration));
    checkTolerations(tolerations);

    let name = wanted;
    while (this.#claimNames.has(name)) name = `${wanted}-${runtime.nextNumber()}`;
    this.#claimNames.add(name);
    for (const one of given) this.#claimed.add(one);
    const claim = new TestClaim(runtime, driver, name, { driver: driver.name, node, devices, tolerations });
    await claim.create();
    return claim;
  }

  /** For when a script has returned, as a pod may come after the taint of its device. */
  refuseUnused(): void {
    const unused = this.all.find((device) => device.wasTainted && !this.#claimed.has(device));
    if (unused) throw new InputError(describeUnused(unused, [...this.#claimed]));
  }

  /** The scheduler allocates only the devices of a class. */
  checkSchedulable(): void {
    if (!this.#driver.hasClass) throw new Skip(`it needs a DeviceClass. ${OTHERS_RULES}`);
  }

  get #driver(): SimulatedDriver {
    const { driver } = this.scope;
    if (!driver) throw new InputError('To use devices, declare needs: { devices: true }.');
    return driver;
  }

  async #touchClass(): Promise<Moment> {
    const [{ runtime }, driver] = [this, this.#driver];
    if (!this.scope.isAlone)
      throw new InputError(
        'To touch the class, which every scenario would feel, declare needs: { devices: true, alone: true }.',
      );
    if (!driver.hasClass || (await driver.classWriteHarmsOthers(runtime.signal)))
      throw new Skip(`it changes a DeviceClass. ${OTHERS_RULES}`);
    return runtime.touch(`DeviceClass/${driver.name}`, driver.pathOf('DeviceClass', driver.name));
  }
}
