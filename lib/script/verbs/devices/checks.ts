import {
  isRemoval,
  parseTaint,
  parseTaintSelector,
  type Taint,
  type TaintSelector,
} from '../../../model/kubernetes/taint.js';
import { formatToleration, type Toleration } from '../../../model/kubernetes/toleration.js';
import { InputError } from '../../../support/input-error.js';
import { didYouMean } from '../../../support/suggest.js';

// What scripts and step files are both refused.

/** Who puts a taint on a device: an administrator with a DeviceTaintRule, or the driver in its ResourceSlice. */
export const TAINT_SOURCES = ['rule', 'driver'] as const;
export type TaintSource = (typeof TAINT_SOURCES)[number];

export interface TaintChange {
  add: Taint[];
  remove: TaintSelector[];
}

/** The API's own limits. */
const MOST = { devices: 32, onNode: 64, tolerations: 16 };
const EFFECTS = 'A device has only NoSchedule and NoExecute';

export function checkName(what: 'device' | 'claim', name: unknown): void {
  const pattern = what === 'device' ? /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/ : /^[a-z0-9]([a-z0-9.-]{0,238}[a-z0-9])?$/;
  if (typeof name === 'string' && pattern.test(name)) return;
  throw new InputError(
    `${JSON.stringify(String(name).slice(0, 80))} is not a ${what}'s name. Use small letters, digits and "-", as in gpu-0.`,
  );
}

export function checkDevices(names: readonly string[]): void {
  if (names.length === 0 || names.length > MOST.devices)
    throw new InputError(`A claim has 1 to ${MOST.devices} devices, and this has ${names.length}.`);
  for (const name of names) checkName('device', name);
  const twice = names.find((name, index) => names.indexOf(name) < index);
  if (twice) throw new InputError(`The device ${twice} is here twice. Remove one.`);
}

interface NamedDevice {
  name: string;
  node: number | string;
}

/** Why a taint on a device that no pod uses is refused. A device exists once it is named, so a slip makes a new one. */
export function describeUnused({ name, node }: NamedDevice, used: readonly NamedDevice[]): string {
  const elsewhere = used.find((other) => other.name === name);
  const fix = elsewhere
    ? ` A pod uses the ${name} of node ${elsewhere.node}.`
    : didYouMean(
        name,
        used.map((other) => other.name),
      );
  return `No pod uses the device ${name} on node ${node}, so its taint would test nothing.${fix} To taint a neighbouring device, give that one a pod too.`;
}

export function checkDeviceCount(onNode: number): void {
  if (onNode > MOST.onNode) throw new InputError(`A node may have ${MOST.onNode} simulated devices. Use more nodes.`);
}

export function checkTolerations(tolerations: readonly Toleration[]): void {
  if (tolerations.length > MOST.tolerations)
    throw new InputError(`A claim may have ${MOST.tolerations} tolerations. Use fewer and wider ones.`);
  const odd = tolerations.find(({ effect }) => effect === 'PreferNoSchedule');
  if (odd) throw new InputError(`"${formatToleration(odd)}" has the effect PreferNoSchedule. ${EFFECTS}.`);
}

/** Reads taints as kubectl spells them. One with a trailing dash is removed. */
export function readChange(typed: readonly string[]): TaintChange {
  const odd = typed.find((text) => text.includes(':PreferNoSchedule'));
  if (odd) throw new InputError(`${JSON.stringify(odd)} has the effect PreferNoSchedule. ${EFFECTS}.`);
  if (typed.length === 0) throw new InputError('Name at least one taint.');
  const add = typed.filter((text) => !isRemoval(text)).map((text) => parseTaint(text));
  const twice = add.find((taint, index) => add.findIndex((other) => slotOf(other) === slotOf(taint)) < index);
  if (twice) throw new InputError(`${slotOf(twice)} is here twice. Remove one.`);
  return { add, remove: typed.filter(isRemoval).map((text) => parseTaintSelector(text)) };
}

/** A taint overwrites one from the same source that has the same key and effect. */
function slotOf({ key, effect }: Taint): string {
  return `${key}:${effect}`;
}
