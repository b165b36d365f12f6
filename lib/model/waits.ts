import { outcomesOf } from './checks.js';
import { Delays } from './history/delays.js';
import type { PodLife } from './history/lives.js';
import type { Span } from './history/span.js';
import type { Timeline } from './history/timeline.js';
import { deadlinesOf, firstBinding, mustGoBy } from './rules/deadlines/deadlines.js';
import { LagBudget } from './rules/deadlines/lag-budget.js';
import { nodeTaints } from './rules/deadlines/node-taints/evictor.js';

// How long a script's verbs and assertions wait, by the same rule as the judge.

/** Each of thousands of pods may ask, and the answer changes only with a deadline. */
const backlogs = new WeakMap<Timeline, { revision: number; msOf: Map<PodLife, number> }>();

function lagBudgetOf(pod: PodLife, timeline: Timeline, stalls: Delays): LagBudget {
  let backlog = backlogs.get(timeline);
  if (backlog?.revision !== timeline.deadlineRevision) {
    const msOf = new Map(outcomesOf(timeline).map((outcome) => [outcome.pod, outcome.lagBudget.backlogMs]));
    backlogs.set(timeline, (backlog = { revision: timeline.deadlineRevision, msOf }));
  }
  return LagBudget.of(nodeTaints, pod, timeline, stalls, backlog.msOf.get(pod));
}

/** When a pod is next due, or `Infinity`. */
export function nextDueAt(pod: PodLife, timeline: Timeline): number {
  const deadlines = deadlinesOf(nodeTaints, pod, LagBudget.of(nodeTaints, pod, timeline, Delays.NONE));
  return Math.min(
    ...deadlines.filter(({ withdrawn }) => !withdrawn).map(({ windows }) => windows[0]?.due.to ?? Infinity),
  );
}

/** By when a pod must have been evicted, with measured stalls allowed for, or `Infinity`. */
export function evictionExpectedBy(pod: PodLife, timeline: Timeline): number {
  const deadline = firstBinding(deadlinesOf(nodeTaints, pod, lagBudgetOf(pod, timeline, Delays.ofStalls(timeline))));
  return deadline ? mustGoBy(deadline) : Infinity;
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
  const windowUnder = (stalls: Delays) => lagBudgetOf(pod, timeline, stalls).windowOf(start, due);
  return { strict: windowUnder(Delays.NONE), lenient: windowUnder(Delays.ofStalls(timeline)) };
}

/** `ms` after `from`, on a clock that stands still during every fault and measured stall. */
export function afterDelays(timeline: Timeline, from: number, ms: number): number {
  return Delays.ofStalls(timeline)
    .withBacklogs.withFaults(timeline, () => true)
    .after(from, ms);
}
