import { Delays } from './history/delays.js';
import type { PodLife } from './history/lives.js';
import type { Span } from './history/span.js';
import type { Timeline } from './history/timeline.js';
import { type Deadline, deadlinesOf, firstBinding, mustGoBy } from './rules/deadlines/deadlines.js';
import type { Evictor } from './rules/deadlines/evictor.js';
import { evictorsIn } from './rules/deadlines/evictors.js';
import { LagBudget } from './rules/deadlines/lag-budget.js';
import { nodeTaints } from './rules/deadlines/node-taints/evictor.js';
import { podOutcomesOf } from './rules/deadlines/pod-outcome.js';
import { backOffsOf } from './rules/trials/back-off.js';

// How long a script's verbs and assertions wait, by the same rule as the judge.

/** Each of thousands of pods may ask, and the answer changes only with a deadline. */
const backlogs = new WeakMap<Timeline, { revision: number; msOf: Map<Evictor, Map<PodLife, number>> }>();

function lagBudgetOf(evictor: Evictor, pod: PodLife, timeline: Timeline, stalls: Delays): LagBudget {
  let backlog = backlogs.get(timeline);
  if (backlog?.revision !== timeline.deadlineRevision) {
    const msUnder = (one: Evictor) =>
      new Map(podOutcomesOf(one, timeline).map((outcome) => [outcome.pod, outcome.lagBudget.backlogMs]));
    const msOf = new Map(evictorsIn(timeline).map((one) => [one, msUnder(one)]));
    backlogs.set(timeline, (backlog = { revision: timeline.deadlineRevision, msOf }));
  }
  return LagBudget.of(evictor, pod, timeline, stalls, backlog.msOf.get(evictor)?.get(pod));
}

interface NextEviction {
  evictor: Evictor;
  at: number;
  precisionMs: number;
}

/** Of a pod's deadlines that `counts` picks, the one that falls due first. With none, it is `Infinity`. */
function firstDeadline(pod: PodLife, timeline: Timeline, counts: (deadline: Deadline) => boolean): NextEviction {
  let first: NextEviction = { evictor: nodeTaints, at: Infinity, precisionMs: 0 };
  for (const evictor of evictorsIn(timeline)) {
    const deadlines = deadlinesOf(evictor, pod, timeline, LagBudget.of(evictor, pod, timeline, Delays.NONE));
    for (const { windows, precisionMs } of deadlines.filter(counts)) {
      const at = windows[0]?.due.to ?? Infinity;
      if (at < first.at) first = { evictor, at, precisionMs };
    }
  }
  return first;
}

/** When a pod is next due, or `Infinity`. */
export function nextDueAt(pod: PodLife, timeline: Timeline): number {
  return firstDeadline(pod, timeline, ({ withdrawn }) => !withdrawn).at;
}

/** The same, without the taints that may not reach the pod, such as that of a rule which selects by CEL. */
export function surelyDueAt(pod: PodLife, timeline: Timeline): number {
  return firstDeadline(pod, timeline, ({ withdrawn, interval }) => !withdrawn && !interval.optional).at;
}

/** The first deadline of any pod after this time, or `Infinity`. */
export function nextDueAfter(time: number, timeline: Timeline): number {
  return [...timeline.pods.values()]
    .map((pod) => (pod.deletedAt === undefined ? nextDueAt(pod, timeline) : Infinity))
    .reduce((first, at) => (at > time ? Math.min(first, at) : first), Infinity);
}

/** The eviction of a pod that is due first, or was when it went. */
export function nextEvictionOf(pod: PodLife, timeline: Timeline): NextEviction {
  return firstDeadline(pod, timeline, ({ withdrawn }) => !withdrawn || withdrawn.to > (pod.deletedAt ?? Infinity));
}

/** By when a pod must have been evicted, with measured stalls allowed for, or `Infinity`. */
export function evictionExpectedBy(pod: PodLife, timeline: Timeline): number {
  const stalls = Delays.ofStalls(timeline);
  return evictorsIn(timeline).reduce((first, evictor) => {
    const deadline = firstBinding(deadlinesOf(evictor, pod, timeline, lagBudgetOf(evictor, pod, timeline, stalls)));
    return deadline && !evictor.isBlocked(pod, timeline) ? Math.min(first, mustGoBy(deadline)) : first;
  }, Infinity);
}

/** Such a fault may hold an eviction back until a later step releases it. */
export function isFaultInForce({ faults }: Timeline): boolean {
  return [...faults.values()].some(({ firedAt, endedAt }) => firedAt !== undefined && endedAt === undefined);
}

/** The window of an eviction that counts from `start`. The lenient one allows for measured stalls too. */
export function evictionWindows(
  pod: PodLife,
  timeline: Timeline,
  start: Span,
  due: Span,
): { strict: Span; lenient: Span } {
  const { evictor } = nextEvictionOf(pod, timeline);
  const windowUnder = (stalls: Delays) => lagBudgetOf(evictor, pod, timeline, stalls).windowOf(start, due);
  return { strict: windowUnder(Delays.NONE), lenient: windowUnder(Delays.ofStalls(timeline)) };
}

/** `ms` after `from`, on a clock that stands still during every fault and measured stall. */
export function afterDelays(timeline: Timeline, from: number, ms: number): number {
  return delaysOf(timeline).after(from, ms);
}

/** The same on a clock that also stands still while a kubelet waits for a pod's probes or hooks. */
export function afterKubelets(timeline: Timeline, from: number, ms: number): number {
  return delaysOf(timeline).with(timeline.kubelets.spans).after(from, ms);
}

function delaysOf(timeline: Timeline): Delays {
  return withEveryFault(Delays.ofStalls(timeline).withBacklogs, timeline);
}

/** In a trial, a fault counts with the back-off after it. */
export function withEveryFault(delays: Delays, timeline: Timeline): Delays {
  return delays.withFaults(timeline, () => true).with(backOffsOf(timeline));
}
