import { inWords } from '../../../support/duration.js';
import { labelOf } from '../../history/lives.js';
import type { Timeline } from '../../history/timeline.js';
import { isWrong, outcomeOfPod, type PodOutcome } from './pod-outcome.js';

/**
 * A restart is seen to end later than the new controller begins to work, and that extra time can hide a timer that
 * began again. If one did, the controller was at work the timer's length before the eviction. So where it may have
 * been at work by then, the eviction must also be on time for a restart that ended then.
 */
export function doubtAboutRestart(outcome: PodOutcome, timeline: Timeline): string | undefined {
  const { pod, evictor, lagBudget, deadline, evictedAt } = outcome;
  if (!deadline?.seconds || evictedAt === undefined) return undefined;
  const from = evictedAt - deadline.seconds * 1000;
  for (const { listedAt = Infinity, endedAt: to = timeline.now } of timeline.faults.values()) {
    if (from < listedAt || from >= to) continue;
    if (isWrong(outcomeOfPod(evictor, pod, timeline, lagBudget.without({ from, to }))))
      return `the timer of pod ${labelOf(pod)} may have begun again at the restart: the controller manager began to work at some time in ${inWords(to - listedAt)}. A longer toleration would show it`;
  }
  return undefined;
}
