import { operatorThatDeleted } from '../../history/deleting-calls.js';
import { areOfSeveralRevisions, type PodLife } from '../../history/lives.js';
import type { Timeline } from '../../history/timeline.js';
import { EVICTION_API_REASON } from '../../kubernetes/disruption-target.js';
import { partsOf } from '../deadlines/combined.js';
import { permitted } from '../deadlines/deadlines.js';
import type { PodOutcome } from '../deadlines/pod-outcome.js';

/** A running pod that the Eviction API deleted. No budget guards a pod that is Pending or has ended. */
export interface ApiEviction {
  pod: PodLife;
  /** The request was sent no sooner than this. */
  sentAt: number;
  seenAt: number;
  wasReady: boolean;
}

export function apiEvictionsOf(outcomes: readonly PodOutcome[], timeline: Timeline): Map<PodLife, ApiEviction> {
  const evictions = new Map<PodLife, ApiEviction>();
  // In a rollout, a pod's own controller may delete it at any time.
  const rolledOut = new Set(timeline.workloads.all.filter(({ pods }) => areOfSeveralRevisions(pods)));
  for (const outcome of outcomes) {
    const { pod } = outcome;
    const { deletedAt: seenAt, evictedByUsAt, disruption, reportedReadiness } = pod;
    if (seenAt === undefined || pod.phaseWhenDeleted !== 'Running') continue;
    const sentAt = evictedByUsAt ?? seenAt - timeline.start.lagBudgetMs;
    const isOurs =
      evictedByUsAt !== undefined &&
      !rolledOut.has(timeline.workloads.of(pod)) &&
      !mayBeAnothersWork(outcome, sentAt, seenAt, timeline);
    if (isOurs || disruption === EVICTION_API_REASON)
      evictions.set(pod, { pod, sentAt, seenAt, wasReady: reportedReadiness.at(-1)?.at === seenAt });
  }
  return evictions;
}

/** The API accepts the eviction of a pod that someone else has just deleted. Before 1.26, nothing on the pod tells the two apart. */
function mayBeAnothersWork(outcome: PodOutcome, sentAt: number, seenAt: number, timeline: Timeline): boolean {
  const { pod } = outcome;
  if (pod.disruption !== undefined || pod.deleteCallAt !== undefined || pod.node?.gone) return true;
  if (pod.lastDeleteByUsAt !== undefined && pod.lastDeleteByUsAt <= seenAt) return true;
  const mayBeDue = ({ deadlines, lagBudget }: PodOutcome) =>
    deadlines.some((deadline) => permitted(deadline, lagBudget).some(({ window }) => window.from <= seenAt));
  if (partsOf(outcome).some(mayBeDue) || operatorThatDeleted(pod, timeline)) return true;

  // Its own controller deletes pods as it scales down.
  const { lagBudgetMs } = timeline.start;
  const { specs } = timeline.workloads.of(pod);
  return specs.slice(1).some(({ at }) => at >= sentAt - lagBudgetMs && at <= seenAt + lagBudgetMs);
}
