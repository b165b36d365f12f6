import { outcomesOf } from './checks.js';
import { Delays } from './history/delays.js';
import type { Timeline } from './history/timeline.js';
import { lastDue, mustGoBy } from './rules/deadlines/deadlines.js';
import { nodeTaints } from './rules/deadlines/node-taints/evictor.js';
import { backlogsByName, type PodOutcome, podOutcomesOf } from './rules/deadlines/pod-outcome.js';
import { outOfServiceWatchedUntil } from './rules/out-of-service.js';

/** Rule 6: until when the harness must go on watching, as things stand. */
export function settledAt(timeline: Timeline): number {
  const lastStepAt = timeline.settlingAt ?? timeline.now;
  const { timeoutMs } = timeline.start;
  let until = Math.max(lastStepAt, Math.min(timeoutMs, outOfServiceWatchedUntil(timeline)));

  const outcomes = podOutcomesOf(nodeTaints, timeline, Delays.ofStalls(timeline));
  const backlogOf = backlogsByName(outcomes);
  for (const outcome of outcomes) {
    const { pod, kind } = outcome;
    if (pod.deletedAt !== undefined) continue;
    // A looping workload makes new pods for ever, so one created after the last step is awaited only once it is due.
    if (pod.created.to > lastStepAt && kind !== 'never' && !isDueBy(outcome, timeline.cutoffAt ?? -Infinity)) continue;
    // A pod that falls due in time is watched for as long as there is time, though its window may end later.
    const capped = isDueBy(outcome, timeoutMs) ? Math.min(timeoutMs, standingUntil(outcome)) : -Infinity;
    const predicted = nodeTaints.predict({ pod, timeline, until: timeline.now, backlogMs: backlogOf(pod) });
    for (const at of [capped, ...watchTimes(outcome, timeline), ...predicted])
      if (at <= timeoutMs) until = Math.max(until, at);
  }
  return until;
}

/** When the last window closes of the pods that are due by the cutoff and still there. */
export function dueWindowsCloseAt(timeline: Timeline): number {
  return outcomesOf(timeline)
    .filter((outcome) => outcome.kind === 'stayed' && isDueBy(outcome, timeline.cutoffAt ?? timeline.now))
    .reduce((last, outcome) => Math.max(last, standingUntil(outcome)), -Infinity);
}

function isDueBy({ deadlines }: PodOutcome, at: number): boolean {
  return deadlines.some((deadline) => !deadline.withdrawn && lastDue(deadline) <= at);
}

function standingUntil({ deadlines }: PodOutcome): number {
  return Math.min(...deadlines.filter(({ withdrawn }) => !withdrawn).map(mustGoBy));
}

function watchTimes(outcome: PodOutcome, timeline: Timeline): number[] {
  const { pod, deadlines, lagBudget } = outcome;
  const budget = timeline.start.lagBudgetMs;
  const lastTaint = pod.node?.taintIntervals.at(-1)?.arrived;
  const times =
    lastTaint && lastTaint.from !== -Infinity
      ? [lagBudget.seenBy(Math.max(lastTaint.to, pod.bound?.to ?? 0)) + budget]
      : [];

  // Once the first standing deadline is three budgets old, later ones have nothing to add.
  const standing = standingUntil(outcome);
  const lapsed = deadlines.filter(({ withdrawn }) => withdrawn).map(mustGoBy);
  return [...times, standing, standing + 2 * budget, ...lapsed];
}
