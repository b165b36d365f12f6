import { formatTaint, selects, type Taint, type TaintSelector } from '../model/kubernetes/taint.js';
import type { Toleration } from '../model/kubernetes/toleration.js';
import { InputError } from '../support/input-error.js';
import {
  checkDeviceCount,
  checkName,
  describeUnused,
  TAINT_SOURCES,
  type TaintChange,
  type TaintSource,
} from '../script/verbs/devices/checks.js';
import { FieldError } from '../input/field-error.js';

export interface PlannedDevice {
  /** What the forecast calls it. */
  id: string;
  name: string;
  /** The number of its node. */
  node: number;
  taints: Record<TaintSource, Taint[]>;
  isClaimed: boolean;
}

export interface PlannedClaim {
  name: string;
  /** They are on one node. */
  devices: PlannedDevice[];
  /** As they were written. */
  tolerations: Toleration[];
}

/** The devices and the claims that the steps so far have named. A device comes to be by being named. */
export class DevicePlan {
  readonly all: PlannedDevice[] = [];
  /** The latest of each name. */
  readonly claims = new Map<string, PlannedClaim>();
  /** By the name of a pod. */
  readonly claimOfPod = new Map<string, PlannedClaim>();
  /** By the index of a step: what it is about. */
  readonly ofStep = new Map<number, { devices: PlannedDevice[]; claim?: PlannedClaim }>();
  /** The indexes of the steps that change a device's taints. */
  readonly taintingSteps = new Set<number>();

  /** `namesInFile` are those of all the steps, for a step that leaves the name out before any step has given it. */
  constructor(private readonly namesInFile: readonly string[] = []) {}

  /** For when all the steps have been added, as a pod may come after the taint of its device. */
  refuseUnused(): void {
    const used = this.all.filter(({ isClaimed }) => isClaimed);
    for (const [index, { devices }] of this.ofStep) {
      const unused = devices.find(({ isClaimed }) => !isClaimed);
      if (unused && this.taintingSteps.has(index)) throw new FieldError(['steps', index], describeUnused(unused, used));
    }
  }

  /** The devices of these names, or the only one. Without `nodes`, each is where it is already, or else on the first. */
  choose(given: string | string[] | undefined, nodes?: readonly number[]): PlannedDevice[] {
    const names = given === undefined ? [this.#onlyName(nodes)] : [given].flat();
    if (names.length === 0) throw new InputError('this list is empty. Name a device.');
    for (const name of names) checkName('device', name);
    const known = [...new Set(this.all.filter(({ name }) => names.includes(name)).map(({ node }) => node))];
    if (!nodes && known.length > 1)
      throw new InputError(`nodes ${known.join(' and ')} both have such a device. Say which, with "node".`);
    return (nodes ?? [known[0] ?? 1]).flatMap((node) => names.map((name) => this.#device(name, node)));
  }

  /** Answers with the change that each source sees. */
  taint(device: PlannedDevice, { add, remove }: TaintChange, by?: TaintSource): [TaintSource, TaintChange][] {
    const sources = by ? [by] : TAINT_SOURCES;
    const present = sources.flatMap((source) => device.taints[source]);
    const absent = remove.find((selector) => !present.some((taint) => selects(selector, taint)));
    if (absent) throw new InputError(noSuchTaint(device, absent, present, by));
    return sources.map((source) => {
      const added = source === (by ?? 'rule') ? add : [];
      const goes = (old: Taint) => [...remove, ...added].some((selector) => selects(selector, old));
      device.taints[source] = [...device.taints[source].filter((old) => !goes(old)), ...added];
      return [source, { add: added, remove }];
    });
  }

  #onlyName(nodes?: readonly number[]): string {
    const soFar = this.all.filter(({ node }) => nodes?.includes(node) ?? true).map(({ name }) => name);
    const [name, ...others] = new Set(soFar.length > 0 ? soFar : this.namesInFile);
    if (name === undefined) throw new InputError('no step names a device. Add "device: gpu-0" to a run step.');
    if (others.length === 0) return name;
    const choices = [name, ...others].slice(0, 10).join('" or "device: ');
    throw new InputError(`there are several devices. Say which, with "device: ${choices}".`);
  }

  #device(name: string, node: number): PlannedDevice {
    const onNode = this.all.filter((device) => device.node === node);
    const known = onNode.find((device) => device.name === name);
    if (known) return known;
    checkDeviceCount(onNode.length + 1);
    const device = { id: `${node}/${name}`, name, node, taints: { rule: [], driver: [] }, isClaimed: false };
    this.all.push(device);
    return device;
  }
}

function noSuchTaint({ name }: PlannedDevice, wanted: TaintSelector, present: Taint[], by?: TaintSource): string {
  const fix = present.length > 0 ? `It has ${present.slice(0, 10).map(formatTaint).join(', ')}.` : 'Apply it first.';
  return `device ${name} has no taint ${formatTaint(wanted)}${by ? ` by ${by}` : ''} at this step. ${fix}`;
}
