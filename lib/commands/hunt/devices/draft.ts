import type { Taint } from '../../../model/kubernetes/taint.js';
import { stayOn } from '../../../model/rules/deadlines/device-taints/exposures.js';
import type { TaintSource } from '../../../script/verbs/devices/checks.js';
import type { PlannedDevice } from '../../../steps/device-plan.js';
import type { ForecastObject } from '../../../steps/forecast.js';
import type { Step } from '../../../steps/schema.js';
import { ControllerDraft } from '../controller/draft.js';
import { oneOrAll } from '../draft.js';
import type { Random } from '../random.js';

const DEVICES = ['gpu-0', 'gpu-1', 'gpu-2'];

/** Steps for the device taint controller: the devices of one node, and claims that tolerate their taints for a time. */
export class DeviceDraft extends ControllerDraft {
  constructor(
    random: Random,
    keys: readonly string[],
    patient: boolean,
    private readonly sources: readonly TaintSource[],
  ) {
    super(random, 1, keys, patient);
  }

  /** The pods that can be made again without the scheduler, which would wait for a clean device. */
  get boundPods(): ForecastObject[] {
    return this.pods.filter(({ scheduled }) => !scheduled);
  }

  /** A taint or a deletion may come before the scheduler, and a history in which no pod gets a node checks nothing. */
  override finish(): Step[] {
    return this.boundPods.length > 0 ? super.finish() : [{ run: 'control' }, ...super.finish()];
  }

  someSource(): TaintSource {
    return this.random.pick(this.sources);
  }

  /** Mostly one that a pod has. */
  someDevice(): string {
    return this.random.chance(75) ? this.deviceOf(this.somePod()) : this.random.pick(DEVICES);
  }

  deviceOf({ name }: ForecastObject): string {
    return this.random.pick(this.devices.claimOfPod.get(name)?.devices ?? []).name;
  }

  /** One or two, and mostly those that no claim has. */
  someDevicesToClaim(): string[] {
    const free = DEVICES.filter((name) => !this.device(name)?.isClaimed);
    const choices = free.length > 0 && this.random.chance(80) ? free : DEVICES;
    return choices.slice(0, this.random.chance(25) ? 2 : 1);
  }

  device(name: string): PlannedDevice | undefined {
    return this.devices.all.find((device) => device.name === name);
  }

  /** With its source. */
  standing(): { device: string; by: TaintSource; taint: Taint }[] {
    return this.devices.all.flatMap(({ name, taints }) =>
      (['rule', 'driver'] as const).flatMap((by) => taints[by].map((taint) => ({ device: name, by, taint }))),
    );
  }

  someClaimTolerations(): string | string[] | undefined {
    const tolerations = this.someTolerations();
    return tolerations.length > 0 ? oneOrAll(tolerations) : undefined;
  }

  someDeviceTaint(): Taint {
    const taint = this.someTaint();
    return taint.effect === 'PreferNoSchedule' ? { ...taint, effect: 'NoSchedule' } : taint;
  }

  /** How long the pod's claim tolerates this taint. */
  secondsOf({ claim }: ForecastObject, taint: Taint): number {
    return stayOn(claim?.tolerations ?? [], taint).seconds;
  }
}
