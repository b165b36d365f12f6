import { countUntil } from '../../../support/bisect.js';
import type { PodLife } from '../../history/lives.js';
import type { Timeline } from '../../history/timeline.js';
import type { Deadline } from './deadlines.js';

/** The least rates at which a controller must work off a backlog. Measured: 6.7 a second, and over 100 with no limit. */
export const DRAIN_PODS_PER_SECOND = { throttled: 4, unthrottled: 25 };

/** A pod that is evicted within this time did not have to wait. */
export const PROMPT_MS = 500;

/**
 * How long each pod may wait in the controller's queue, where it has a drain rate. The controller
 * takes pods in no set order, so each pod of a backlog has until the whole backlog is worked off.
 */
export function backlogAllowances(
  { rate, lagBudgetMs }: { rate?: number; lagBudgetMs: number },
  pods: readonly { pod: PodLife; deadlines: readonly Deadline[] }[],
  /** Backlogs of pods that the history only counts. */
  counted: readonly { from: number; pods?: number }[] = [],
): Map<PodLife, number> {
  const allowances = new Map<PodLife, number>();
  if (rate === undefined) return allowances;

  const due: { pod?: PodLife; at: number }[] = [
    ...pods
      .map(({ pod, deadlines }) => ({ pod, at: fellDueAt(deadlines) }))
      .filter(({ pod, at }) => at !== Infinity && at <= (pod.deletedAt ?? Infinity) + lagBudgetMs),
    ...counted.flatMap(({ from, pods: length = 0 }) => Array.from({ length }, () => ({ at: from }))),
  ].sort((a, b) => a.at - b.at);

  const queues: { pods: typeof due; from: number; to: number }[] = [];
  for (const item of due) {
    let queue = queues.at(-1);
    if (!queue || item.at > queue.to) queues.push((queue = { pods: [], from: item.at, to: item.at }));
    queue.pods.push(item);
    queue.to += 1000 / rate;
  }

  const backlogs = queues.filter((queue) => queue.pods.length > 1);
  let passed = 0;
  for (const queue of queues) {
    const isBacklog = backlogs[passed] === queue;
    if (isBacklog) passed += 1;
    const next = backlogs[passed];
    for (const { pod, at } of queue.pods) {
      const ownMs = isBacklog ? queue.to - at : 0;
      // An eviction is several calls. Those that are left when the next backlog begins wait with it.
      const overtaken = next && next.from <= Math.min(at + ownMs + lagBudgetMs, pod?.deletedAt ?? Infinity);
      const allowanceMs = ownMs + (overtaken ? next.to - next.from : 0);
      if (pod && allowanceMs > 0) allowances.set(pod, allowanceMs);
    }
  }
  return allowances;
}

/**
 * Logs do not give the controller's rate, but they have its calls, which take turns. A pod was in no queue if it was
 * evicted promptly, if all earlier pods had gone, or if the controller began with a pod that fell due after it.
 */
export function thoseThatWaited<T extends { pod: PodLife; deadlines: readonly Deadline[] }>(
  pods: readonly T[],
  timeline: Timeline,
): T[] {
  const due = pods
    .map((item) => ({ item, at: fellDueAt(item.deadlines) }))
    .filter(({ at }) => at !== Infinity)
    .map(({ item, at }) => {
      const { name, namespace, deletedAt = Infinity } = item.pod;
      const calls = timeline.callsAbout('pods', name, namespace);
      const begunAt = calls.find((call) => call.at >= at - PROMPT_MS && call.at <= deletedAt)?.at ?? Infinity;
      return { item, at, begunAt, deletedAt, firstOfLater: Infinity };
    })
    .sort((a, b) => a.at - b.at);
  let first = Infinity;
  for (const one of due.toReversed()) one.firstOfLater = first = Math.min(first, one.begunAt);

  let busyUntil = -Infinity;
  return due.flatMap(({ item, at, begunAt, deletedAt }, index) => {
    const later = countUntil(due, (other) => other.at > at + PROMPT_MS);
    const isAlone = busyUntil < at && later === index + 1;
    // A pod whose eviction never began keeps nobody waiting for long.
    busyUntil = Math.max(busyUntil, begunAt === Infinity ? at + timeline.start.lagBudgetMs : deletedAt);
    const isOvertaken = (due[later]?.firstOfLater ?? Infinity) < begunAt;
    return deletedAt <= at + PROMPT_MS || isAlone || isOvertaken ? [] : [item];
  });
}

function fellDueAt(deadlines: readonly Deadline[]): number {
  return deadlines.reduce((first, { windows: [plain], withdrawn }) => {
    return plain && plain.due.from <= (withdrawn?.to ?? Infinity) ? Math.min(first, plain.due.to) : first;
  }, Infinity);
}
