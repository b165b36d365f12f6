import { deadlinesOf } from './deadlines.js';
import type { PodLife } from './lives.js';
import { Patience } from './patience.js';
import type { Timeline } from './timeline.js';

/**
 * How long each pod may wait in the controller's queue, where the history states a drain rate. The controller
 * takes pods in no set order, so each pod of a backlog has until the whole backlog is worked off.
 */
export function queueAllowances(timeline: Timeline): Map<PodLife, number> {
  const allowances = new Map<PodLife, number>();
  const rate = timeline.start.drainPodsPerSecond;
  if (rate === undefined) return allowances;

  const patience = Patience.strict(timeline);
  const due = [...timeline.pods.values()]
    .map((pod) => ({ pod, at: firstDue(pod, patience) }))
    .filter(({ pod, at }) => at !== Infinity && at <= (pod.deletedAt ?? Infinity) + patience.budgetMs)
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

function firstDue(pod: PodLife, patience: Patience): number {
  return deadlinesOf(pod, patience).reduce((first, { readings: [plain], withdrawn }) => {
    return plain && plain.due.from <= (withdrawn?.to ?? Infinity) ? Math.min(first, plain.due.to) : first;
  }, Infinity);
}
