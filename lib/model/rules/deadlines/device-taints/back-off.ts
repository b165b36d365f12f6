import type { CallLife, PodLife } from '../../../history/lives.js';
import type { Span } from '../../../history/span.js';
import type { Timeline } from '../../../history/timeline.js';
import { atLeast, isVersion } from '../../../kubernetes/version.js';

/** From this version the controller has a work queue, with a few workers and client-go's default back-off. */
const WORK_QUEUE_SINCE = '1.35.0';

const BACK_OFF_MS = { first: 5, longest: 1_000_000 };

export function hasWorkQueue(version: string): boolean {
  return isVersion(version) && atLeast(version, WORK_QUEUE_SINCE);
}

/** Those of the controller's calls that were refused since the pod was created. A 404 tells it that its work is done. */
export function refusedAmong(calls: readonly CallLife[], { created }: PodLife): CallLife[] {
  return calls.filter(({ at, status = 200 }) => at >= created.from && status >= 300 && status !== 404);
}

/** From each refused call to when the controller must try again. The wait doubles with each refusal in a row. */
export function backOffsOf(calls: readonly CallLife[], pod: PodLife, timeline: Timeline): Span[] {
  const { start, faults } = timeline;
  if (!hasWorkQueue(start.kubernetes)) return [];
  const restartsBetween = (from: number, to: number) =>
    [...faults.values()].some(
      ({ kind, aim, firedAt = Infinity }) => kind === 'restart' && !aim.operator && from < firedAt && firedAt < to,
    );
  const backOffs: Span[] = [];
  let waitMs = 0;
  for (const { at, repliedAt = at } of refusedAmong(calls, pod)) {
    const last = backOffs.at(-1);
    const isRetry = last && at <= last.to + start.lagBudgetMs && !restartsBetween(last.from, at);
    waitMs = isRetry ? Math.min(2 * waitMs, BACK_OFF_MS.longest) : BACK_OFF_MS.first;
    // A try that comes sooner ends the wait before it.
    if (last) last.to = Math.min(last.to, at);
    backOffs.push({ from: at, to: repliedAt + waitMs });
  }
  return backOffs;
}
