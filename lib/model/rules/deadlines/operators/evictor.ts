import { idOfOperator } from '../../../history/callers.js';
import { Delays } from '../../../history/delays.js';
import type { PodLife } from '../../../history/lives.js';
import { isStartedBy, type RecordedOperator } from '../../../history/operators.js';
import type { Timeline } from '../../../history/timeline.js';
import { DRAIN_PODS_PER_SECOND } from '../backlog.js';
import { deadlinesOf, mustGoBy } from '../deadlines.js';
import type { Evictor } from '../evictor.js';
import { LagBudget } from '../lag-budget.js';
import { lastTaintOnNodeAt, roomOnNodesWith } from '../node-taints/behaviour.js';
import { attribute } from './attribution.js';
import { holdUpsOf, isBlockedByBudget, lastRequestShowsAt, restartsOf } from './delays.js';
import { podsOfName, pollMsFor, stayUnder, taintsMetBy, termsOverTime, wasEverSelected } from './timers.js';

/** A user's operator, which evicts the pods that its `evicts` selects some time after a taint. */
export function operatorEvictor(operator: RecordedOperator): Evictor {
  const { name, evicts } = operator;
  const readsTolerations = evicts.some(({ unlessTolerated }) => unlessTolerated);
  const edit = readsTolerations ? 'its labels or tolerations changed' : 'its labels changed';
  const who = `operator ${name}`;
  const evictor: Evictor = {
    id: idOfOperator(name),
    operator: name,
    reason: undefined,
    words: { name: who, fullName: who, caller: who, byWhom: ` by ${who}`, edit },
    isInControllerManager: false,
    hasOwnTimers: true,
    evictsInTurn: false,
    hasRecordedBacklog: false,
    lastTaintAt: lastTaintOnNodeAt,
    mostOtherPodsDue: (taint, until, timeline) => roomOnNodesWith(({ key }) => key === taint?.key, until, timeline),
    taintsOf: (pod, seenBy) => taintsMetBy(operator, pod, seenBy),
    termsOf: (pod) => termsOverTime(operator, pod),
    stayUnder: (terms, taint) => stayUnder(operator, taint, terms),
    precisionMs: 0,
    pollMsFor: (pod) => pollMsFor(operator, pod),
    mayUseOldTerms: true,
    mayKeepTimer: (earlier, next) => evicts.some((timer) => isStartedBy(timer, earlier) && isStartedBy(timer, next)),
    restartsIn: (timeline) => restartsOf(name, timeline),
    // On any cluster, client-go sends five requests a second unless it is told otherwise.
    drainRateIn: () => DRAIN_PODS_PER_SECOND.throttled,
    // An operator that polls makes up for lost time only at its next poll.
    delaysOf: (work, pod, timeline, stalls) =>
      stalls.with(
        holdUpsOf(name, work, pod, timeline).map(({ from, to }) => ({ from, to: to + pollMsFor(operator, pod) })),
      ),
    isBlocked: (pod, timeline) => isBlockedByBudget(name, pod, timeline),
    attribute: (pod, timeline) => attribute(operator, pod, timeline),
    // The known bugs are Kubernetes' own.
    explain: () => undefined,
    // A wrong request may be held up. It may also keep a timer by name, or evict pods that it should not select.
    predict: ({ pod, timeline }) => [
      ...lastRequestShowsAt(name, pod, timeline).map((at) => at + pollMsFor(operator, pod)),
      ...podsOfName(pod)
        .slice(1)
        .flatMap((earlier) => timersEndAt(evictor, earlier, timeline)),
      ...(wasEverSelected(operator, pod) && !readsTolerations ? [] : timersEndAt(ignoringSelectors, pod, timeline)),
    ],
  };
  const everyPod = { ...operator, evicts: evicts.map(({ taint, afterMs }) => ({ taint, afterMs })) };
  const ignoringSelectors: Evictor = {
    ...evictor,
    stayUnder: (_, taint) => stayUnder(everyPod, taint, {}),
  };
  return evictor;
}

function timersEndAt(evictor: Evictor, pod: PodLife, timeline: Timeline): number[] {
  const lagBudget = LagBudget.of(evictor, pod, timeline, Delays.ofStalls(timeline));
  return deadlinesOf(evictor, pod, timeline, lagBudget).map(mustGoBy);
}
