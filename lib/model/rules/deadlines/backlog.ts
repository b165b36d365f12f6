import type { PodLife } from '../../history/lives.js';
import type { Timeline } from '../../history/timeline.js';
import type { Deadline } from './deadlines.js';

/** The least rates at which a controller must work off a backlog. Measured: 6.7 a second, and over 100 with no limit. */
export const DRAIN_PODS_PER_SECOND = { throttled: 4, unthrottled: 25 };

/**
 * How long each pod may wait in the controller's queue, where the history states a drain rate. The controller
 * takes pods in no set order, so each pod of a backlog has until the whole backlog is worked off.
 */
export function backlogAllowances(
  timeline: Timeline,
  pods: readonly { pod: PodLife; deadlines: readonly Deadline[] }[],
): Map<PodLife, number> {
  const allowances = new Map<PodLife, number>();
  const { drainPodsPerSecond: rate, lagBudgetMs } = timeline.start;
  if (rate === undefined) return allowances;

  const due = pods
    .map(({ pod, deadlines }) => ({ pod, at: fellDueAt(deadlines) }))
    .filter(({ pod, at }) => at !== Infinity && at <= (pod.deletedAt ?? Infinity) + lagBudgetMs)
    .sort((a, b) => a.at - b.at);

  let backlog: typeof due = [];
  let drainedAt = -Infinity;
  const close = () => {
    if (backlog.length > 1) for (const { pod, at } of backlog) allowances.set(pod, drainedAt - at);
    backlog = [];
  };
  for (const item of due) {
    if (item.at > drainedAt) close();
    backlog.push(item);
    drainedAt = Math.max(drainedAt, item.at) + 1000 / rate;
  }
  close();
  return allowances;
}

function fellDueAt(deadlines: readonly Deadline[]): number {
  return deadlines.reduce((first, { windows: [plain], withdrawn }) => {
    return plain && plain.due.from <= (withdrawn?.to ?? Infinity) ? Math.min(first, plain.due.to) : first;
  }, Infinity);
}
