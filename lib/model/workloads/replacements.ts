import type { ActionEntry } from '../history/entry.js';
import { isAbout } from '../history/namespace-index.js';
import { areOfSeveralRevisions, type PodLife, type WorkloadLife } from '../history/lives.js';
import type { Timeline } from '../history/timeline.js';
import { livePodsOf, missingFrom } from './availability.js';
import { type PendingCause, pendingCauseFinder } from './pending.js';

/** The scheduler, and the Job controller after a first failure, wait for up to this long before they try again. */
const BACK_OFF_MS = 10_000;
/** For a real kubelet to stop a pod and to start the next. */
const KUBELET_MS = 30_000;

/** Until when the harness goes on watching, as things stand, so that the result shows what became of the workloads. */
export function replacementsSettleAt(timeline: Timeline): number {
  const { cutoffAt = timeline.now, start, nodes, workloads } = timeline;
  // A hunt has only bare pods, which nothing replaces.
  if (start.mode === 'hunt') return -Infinity;
  const hasRealNodes = [...nodes.values()].some(({ simulated }) => !simulated);
  const latest = Math.min(timeline.timeoutAt, cutoffAt + start.lagBudgetMs + (hasRealNodes ? KUBELET_MS : BACK_OFF_MS));
  const causeOf = pendingCauseFinder(timeline);
  const wanted = workloads.all.reduce(
    (last, one) => Math.max(last, settlesAt(one, causeOf, timeline), stoppedBy(one, start.lagBudgetMs)),
    -Infinity,
  );
  return Math.min(latest, wanted);
}

function settlesAt(workload: WorkloadLife, causeOf: (pod: PodLife) => PendingCause, timeline: Timeline): number {
  const { kind, name, pods, specs } = workload;
  const { settlingAt = Infinity, actionEntries, start } = timeline;
  // A workload that loops never settles.
  if (pods.filter(({ created, deletedAt }) => created.to > settlingAt && deletedAt !== undefined).length > 1)
    return -Infinity;

  const live = livePodsOf(workload);
  const unready = live.filter(({ ready }) => !ready);
  const causes = unready.filter(({ phase }) => phase === 'Pending').map((pod) => causeOf(pod).kind);
  const isMissingPods = kind !== 'Pod' && missingFrom(workload, timeline) > 0 && !specs.at(-1)?.failed;
  if (
    causes.some((cause) => cause === 'waiting' || cause === 'starting') ||
    unready.some((pod) => pod.phase === 'Running' && !pod.trouble && isOnRealKubelet(pod))
  )
    return Infinity;

  // Nothing shows that a controller will not act. It has had its time when nothing has changed for a lag budget.
  const mayRecover = unready.some(({ phase, node }) => phase === 'Running' && node?.ready === 'True' && !node.gone);
  const isScalingDown = live.length > (specs.at(-1)?.replicas ?? Infinity);
  const isUpdate = (action: ActionEntry) => action.verb === 'update' && isAbout(action, workload, timeline);
  const updatedAt = kind === 'Pod' ? undefined : actionEntries.findLast(isUpdate)?.at;
  const isRollingOut = (updatedAt ?? -Infinity) > (pods.at(-1)?.created.to ?? 0) || areOfSeveralRevisions(live);
  if (!isMissingPods && !mayRecover && !isScalingDown && !isRollingOut && !causes.includes('scheduler'))
    return -Infinity;
  const changedAt = pods.reduce(
    (last, { created, readiness, endedAt = 0, deletedAt = 0, goneAt = 0 }) =>
      Math.max(last, created.to, readiness.at(-1)?.at ?? 0, endedAt, deletedAt, goneAt),
    Math.max(actionEntries.at(-1)?.at ?? 0, specs.at(-1)?.at ?? 0),
  );
  return changedAt + start.lagBudgetMs + (kind === 'Job' && isMissingPods ? BACK_OFF_MS : 0);
}

/** A real kubelet may take a pod's whole grace period, and a StatefulSet makes the next pod only then. */
function stoppedBy({ pods }: WorkloadLife, lagBudgetMs: number): number {
  return pods
    .filter((pod) => pod.goneAt === undefined && isOnRealKubelet(pod))
    .reduce((last, { deletedAt = -Infinity, traits }) => {
      return Math.max(last, deletedAt + (traits.gracePeriodSeconds ?? 0) * 1000 + 2 * lagBudgetMs);
    }, -Infinity);
}

function isOnRealKubelet({ node }: PodLife): boolean {
  return node?.ready === 'True' && !node.gone && !node.simulated;
}
