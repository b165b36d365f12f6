import { formatTaint, type Taint } from '../../model/kubernetes/taint.js';
import { blockingTaints } from '../../model/kubernetes/toleration.js';
import type { Due } from '../../model/rules/deadlines/due.js';
import type { Nodes, Pool } from './nodes.js';
import { dueUnder } from './tolerated.js';
import type { AuditedWorkload } from './workload.js';

/** What taints mean for one workload. */
export interface TaintImpact {
  schedulable: boolean;
  /** The taints to tolerate, so that it can be scheduled. */
  blockers: Taint[];
  /** The soonest that a pod of it is evicted, if any is. */
  eviction?: Due;
  /** Each set of taints under which a new pod may land. */
  open: Taint[][];
  /** The nodes that it may not use, each with only the taints that keep it off. */
  closed: Pool[];
}

export function blockersOf({ tolerations, bypassesScheduler }: AuditedWorkload, taints: readonly Taint[]): Taint[] {
  // Without the scheduler, the kubelet still refuses a pod that it would have to evict.
  return blockingTaints(tolerations, taints).filter(({ effect }) => !bypassesScheduler || effect === 'NoExecute');
}

export function soonestEviction(
  pods: readonly AuditedWorkload[],
  taintsOf: (pod: AuditedWorkload) => Taint[],
): Due | undefined {
  let soonest: Due | undefined;
  for (const pod of pods) {
    const due = dueUnder(pod.tolerations, taintsOf(pod));
    if (due && due.at < (soonest?.at ?? Infinity)) soonest = due;
  }
  return soonest;
}

/** If every node had these taints. Pods that exist are judged by their own tolerations, not by their template's. */
export function impactUnder(workload: AuditedWorkload, taints: Taint[]): TaintImpact {
  const blockers = blockersOf(workload, taints);
  return {
    schedulable: blockers.length === 0,
    blockers,
    eviction: soonestEviction(workload.running.length > 0 ? workload.running : [workload], () => taints),
    open: blockers.length === 0 ? [taints] : [],
    closed: [],
  };
}

/** On these nodes as they are. */
export function impactOn(workload: AuditedWorkload, nodes: Nodes): TaintImpact {
  const pools = nodes.poolsFor(workload.spec, workload.bypassesScheduler);
  const judged = pools.map((pool) => ({ ...pool, blockers: blockersOf(workload, pool.taints) }));
  const open = judged.filter(({ blockers }) => blockers.length === 0).map(({ taints }) => taints);
  const closed = judged.filter(({ blockers }) => blockers.length > 0).sort(nearestFirst);
  const nearest = open.length === 0 ? closed[0] : undefined;
  return {
    schedulable: open.length > 0,
    blockers: nearest?.blockers ?? [],
    eviction:
      workload.running.length > 0
        ? soonestEviction(workload.running, (pod) => nodes.taintsOf(pod.spec.nodeName))
        : soonestEviction([workload], () => nearest?.taints ?? open.flat()),
    open,
    closed: mergeAlike(closed.map((pool) => ({ nodes: pool.nodes, taints: pool.blockers }))),
  };
}

/** Tolerating the control plane's taint, or a sick node's, is rarely the fix that is wanted. */
function nearestFirst(a: Pool & { blockers: Taint[] }, b: Pool & { blockers: Taint[] }): number {
  const reserved = (taints: Taint[]) =>
    Number(taints.some(({ key }) => /^node\.kubernetes\.io\/|^node-role.*\/(control-plane|master)$/.test(key)));
  return (
    reserved(a.blockers) - reserved(b.blockers) ||
    a.blockers.length - b.blockers.length ||
    b.nodes.length - a.nodes.length
  );
}

function mergeAlike(pools: Pool[]): Pool[] {
  const merged = new Map<string, Pool>();
  for (const { nodes, taints } of pools) {
    const signature = taints.map(formatTaint).sort().join();
    merged.set(signature, { taints, nodes: [...(merged.get(signature)?.nodes ?? []), ...nodes] });
  }
  return [...merged.values()];
}
