import type { Timeline } from '../../history/timeline.js';
import { DRAIN_PODS_PER_SECOND, PROMPT_MS } from './backlog.js';
import type { PodOutcome } from './pod-outcome.js';

// A watch of one namespace may not see the other pods that an evictor had to evict first.

/** From when a late or lost pod was due, until it went, its deadline was cancelled or the history ends. */
export function waitOf({ kind, allowed, deadline, evictedAt }: PodOutcome, { now }: Timeline) {
  if ((kind !== 'late' && kind !== 'never') || !allowed) return undefined;
  return { from: allowed.due.to, to: Math.min(evictedAt ?? now, deadline?.withdrawn?.from ?? now) };
}

/** Until when that pod may have waited behind so many others. */
export function mayWaitUntil({ at }: PodOutcome, pods: number): number {
  return at + (1000 * pods) / DRAIN_PODS_PER_SECOND.throttled;
}

/** The most pods that can have been ahead of a late or lost one, by what the tainted nodes or devices have room for. */
export function mostPodsAhead(outcome: PodOutcome, outcomes: readonly PodOutcome[], timeline: Timeline): number {
  const { evictor, deadline } = outcome;
  const wait = waitOf(outcome, timeline);
  if (!wait) return 0;
  // A controller's requests take turns, so a pod that it evicted out of turn shows that this one was in no queue.
  const isOvertaken = outcomes.some(
    ({ evictor: other, kind, allowed, evictedAt = Infinity }) =>
      other === evictor &&
      kind === 'on-time' &&
      (allowed?.due.to ?? 0) > wait.from + PROMPT_MS &&
      (allowed?.due.from ?? -Infinity) > -Infinity &&
      evictedAt < wait.to - timeline.start.lagBudgetMs,
  );
  if (isOvertaken && evictor.evictsInTurn) return 0;
  return evictor.mostOtherPodsDue(deadline?.interval.taint, wait.to, timeline);
}
