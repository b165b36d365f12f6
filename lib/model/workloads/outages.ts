import { livePodsOf, type PodLife, type WorkloadLife } from '../history/lives.js';
import { type Span, union } from '../history/span.js';
import type { Timeline } from '../history/timeline.js';
import { availabilityOf } from './availability.js';
import { wasDeletedByScenario } from './pod-state.js';

/** The pods of these kinds are meant to run for ever, so one that ends has not done its work. */
const SERVING_KINDS = ['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet', 'ReplicationController'];

/** A stretch without a ready pod. Its `to` is `Infinity` if it had not ended when the history did. */
type Outage = Span;

/**
 * When a workload wanted pods and had no ready one. The time that it takes to start does not count, unless it never
 * starts.
 */
export function outagesOf(workload: WorkloadLife, timeline: Timeline): Outage[] {
  const { kind, pods } = workload;
  const serving = union(pods.flatMap(servingSpansOf));
  const finished = SERVING_KINDS.includes(kind) ? [] : pods.filter(hasSucceeded);
  const finishedAt = new Set(finished.map(({ readiness }) => readiness.at(-1)?.at));
  const count = availabilityOf(workload, timeline).wanted;
  const isMeantToEnd = count === null ? wasRemoved(workload, timeline) : count === 0;

  return wantedSpansOf(workload).flatMap((wanted) => {
    const ready = serving.filter(({ from, to }) => to > wanted.from && from < wanted.to);
    if (ready.length === 0) return wanted.to === Infinity && !isMeantToEnd && finished.length === 0 ? wanted : [];
    return ready.flatMap(({ to: from }, index) => {
      const next = ready[index + 1]?.from;
      const to = next ?? wanted.to;
      if (from >= to || finishedAt.has(from) || (to === Infinity && isMeantToEnd)) return [];
      // The watch on pods may show that they were deleted before another shows that they are no longer wanted.
      return next === undefined && to - from < timeline.start.lagBudgetMs ? [] : { from, to };
    });
  });
}

function hasSucceeded({ phase, phaseWhenDeleted = phase }: PodLife): boolean {
  return phaseWhenDeleted === 'Succeeded';
}

/** For an owner that does not say how many pods it wants. */
function wasRemoved(workload: WorkloadLife, timeline: Timeline): boolean {
  const last = workload.pods.at(-1);
  if (!last || livePodsOf(workload).length > 0) return false;
  return timeline.objects.at(last.ownerUid ?? '')?.gone ?? wasDeletedByScenario(last, timeline);
}

/** The times when it was neither scaled to 0 nor deleted. */
function wantedSpansOf({ specs, seenAt }: WorkloadLife): Span[] {
  if (specs.length === 0) return [{ from: seenAt, to: Infinity }];
  return union(
    specs.flatMap(({ at, replicas, gone }, index) =>
      (gone ?? replicas === 0) ? [] : { from: at, to: specs[index + 1]?.at ?? Infinity },
    ),
  );
}

/** Kubernetes calls a pod ready until it notices that the node is silent. The pod has served nobody since the failure. */
function servingSpansOf({ readiness, node }: PodLife): Span[] {
  const silences = (node?.healthSet ?? []).flatMap(({ at, health }, index, all) =>
    health === 'silent' ? { from: at, to: all[index + 1]?.at ?? Infinity } : [],
  );
  const ready = readiness.flatMap(({ at, ready }, index) =>
    ready ? { from: at, to: readiness[index + 1]?.at ?? Infinity } : [],
  );
  return silences.reduce((spans, silence) => spans.flatMap((span) => without(span, silence)), ready);
}

function without({ from, to }: Span, gap: Span): Span[] {
  const parts = [
    { from, to: Math.min(to, gap.from) },
    { from: Math.max(from, gap.to), to },
  ];
  return parts.filter((part) => part.from < part.to);
}
