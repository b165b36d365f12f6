import { livePodsOf, type NodeLife, type PodLife, type WorkloadLife } from '../history/lives.js';
import type { WorkloadEntry } from '../history/object-entries.js';
import type { Timeline } from '../history/timeline.js';
import { selectsNode } from '../kubernetes/placement.js';
import { blockingTaints } from '../kubernetes/toleration.js';

export interface Availability {
  ready: number;
  /** Null if its object was not recorded, as with a custom resource that owns pods. */
  wanted: number | null;
}

/** How many ready pods a workload has now, and how many it wants. */
export function availabilityOf(workload: WorkloadLife, timeline: Timeline): Availability {
  return { ready: workload.readyCounts.at(-1)?.ready ?? 0, wanted: wantedBy(workload, timeline) };
}

/** The pods that its controller made after it first lost one. */
export function replacementsOf({ kind, pods }: WorkloadLife): PodLife[] {
  if (kind === 'Pod') return [];
  const lossAt = pods.reduce((first, pod) => Math.min(first, pod.deletedAt ?? first, pod.endedAt ?? first), Infinity);
  return pods.filter(({ created }) => created.to > lossAt);
}

/** How many of the pods that it wants are not even Pending. */
export function missingFrom(workload: WorkloadLife, timeline: Timeline): number {
  return Math.max(0, (wantedBy(workload, timeline) ?? 0) - livePodsOf(workload).length);
}

function wantedBy({ kind, pods, specs }: WorkloadLife, timeline: Timeline): number | null {
  const [spec, pod] = [specs.at(-1), pods.at(-1)];
  if (kind === 'Pod' && pod) {
    const wasRemoved = pod.deletedByUsAt !== undefined && pod.evictedByUsAt === undefined;
    return wasRemoved || (pod.phaseWhenDeleted ?? pod.phase) === 'Succeeded' ? 0 : 1;
  }
  if (!spec) return null;
  if (spec.gone) return 0;
  if (spec.template) return [...timeline.nodes.values()].filter((node) => isWantedOn(node, spec)).length;
  const { replicas = 0, completions = Infinity } = spec;
  const done = pods.filter((one) => (one.phaseWhenDeleted ?? one.phase) === 'Succeeded').length;
  return Math.max(0, Math.min(replicas, completions - done));
}

/**
 * A DaemonSet that a taint has thrown off a node reports itself healthy. So a node counts if its taints allowed the pod
 * at any time since the template last changed.
 */
function isWantedOn(node: NodeLife, { template, at }: WorkloadEntry): boolean {
  if (!template || node.gone || !selectsNode(template, node)) return false;
  const blocking = node.taintIntervals.filter(({ taint }) => blockingTaints(template.tolerations, [taint]).length > 0);
  const isOpenAt = (time: number) =>
    !blocking.some(({ arrived, removed }) => arrived.to <= time && (removed?.to ?? Infinity) > time);
  return [at, ...blocking.flatMap(({ removed }) => (removed && removed.to > at ? removed.to : []))].some(isOpenAt);
}
