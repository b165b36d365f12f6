import { Delays } from './history/delays.js';
import type { Timeline } from './history/timeline.js';
import { lastDue, mustGoBy } from './rules/deadlines/deadlines.js';
import { evictorsIn } from './rules/deadlines/evictors.js';
import { backlogsByName, type PodOutcome, podOutcomesOf } from './rules/deadlines/pod-outcome.js';
import { outOfServiceWatchedUntil } from './rules/out-of-service.js';

/** Rule 6: until when the harness must go on watching, as things stand. */
export function settledAt(timeline: Timeline): number {
  const awaited = awaitedPods(timeline);
  return Math.max(deadlinesSettleAt(awaited, timeline), timersSettleAt(awaited, timeline));
}

/**
 * The same for a caller that asks again when that time comes. It leaves out the controller's timers while a deadline
 * holds the watch open, because predicting those for thousands of pods would stall the harness.
 */
export function unsettledUntil(timeline: Timeline): number {
  const awaited = awaitedPods(timeline);
  const until = deadlinesSettleAt(awaited, timeline);
  return until > timeline.now ? until : Math.max(until, timersSettleAt(awaited, timeline));
}

interface AwaitedPod {
  outcome: PodOutcome;
  backlogMs: number;
}

/** Each evictor is awaited by itself, as one that has failed says nothing about the next. */
function openOutcomesOf(timeline: Timeline, stalls?: Delays): PodOutcome[] {
  return evictorsIn(timeline)
    .flatMap((evictor) => podOutcomesOf(evictor, timeline, stalls))
    .filter(({ pod, evictor, kind }) => kind !== 'stayed' || !evictor.isBlocked(pod, timeline));
}

function awaitedPods(timeline: Timeline): AwaitedPod[] {
  const lastStepAt = timeline.settlingAt ?? timeline.now;
  const outcomes = openOutcomesOf(timeline, Delays.ofStalls(timeline));
  const backlogOf = backlogsByName(outcomes);
  // A looping workload makes new pods for ever, so one created after the last step is awaited only once it is due.
  const counts = (outcome: PodOutcome) =>
    outcome.pod.created.to <= lastStepAt ||
    outcome.kind === 'never' ||
    isDueBy(outcome, timeline.cutoffAt ?? -Infinity);
  return outcomes
    .filter((outcome) => outcome.pod.deletedAt === undefined && counts(outcome))
    .map((outcome) => ({ outcome, backlogMs: backlogOf(outcome) }));
}

function deadlinesSettleAt(awaited: readonly AwaitedPod[], timeline: Timeline): number {
  const { timeoutAt } = timeline;
  const times = awaited.flatMap(({ outcome }) => [
    // A pod that falls due in time is watched for as long as there is time, though its window may end later.
    isDueBy(outcome, timeoutAt) ? Math.min(timeoutAt, standingUntil(outcome)) : -Infinity,
    ...watchTimes(outcome, timeline),
  ]);
  return lastInTime([...times, Math.min(timeoutAt, outOfServiceWatchedUntil(timeline))], timeline);
}

function timersSettleAt(awaited: readonly AwaitedPod[], timeline: Timeline): number {
  const times = awaited.flatMap(({ outcome: { pod, evictor }, backlogMs }) =>
    evictor.predict({ pod, timeline, until: timeline.now, backlogMs }),
  );
  return lastInTime(times, timeline);
}

function lastInTime(times: readonly number[], { timeoutAt, settlingAt, now }: Timeline): number {
  return times.reduce((last, at) => (at <= timeoutAt ? Math.max(last, at) : last), settlingAt ?? now);
}

/** When the last window closes of the pods that are due by the cutoff and still there. */
export function dueWindowsCloseAt(timeline: Timeline): number {
  return openOutcomesOf(timeline)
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
  const { pod, evictor, deadlines, lagBudget } = outcome;
  const budget = timeline.start.lagBudgetMs;
  const lastTaintAt = evictor.lastTaintAt(pod, timeline);
  const times = lastTaintAt === undefined ? [] : [lagBudget.seenBy(Math.max(lastTaintAt, pod.bound?.to ?? 0)) + budget];
  // The eviction of the previous pod of its name may still be under way, and may hit this one on any node.
  if (pod.previous && evictor.taintsOf(pod.previous, (at) => at, timeline).length > 0)
    times.push(lagBudget.deletedBy(pod.created.to));

  // Once the first standing deadline is three budgets old, later ones have nothing to add.
  const standing = standingUntil(outcome);
  const lapsed = deadlines.filter(({ withdrawn }) => withdrawn).map(mustGoBy);
  return [...times, standing, standing + 2 * budget, ...lapsed];
}
