import { inWords } from '../../../support/duration.js';
import type { Delays } from '../../history/delays.js';
import { isFromLogs } from '../../history/modes.js';
import type { Timeline } from '../../history/timeline.js';
import { LagBudget } from './lag-budget.js';
import { isWrong, outcomeOfPod, type PodOutcome } from './pod-outcome.js';

function isRightUnder({ pod, evictor, lagBudget }: PodOutcome, timeline: Timeline, delays: Delays): boolean {
  const isRight = (under: Delays, backlogMs: number) =>
    !isWrong(outcomeOfPod(evictor, pod, timeline, LagBudget.of(evictor, pod, timeline, under, backlogMs)));
  // In a watch, the pod's time in the queue already has other people's backlog, which must not count twice.
  return timeline.start.mode === 'watch'
    ? isRight(delays.withoutBacklogs(), lagBudget.backlogMs) || isRight(delays, 0)
    : isRight(delays, lagBudget.backlogMs);
}

/** The measured delay with which a wrong outcome would be right, if there is one. */
export function excuseFor(outcome: PodOutcome, timeline: Timeline, stalls: Delays): string | undefined {
  if (!isRightUnder(outcome, timeline, stalls)) return undefined;
  if (isFromLogs(timeline.start)) return 'a stall of the API server, which the audit log shows,';
  const dueAt = outcome.allowed?.due.from ?? outcome.deadlines[0]?.since.from ?? 0;
  const backlog = timeline.stalls.find(({ source, at }) => source === 'backlog' && at >= dueAt);
  return backlog && !isRightUnder(outcome, timeline, stalls.withoutBacklogs())
    ? `a backlog of other people's pods in the controller (${backlog.pods ?? 0} evictions in ${inWords(backlog.at - backlog.from)})`
    : 'a measured stall of evictest, a watch or the API server';
}

/** A restart of the controller manager is seen when the new controller starts. The old one may have stopped well before that. */
export function mayHaveBeenAway(outcome: PodOutcome, timeline: Timeline, stalls: Delays): boolean {
  const away = [...timeline.faults.values()].flatMap(({ observed, armedAt, endedAt = armedAt }) =>
    observed ? { from: armedAt, to: endedAt } : [],
  );
  const isLate = outcome.kind === 'late' || outcome.kind === 'never';
  return (
    isLate &&
    outcome.evictor.isInControllerManager &&
    away.length > 0 &&
    isRightUnder(outcome, timeline, stalls.with(away))
  );
}
