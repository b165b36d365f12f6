import type { AssertionEntry } from '../../history/entry.js';
import type { PodLife } from '../../history/lives.js';
import type { Timeline } from '../../history/timeline.js';
import { backOffEndOf, failedAt } from '../../workloads/job-back-off.js';

const JOB_FINALIZER = 'batch.kubernetes.io/job-tracking';
/** The Job controller collects the changes to a Job's pods for this long, before it acts on them. */
const SYNC_MS = 1000;

/** All that is wrong is that a Job's controller could not write its status during a back-off. */
export function heldForBackOff({ check, about, stillThere, at }: AssertionEntry, timeline: Timeline): boolean {
  const isHeld = (pod?: PodLife) => !!pod && isHeldAt(at, pod, timeline);
  if (stillThere) return stillThere.length > 0 && stillThere.every((uid) => isHeld(timeline.pods.get(uid)));
  if (check !== 'status' || about?.field !== 'failed') return false;
  const failed =
    timeline.workloads.named(about.workload ?? '', about.namespace)?.pods.filter((pod) => failedAt(pod) <= at) ?? [];
  return about.value === failed.length && failed.some(isHeld);
}

/** The pod has stopped, and only the Job's finalizer keeps it, while the Job has a ready pod and waits to create another. */
function isHeldAt(at: number, pod: PodLife, timeline: Timeline): boolean {
  const job = timeline.workloads.of(pod);
  const { deletedAt = Infinity, endedAt = Infinity, goneAt = timeline.now } = pod;
  const syncedAt = Math.max(deletedAt, endedAt) + SYNC_MS;
  const finalizers = pod.finalizers?.findLast((seen) => seen.at <= at)?.names ?? [];
  if (job.kind !== 'Job' || syncedAt > at || finalizers.join() !== JOB_FINALIZER) return false;

  const spec = job.specs.findLast((one) => one.at <= at);
  // With a limit for each index, every version keeps the finalizer on purpose, until the pod is replaced.
  if (spec?.backsOffPerIndex ?? spec?.failed ?? spec?.replicas === 0) return false;
  // The controller lets the pod go as soon as no pod is ready, or it creates one.
  const isReleased = (time: number) => syncedAt < time && time < at - SYNC_MS;
  const readyAtSync = job.readyCounts.findLast((count) => count.at <= syncedAt)?.ready ?? 0;
  return (
    readyAtSync > 0 &&
    !job.readyCounts.some((count) => count.ready === 0 && isReleased(count.at)) &&
    !job.pods.some(({ created }) => isReleased(created.to)) &&
    Math.max(at, goneAt) <= backOffEndOf(job, goneAt) + SYNC_MS + timeline.start.lagBudgetMs
  );
}
