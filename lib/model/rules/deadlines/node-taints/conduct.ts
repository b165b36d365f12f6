import { callsThatMayHaveDeleted, deletingCallsOf } from '../../../history/deleting-calls.js';
import type { FaultAim } from '../../../history/entry.js';
import { type FaultLife, isAimedAt, type PodLife } from '../../../history/lives.js';
import { isFromLogs } from '../../../history/modes.js';
import type { Timeline } from '../../../history/timeline.js';
import { firstMatch, secondsUnder } from '../../../kubernetes/toleration.js';
import { atLeast, isVersion } from '../../../kubernetes/version.js';
import type { Attribution, Evictor } from '../evictor.js';

/** The reason of the DisruptionTarget condition that it gives a pod, from Kubernetes 1.26. */
export const OWN_REASON = 'DeletionByTaintManager';

/** The reason that the Eviction API gives. */
export const EVICTION_API_REASON = 'EvictionByEvictionAPI';

export const SETS_CONDITION_SINCE = '1.26.0';

/** How the taint controller should behave, and how its work is recognised. */
export const conduct: Omit<Evictor, 'explain' | 'predict'> = {
  kind: 'node',
  name: 'the controller',
  taintsOf: (pod) => pod.taintIntervals,
  termsOf: (pod) => pod.tolerations.map(({ since, list }) => ({ since, tolerations: list })),
  stayUnder: ({ tolerations = [] }, taint) => ({
    seconds: secondsUnder(tolerations, taint),
    tolerated: !!firstMatch(tolerations, taint),
  }),
  precisionMs: 0,
  // It does both, and each is a known bug.
  mayUseOldTerms: false,
  restartsIn: () => [],
  mayKeepTimer: () => true,
  drainRateIn: ({ start }) => start.drainPodsPerSecond,
  isBlocked: () => false,
  attribute,

  delaysOf: (work, pod, timeline, stalls) =>
    work === 'seeing'
      ? stalls.withFaults(
          timeline,
          (fault) => holdsWatch(fault, 'pods', pod.name) || holdsWatch(fault, 'nodes', pod.node?.name),
        )
      : stalls.withBacklogs.withFaults(timeline, (fault) => holdsEviction(fault, pod)),
};

/**
 * A watch shows an eviction a little late, so it would hide one that is a little early. The relay is on the way of the
 * DELETE, and so shows by when it was sent. A log's times come from several clocks, and are not used for that.
 */
function attribute(pod: PodLife, timeline: Timeline): Attribution {
  const by = deleterOf(pod, timeline);
  const isRelayed = by === 'evictor' && timeline.start.callsRecorded && !isFromLogs(timeline.start);
  const last = isRelayed ? callsThatMayHaveDeleted(pod, timeline).at(-1) : undefined;
  return last ? { by, requestedAt: last.at, beganEarlier: true } : { by };
}

export function deleterOf(pod: PodLife, timeline: Timeline): Attribution['by'] {
  if (pod.deleter && deletingCallsOf(pod, timeline).some(({ byDeviceController }) => byDeviceController))
    return 'other';
  if (pod.deleter && pod.deleter.by !== 'unknown') return pod.deleter.by === 'taint-controller' ? 'evictor' : 'other';
  if (timeline.start.operators && isOperatorsWork(pod, timeline)) return 'other';
  if (pod.disruption === OWN_REASON || pod.deleteCallAt !== undefined) return 'evictor';
  if (pod.disruption) return 'other';
  // Nothing else has a reason to delete a bare pod of ours from a node that is still there.
  return pod.ours && !pod.owner && !pod.node?.gone ? 'evictor' : 'unknown';
}

function isOperatorsWork(pod: PodLife, timeline: Timeline): boolean {
  const { operators = [], kubernetes } = timeline.start;
  const calls = deletingCallsOf(pod, timeline);
  const isMarked = pod.disruption === OWN_REASON;
  if (calls.some(({ byTaintController }) => byTaintController)) return false;
  // The condition stays on a pod that the controller failed to delete.
  if (calls.some(({ operator }) => operator)) return !isMarked || pod.deleteCallAt !== undefined;
  const leavesSigns = timeline.sawDeleteCalls || setsCondition(kubernetes);
  return (
    leavesSigns && !isMarked && pod.deleteCallAt === undefined && operators.some(({ callsRecorded }) => !callsRecorded)
  );
}

export function setsCondition(version: string): boolean {
  return isVersion(version) && atLeast(version, SETS_CONDITION_SINCE);
}

export function holdsWatch(fault: FaultLife, resource: NonNullable<FaultAim['resource']>, name?: string): boolean {
  const { kind } = fault;
  const stopsWatch = kind === 'restart' || kind === 'hold-watch' || kind === 'cut-watch';
  return stopsWatch && isAimedAt(fault, resource, name);
}

export function holdsCall(fault: FaultLife, pod?: string): boolean {
  return (fault.kind === 'hold-request' || fault.kind === 'hold-reply') && isAimedAt(fault, 'pods', pod);
}

/** A timer that is already running needs no watch, and each pod is deleted by itself. */
function holdsEviction(fault: FaultLife, pod: PodLife): boolean {
  const { kind, aim, firedAt = Infinity } = fault;
  if (kind === 'hold-watch' || kind === 'cut-watch') return false;
  // The reply to an earlier pod's DELETE gives no reason to keep the next pod of that name waiting.
  if (kind === 'hold-reply' && aim.method === 'DELETE' && pod.created.to > firedAt) return false;
  return isAimedAt(fault, 'pods', pod.name);
}
