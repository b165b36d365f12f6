import { countUntil } from '../../support/bisect.js';
import type { ActionEntry } from '../history/entry.js';
import type { WorkloadLife } from '../history/lives.js';
import type { WorkloadSummary } from '../verdict.js';

/** Whether an action may take pods away or keep them from running, rather than set the scene. */
export function disturbs({ verb }: ActionEntry): boolean {
  return verb !== 'create' && verb !== 'apply';
}

/**
 * The first count is taken when the scenario first disturbs the cluster, or when the workload first loses a pod. A pod
 * that had its node by then and was still starting is counted in, as a real kubelet takes its time.
 */
export function readyCountsOf(
  { pods, readyCounts, seenAt }: WorkloadLife,
  disturbances: readonly number[],
): WorkloadSummary['ready'] {
  const lossAt = readyCounts.find(({ ready }, index) => ready < (readyCounts[index - 1]?.ready ?? 0))?.at ?? Infinity;
  const actedAt = disturbances[countUntil(disturbances, (at) => at > seenAt)] ?? Infinity;
  const startedAt = pods.reduce((last, { bound, readiness: [first] }) => {
    return first && bound && bound.to <= actedAt && first.at < lossAt ? Math.max(last, first.at) : last;
  }, -Infinity);

  const start = readyCounts.findLastIndex(({ at }) => at < lossAt && at <= Math.max(actedAt, startedAt));
  const first = readyCounts[start]?.ready ?? 0;
  const least = readyCounts.slice(start + 1).reduce((fewest, { ready }) => Math.min(fewest, ready), first);
  return { first, least, last: readyCounts.at(-1)?.ready ?? 0 };
}
