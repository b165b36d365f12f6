import { isEvictingController, NODE_TAINT_CONTROLLER, operatorOf } from '../../../history/callers.js';
import { callsThatMayHaveDeleted, deletingCallsOf } from '../../../history/deleting-calls.js';
import type { FaultAim } from '../../../history/entry.js';
import { type CallLife, type FaultLife, type FaultTarget, isAimedAt, type PodLife } from '../../../history/lives.js';
import { isFromLogs } from '../../../history/modes.js';
import type { Timeline } from '../../../history/timeline.js';
import { setsCondition } from '../../../kubernetes/disruption-target.js';
import { isNoExecute, type Taint } from '../../../kubernetes/taint.js';
import { firstMatch, secondsUnder } from '../../../kubernetes/toleration.js';
import type { Attribution, Behaviour } from '../evictor.js';

/** The kubelet's default. */
const PODS_ON_A_NODE = 110;

/** How the taint controller should behave, and how its work is recognised. */
export const behaviour: Behaviour<typeof NODE_TAINT_CONTROLLER> = {
  id: NODE_TAINT_CONTROLLER,
  // It has kept the account of the node controller, of which it was once a part, so their calls look alike.
  account: 'node-controller',
  userAgents: ['node-controller', 'taint-eviction-controller'],
  reason: 'DeletionByTaintManager',
  // An eviction does not name it, as it is what every reader expects.
  words: {
    name: 'the controller',
    fullName: 'the taint controller',
    caller: 'the controller manager',
    byWhom: '',
    edit: 'the toleration was edited',
  },
  isInControllerManager: true,
  hasOwnTimers: false,
  evictsInTurn: true,
  hasRecordedBacklog: true,
  isJudgedIn: () => true,
  isTestedBy: (action) => action.verb === 'set-health' || (action.verb === 'taint' && action.add.some(isNoExecute)),
  lastTaintAt: lastTaintOnNodeAt,
  mostOtherPodsDue: (_, until, timeline) => roomOnNodesWith(isNoExecute, until, timeline),
  taintsOf: (pod) => pod.taintIntervals,
  termsOf: (pod) => pod.tolerations.map(({ since, list }) => ({ since, tolerations: list })),
  stayUnder: ({ tolerations = [] }, taint) => ({
    seconds: secondsUnder(tolerations, taint),
    tolerated: !!firstMatch(tolerations, taint),
  }),
  precisionMs: 0,
  // The real controller does use old tolerations, and does count again after a restart. Each is a known bug.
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
          (fault) => holdsWatch(fault, 'pods', pod) || holdsWatch(fault, 'nodes', pod.node?.name),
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
  const isAnotherControllers = ({ by }: CallLife) => isEvictingController(by) && by !== behaviour.id;
  if (pod.deleter && deletingCallsOf(pod, timeline).some(isAnotherControllers)) return 'other';
  if (pod.deleter && pod.deleter.by !== 'unknown') return pod.deleter.by === 'taint-controller' ? 'evictor' : 'other';
  if (timeline.start.operators && isOperatorsWork(pod, timeline)) return 'other';
  if (pod.disruption === behaviour.reason || pod.deleteCallAt !== undefined) return 'evictor';
  if (pod.disruption) return 'other';
  // Nothing else has a reason to delete a bare pod of ours from a node that is still there.
  return pod.ours && !pod.owner && !pod.node?.gone ? 'evictor' : 'unknown';
}

function isOperatorsWork(pod: PodLife, timeline: Timeline): boolean {
  const { operators = [], kubernetes } = timeline.start;
  const calls = deletingCallsOf(pod, timeline);
  const isMarked = pod.disruption === behaviour.reason;
  if (calls.some(({ by }) => by === behaviour.id)) return false;
  // The condition stays on a pod that the controller failed to delete.
  if (calls.some(({ by }) => operatorOf(by))) return !isMarked || pod.deleteCallAt !== undefined;
  const leavesSigns = timeline.sawDeleteCalls || setsCondition(kubernetes);
  return (
    leavesSigns && !isMarked && pod.deleteCallAt === undefined && operators.some(({ callsRecorded }) => !callsRecorded)
  );
}

export function lastTaintOnNodeAt({ node }: PodLife): number | undefined {
  const arrived = node?.taintIntervals.at(-1)?.arrived;
  return arrived?.from === -Infinity ? undefined : arrived?.to;
}

/** How many pods fit on the nodes that had such a taint by then. */
export function roomOnNodesWith(isSuch: (taint: Taint) => boolean, until: number, { nodes }: Timeline): number {
  return [...nodes.values()]
    .filter(({ taintIntervals }) => taintIntervals.some(({ taint, arrived }) => arrived.from <= until && isSuch(taint)))
    .reduce((sum, { allocatable }) => sum + (allocatable.pods ?? PODS_ON_A_NODE), 0);
}

export function holdsWatch(
  fault: FaultLife,
  resource: NonNullable<FaultAim['resource']>,
  target?: FaultTarget,
): boolean {
  const { kind } = fault;
  const stopsWatch = kind === 'restart' || kind === 'hold-watch' || kind === 'cut-watch';
  return stopsWatch && isAimedAt(fault, resource, target);
}

export function holdsCall(fault: FaultLife, pod?: FaultTarget): boolean {
  return (fault.kind === 'hold-request' || fault.kind === 'hold-reply') && isAimedAt(fault, 'pods', pod);
}

/** A timer that is already running needs no watch, and each pod is deleted by itself. */
function holdsEviction(fault: FaultLife, pod: PodLife): boolean {
  const { kind, aim, firedAt = Infinity } = fault;
  if (kind === 'hold-watch' || kind === 'cut-watch') return false;
  // The reply to an earlier pod's DELETE gives no reason to keep the next pod of that name waiting.
  if (kind === 'hold-reply' && aim.method === 'DELETE' && pod.created.to > firedAt) return false;
  return isAimedAt(fault, 'pods', pod);
}
