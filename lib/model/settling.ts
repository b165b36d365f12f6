import type { PodOutcome } from './rules/deadlines/pod-outcome.js';
import { mustGoBy } from './rules/deadlines/deadlines.js';
import { podOutcomesOf } from './judge.js';
import { KNOWN_ISSUES } from './known-issues.js';
import { LagBudget } from './rules/deadlines/lag-budget.js';
import type { Timeline } from './history/timeline.js';

/** Rule 6: until when the harness must go on watching, as things stand. */
export function settledAt(timeline: Timeline): number {
  const lastStepAt = timeline.settlingAt ?? timeline.now;
  const { timeoutMs } = timeline.start;
  let until = lastStepAt;

  for (const outcome of podOutcomesOf(timeline, LagBudget.lenient(timeline))) {
    if (outcome.pod.deletedAt !== undefined) continue;
    // A looping workload makes new pods for ever, so one born after the last step is awaited only once overdue.
    if (outcome.pod.created.to > lastStepAt && outcome.kind !== 'never') continue;
    for (const at of watchTimes(outcome, timeline)) if (at <= timeoutMs) until = Math.max(until, at);
  }
  return until;
}

function watchTimes(outcome: PodOutcome, timeline: Timeline): number[] {
  const { pod, deadlines, lagBudget } = outcome;
  const budget = timeline.start.lagBudgetMs;
  const lastTaint = pod.node?.taintIntervals.at(-1)?.arrived;
  const times =
    lastTaint && lastTaint.from !== -Infinity
      ? [lagBudget.reactBy(Math.max(lastTaint.to, pod.bound?.to ?? 0)) + budget]
      : [];

  // Once the first standing deadline is three budgets old, later ones have nothing to add.
  const standing = Math.min(...deadlines.filter(({ withdrawn }) => !withdrawn).map(mustGoBy));
  const lapsed = deadlines.filter(({ withdrawn }) => withdrawn).map(mustGoBy);
  const predicted = KNOWN_ISSUES.flatMap((issue) => issue.predicts?.(outcome, timeline) ?? []).map(({ to }) => to);
  return [...times, standing, standing + 2 * budget, ...lapsed, ...predicted];
}
