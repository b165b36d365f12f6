import type { Fate } from './fate.js';
import { mustGoBy } from './deadlines.js';
import { fatesOf } from './judge.js';
import { KNOWN_ISSUES } from './known/catalogue.js';
import { Patience } from './patience.js';
import type { Timeline } from './timeline.js';

/** Rule 6: until when the harness must go on watching, as things stand. */
export function settledAt(timeline: Timeline): number {
  const lastStepAt = timeline.settlingAt ?? timeline.now;
  const { timeoutMs } = timeline.start;
  let until = lastStepAt;

  for (const fate of fatesOf(timeline, Patience.lenient(timeline))) {
    if (fate.pod.deletedAt !== undefined) continue;
    // A looping workload makes new pods for ever, so one born after the last step is awaited only once overdue.
    if (fate.pod.created.to > lastStepAt && fate.outcome !== 'never') continue;
    for (const at of watchTimes(fate, timeline)) if (at <= timeoutMs) until = Math.max(until, at);
  }
  return until;
}

function watchTimes(fate: Fate, timeline: Timeline): number[] {
  const { pod, deadlines, patience } = fate;
  const budget = timeline.start.lagBudgetMs;
  const lastTaint = pod.node?.spells.at(-1)?.arrived;
  const times =
    lastTaint && lastTaint.from !== -Infinity
      ? [patience.reactBy(Math.max(lastTaint.to, pod.bound?.to ?? 0)) + budget]
      : [];

  // Once the first standing deadline is three budgets old, later ones have nothing to add.
  const standing = Math.min(...deadlines.filter(({ withdrawn }) => !withdrawn).map(mustGoBy));
  const lapsed = deadlines.filter(({ withdrawn }) => withdrawn).map(mustGoBy);
  const predicted = KNOWN_ISSUES.flatMap((issue) => issue.predicts?.(fate, timeline) ?? []).map(({ to }) => to);
  return [...times, standing, standing + 2 * budget, ...lapsed, ...predicted];
}
