import { atLeast, isVersion } from '../../model/kubernetes/version.js';
import { partsOf } from '../../model/rules/deadlines/combined.js';
import { deviceTaints } from '../../model/rules/deadlines/device-taints/evictor.js';
import { exposuresOf } from '../../model/rules/deadlines/device-taints/exposures.js';
import { SINCE as DEVICE_TAINTS_SINCE } from '../../model/rules/deadlines/device-taints/known-issues.js';
import { isWrong } from '../../model/rules/deadlines/pod-outcome.js';
import { violationOf } from '../../model/rules/deadlines/violations.js';
import { inWords } from '../../support/duration.js';
import { evictorBehind } from './actors.js';
import { GET_AUDIT_LOG, GET_DEVICE_BODIES, GET_EARLIER_LOG } from './advice.js';
import type { PodCase } from './case.js';

// What the evidence proves about the device taints of one pod. docs/contributing/explain.md has the rules.

/** Why the evidence does not prove what the device taint controller had to do with this pod, if it does not. */
export function doubtAboutDevices(podCase: PodCase): string | undefined {
  const { outcome, pod, facts, timeline, hasDeviceTaints } = podCase;
  const { kubernetes } = timeline.start;
  const isEvicted = facts.deletion
    ? evictorBehind(facts.deletion) === deviceTaints
    : pod.disruption === deviceTaints.reason;
  const claims = Math.max(0, ...facts.observations.map(({ record }) => record?.claims ?? 0));
  const mayBeTainted = hasDeviceTaints || !isVersion(kubernetes) || atLeast(kubernetes, DEVICE_TAINTS_SINCE);
  const usesDevices = !!pod.bound && (claims > 0 || timeline.devices.usesOf(pod).length > 0);
  // What another controller did wrong needs no proof about devices.
  const wrongs = partsOf(outcome).filter(isWrong);
  const isAnothersFault = wrongs.length > 0 && wrongs.every(({ evictor }) => evictor !== deviceTaints);
  if (!isEvicted && (!usesDevices || !mayBeTainted || isAnothersFault)) return undefined;

  const lack = unknownDevices(podCase, claims);
  if (!lack) return unknownClock(podCase) ?? olderRule(podCase);
  return `${podCase.name} ${isEvicted ? 'was evicted for a device taint' : 'uses a device'}, and ${lack}`;
}

/** A slice or a rule may not be written for months, so nothing would show later that a write was missed. */
function unknownDevices(
  { outcome, pod, facts, draft, timeline, log, gaps }: PodCase,
  claims: number,
): string | undefined {
  const { devices, origin } = draft;
  if (!log) return `there is no audit log to show its device taints. ${GET_AUDIT_LOG}`;
  const until = origin + Math.max(...partsOf(outcome).map(({ at }) => at));
  const gap = gaps.find(({ from }) => from <= until);
  if (gap) return `${gap.reason}. ${GET_AUDIT_LOG}`;
  const write = devices.unknown.find(({ at, namespace = pod.namespace }) => at <= until && namespace === pod.namespace);
  if (write)
    return `the audit log does not show what a write of ${write.resource} at ${timeline.clock(write.at - origin)} changed. ${GET_DEVICE_BODIES}`;

  const unseen = (what: string) => `the audit log does not show ${what}. ${GET_EARLIER_LOG}. ${GET_DEVICE_BODIES}`;
  if (!facts.hasBody || facts.unloggedCreation !== undefined) return unseen('how the pod was created');
  const uses = timeline.devices.usesOf(pod);
  if (new Set(uses.map(({ claim }) => claim)).size < Math.max(claims, 1)) return unseen('which devices it has');
  const unlisted = uses.find(({ device }) => !device.slice);
  if (unlisted) return unseen(`the ResourceSlice of device ${unlisted.device.id}`);
  const objects = [
    ...uses.flatMap(({ claim, device }) => [`resourceclaims/${claim}`, `resourceslices//${device.slice ?? ''}`]),
    ...exposuresOf(pod, timeline).flatMap(({ rule }) => (rule ? `devicetaintrules//${rule}` : [])),
  ];
  const older = objects.find((key) => {
    const creation = devices.creations.get(key);
    return !creation?.isLogged || creation.at < log.from;
  });
  return older && unseen(`how ${older.replace('//', '/')} was created`);
}

/** The controller reads `timeAdded` by its own clock, and no log says which server has that one. */
function unknownClock({ outcome, name, timeline, clocksApartMs }: PodCase): string | undefined {
  const isDue = partsOf(outcome).some(
    ({ evictor, deadlines }) => evictor === deviceTaints && deadlines.some(({ windows }) => windows.length > 0),
  );
  if (!isDue || clocksApartMs <= timeline.start.lagBudgetMs / 4) return undefined;
  return `the deadline of ${name} counts from a device taint's timeAdded, and the clocks of the API servers may differ by ${inWords(clocksApartMs)}. If they agree better than that, say so with --clock-skew`;
}

/** A rule that is older than the log also taints the devices that come later. It can only make a pod go sooner. */
function olderRule({ outcome, pod, timeline, explained }: PodCase): string | undefined {
  const soon = partsOf(outcome).find(
    ({ evictor, kind }) => evictor === deviceTaints && (kind === 'early' || kind === 'spurious'),
  );
  if (!soon || explained.has(pod.uid)) return undefined;
  return `a DeviceTaintRule from before the audit log began may account for this: ${violationOf(soon, timeline).message}. To see the rules: kubectl get devicetaintrules`;
}
