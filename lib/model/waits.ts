import type { PodLife } from './history/lives.js';
import type { Span } from './history/span.js';
import type { Timeline } from './history/timeline.js';
import { deadlinesOf, firstBinding, mustGoBy } from './rules/deadlines/deadlines.js';
import { LagBudget } from './rules/deadlines/lag-budget.js';

export function nextDueAt(pod: PodLife, timeline: Timeline): number {
  const standing = deadlinesOf(pod, LagBudget.strict(timeline)).filter(({ withdrawn }) => !withdrawn);
  return Math.min(...standing.map(({ windows }) => windows[0]?.due.to ?? Infinity));
}

export function evictionExpectedBy(pod: PodLife, timeline: Timeline): number {
  const deadline = firstBinding(deadlinesOf(pod, LagBudget.lenient(timeline)));
  return deadline ? mustGoBy(deadline) : Infinity;
}

export function evictionWindows(
  pod: PodLife,
  timeline: Timeline,
  start: Span,
  due: Span,
): { strict: Span; lenient: Span } {
  return {
    strict: LagBudget.strict(timeline, pod).windowOf(start, due),
    lenient: LagBudget.lenient(timeline, pod).windowOf(start, due),
  };
}

export function afterDelays(timeline: Timeline, from: number, ms: number): number {
  return LagBudget.lenient(timeline).reactBy(from, ms);
}
