import { atLeast } from '../../model/kubernetes/version.js';
import { hasWorkQueue } from '../../model/rules/deadlines/device-taints/back-off.js';
import type { Wiring } from '../cluster.js';
import { mergeOptions } from '../flags/merge.js';

export const DEVICE_TAINTS_SINCE = '1.33.0';

/** Here the scheduler panics if a ResourceSlice changes while a DeviceTaintRule exists (kubernetes/kubernetes#139651). */
const RULES_CRASH = { since: '1.36.0', before: '1.36.3' };

/** Each is named only for the versions in which it is off by default. */
const GATES = [
  { gate: 'DynamicResourceAllocation', since: DEVICE_TAINTS_SINCE, before: '1.34.0' },
  { gate: 'DRADeviceTaints', since: DEVICE_TAINTS_SINCE, before: '1.36.0' },
  { gate: 'DRADeviceTaintRules', since: '1.35.0', before: '1.36.0' },
  { gate: 'DRADeviceTaintRules', since: RULES_CRASH.before, before: '1.37.0' },
];

/** Each held call keeps one worker busy. With the default of 8, scenarios that run side by side would delay each other. */
const MORE_WORKERS = '--concurrent-device-taint-eviction-syncs=1000';

function isBetween(version: string, { since, before }: { since: string; before: string }): boolean {
  return atLeast(version, since) && !atLeast(version, before);
}

/** Why evictest must not create a DeviceTaintRule on this version unasked, if it must not. */
export function whyRulesAreUnsafe(version: string): string | undefined {
  return isBetween(version, RULES_CRASH)
    ? `can crash the scheduler of Kubernetes ${version}. Use ${RULES_CRASH.before} or later`
    : undefined;
}

/** Why a cluster has no DeviceTaintRules for evictest to use. It continues "DeviceTaintRules, which". */
export function whyNoRules(version: string): string {
  return whyRulesAreUnsafe(version) ?? 'this cluster does not serve';
}

/** Adds the feature gates and flags that device taints need on this version. The user's own gates and flags win. */
export function withDeviceGates(wiring: Wiring, version: string): Wiring {
  if (!wiring.devices) return wiring;
  const gates = GATES.filter((range) => isBetween(version, range));
  const featureGates = Object.fromEntries(gates.map(({ gate }) => [gate, true]));
  const controllerManagerFlags = wiring.relay && hasWorkQueue(version) ? [MORE_WORKERS] : [];
  return { ...wiring, ...mergeOptions({ featureGates, controllerManagerFlags }, wiring) };
}
