import { type PodLife, wasEvictedByKubelet } from './history/lives.js';
import type { Timeline } from './history/timeline.js';
import { EVICTION_API_REASON, setsCondition } from './kubernetes/disruption-target.js';
import { CONTROLLERS } from './rules/deadlines/evictors.js';
import type { PodOutcome } from './rules/deadlines/pod-outcome.js';
import type { PodDeletion } from './verdict.js';

type DeleterKind = PodDeletion['by'];

/** By the reason of the pod's DisruptionTarget condition. */
export const DELETER_BY_REASON = new Map<string | undefined, DeleterKind>([
  ...CONTROLLERS.map(({ reason }) => [reason, 'taint-controller'] as const),
  [EVICTION_API_REASON, 'eviction-api'],
  ['PreemptionByScheduler', 'preemption'],
  ['PreemptionByKubeScheduler', 'preemption'],
  ['DeletionByPodGC', 'garbage-collector'],
]);

/** Why a pod was deleted that no taint evicted, where the scenario's own steps make that plain. */
export function plainCauseOf(pod: PodLife, timeline: Timeline): string | undefined {
  const { node, finishedByUsAt, phaseWhenDeleted, disruption, deletedAt = 0 } = pod;
  if (wasEvictedByKubelet(pod)) return 'after its kubelet had evicted it';
  if (finishedByUsAt !== undefined || phaseWhenDeleted === 'Succeeded') return 'after it had finished';
  const { lagBudgetMs } = timeline.start;
  const wasScaledDown = timeline.workloads
    .of(pod)
    .specs.some(
      ({ at, replicas = 0 }, index, specs) =>
        Math.abs(deletedAt - at) <= lagBudgetMs && replicas < (specs[index - 1]?.replicas ?? 0),
    );
  if (wasScaledDown && !disruption) return 'as its workload was scaled down';
  return node?.failedByUsAt !== undefined && node.gone && node.gone.from <= deletedAt
    ? 'as its node was deleted'
    : undefined;
}

/** Who deleted each pod, in the order of the deletions. */
export function podDeletionsOf(timeline: Timeline, outcomes: readonly PodOutcome[]): PodDeletion[] {
  const hasConditions = setsCondition(timeline.start.kubernetes);
  const deleterOf = ({ pod, evictor, kind, doubt }: PodOutcome): DeleterKind => {
    const named = DELETER_BY_REASON.get(pod.disruption);
    if (named) return named;
    if (timeline.ownerSaysItDeleted(pod)) return 'owner';
    // An operator leaves no sign on a pod.
    if (!evictor.reason && (kind !== 'unattributed' || doubt)) return 'unknown';
    if (!hasConditions) return kind === 'on-time' ? 'taint-controller' : 'unknown';
    // Whatever in Kubernetes deletes a running pod that has no owner gives it the condition first.
    return !pod.owner && !pod.disruption && pod.phaseWhenDeleted === 'Running' ? 'user' : 'unknown';
  };

  return outcomes
    .filter(({ evictedAt }) => evictedAt !== undefined)
    .sort((a, b) => (a.evictedAt ?? 0) - (b.evictedAt ?? 0))
    .map((outcome) => {
      const { namespace, name, uid, deleter } = outcome.pod;
      return { namespace, pod: name, uid, ...(deleter ?? { by: deleterOf(outcome), user: null }) };
    });
}
