import { deadlinesOf } from './deadlines.js';
import type { PodLife } from '../../history/lives.js';
import { LagBudget } from './lag-budget.js';
import type { Timeline } from '../../history/timeline.js';

/** The least rates at which a controller must work off a backlog. Measured: 6.7 a second, and over 100 with no limit. */
export const DRAIN_PODS_PER_SECOND = { throttled: 4, unthrottled: 25 };

/**
 * How long each pod may wait in the controller's queue, where the history states a drain rate. The controller
 * takes pods in no set order, so each pod of a backlog has until the whole backlog is worked off.
 */
export function queueAllowances(timeline: Timeline): Map<PodLife, number> {
  const allowances = new Map<PodLife, number>();
  const rate = timeline.start.drainPodsPerSecond;
  if (rate === undefined) return allowances;

  const lagBudget = LagBudget.strict(timeline);
  const due = [...timeline.pods.values()]
    .map((pod) => ({ pod, at: firstDue(pod, lagBudget) }))
    .filter(({ pod, at }) => at !== Infinity && at <= (pod.deletedAt ?? Infinity) + lagBudget.budgetMs)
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

function firstDue(pod: PodLife, lagBudget: LagBudget): number {
  return deadlinesOf(pod, lagBudget).reduce((first, { windows: [plain], withdrawn }) => {
    return plain && plain.due.from <= (withdrawn?.to ?? Infinity) ? Math.min(first, plain.due.to) : first;
  }, Infinity);
}
