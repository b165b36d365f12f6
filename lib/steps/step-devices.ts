import { groupBy } from '../support/group-by.js';
import type { Context } from '../script/context.js';
import type { TestClaim } from '../script/verbs/devices/claim.js';
import type { TestDevice } from '../script/verbs/devices/device.js';
import type { TestNode } from '../script/verbs/node.js';
import { DevicePlan, type PlannedClaim, type PlannedDevice } from './device-plan.js';

/** The devices and the claims of a plan, as they are in the cluster. */
export class StepDevices {
  readonly #devices = new Map<PlannedDevice, TestDevice>();
  readonly #claims = new Map<PlannedClaim, TestClaim>();

  constructor(
    private readonly t: Context,
    private readonly nodeOf: (number: number) => TestNode | undefined,
    private readonly plan = new DevicePlan(),
  ) {}

  /** All devices are there before the first step, as a node's hardware is. */
  async publish(): Promise<void> {
    const publishing = [...groupBy(this.plan.all, ({ node }) => String(node)).values()].map(async (planned) => {
      const names = planned.map(({ name }) => name);
      const devices = await this.t.devices(names, { on: this.nodeOf(planned[0].node) });
      planned.forEach((device, index) => this.#devices.set(device, devices[index] as TestDevice));
    });
    await Promise.all(publishing);
  }

  ofStep(index: number): TestDevice[] {
    return this.#find(this.plan.ofStep.get(index)?.devices);
  }

  claimOfStep(index: number): TestClaim | undefined {
    const planned = this.plan.ofStep.get(index)?.claim;
    return planned && this.#claims.get(planned);
  }

  /** Creates the claim that a step is about, unless an earlier step has. */
  async createClaimOfStep(index: number): Promise<TestClaim | undefined> {
    const planned = this.plan.ofStep.get(index)?.claim;
    if (planned && !this.#claims.has(planned)) {
      const { name, devices, tolerations: tolerates } = planned;
      this.#claims.set(planned, await this.t.claim({ name, device: this.#find(devices), tolerates }));
    }
    return this.claimOfStep(index);
  }

  #find(planned: readonly PlannedDevice[] = []): TestDevice[] {
    return planned.flatMap((device) => this.#devices.get(device) ?? []);
  }
}
