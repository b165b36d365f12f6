import type { NodeLife, PodLife, TaintInterval } from '../../../model/history/lives.js';
import { formatTaint, isNodeConditionKey, type Taint } from '../../../model/kubernetes/taint.js';
import { formatToleration, type Toleration, tolerates } from '../../../model/kubernetes/toleration.js';

/** Of one node's taints that came and went. */
const MOST_REMOVED_TAINTS = 20;
/** A taint that was removed this long before a pod came can still be in the controller's cache. */
const STALE_MS = 60_000;

/** What a replay has of an incident. */
export interface Replayed {
  /** The last pod that had the name before, if there is one, and the pod that was wronged. */
  pods: PodLife[];
  nodes: NodeLife[];
  taints: Map<TaintInterval, NodeLife>;
  until: number;
}

export function boundAt({ bound, created }: PodLife): number {
  return (bound ?? created).to;
}

export function replayedOf(pod: PodLife, until: number): Replayed {
  let earlier = pod.previous;
  while (earlier && !earlier.node) earlier = earlier.previous;
  const pods = earlier ? [earlier, pod] : [pod];
  const nodes = [...new Set(pods.flatMap(({ node }) => node ?? []))];
  const from = boundAt(earlier ?? pod) - STALE_MS;
  const taints = nodes.flatMap((node) => {
    const met = node.taintIntervals.filter(
      ({ taint, arrived, removed }) =>
        taint.effect === 'NoExecute' && arrived.to <= until && (removed?.to ?? from) >= from,
    );
    const dropped = new Set(met.filter(({ removed }) => removed && removed.to <= until).slice(0, -MOST_REMOVED_TAINTS));
    return met.filter((interval) => !dropped.has(interval)).map((interval) => [interval, node] as const);
  });
  return { pods, nodes, taints: new Map(taints), until };
}

/** Other controllers act on Kubernetes' own taints, or take them off a healthy node. The taint controller treats all alike. */
function standIn(key: string): string {
  return isNodeConditionKey(key) ? key.replace(/^.*\//, 'stand-in/') : key;
}

export function usesStandIn({ taints }: Replayed): boolean {
  return [...taints.keys()].some(({ taint }) => isNodeConditionKey(taint.key));
}

export function spellTaint(taint: Taint): string {
  return formatTaint({ ...taint, key: standIn(taint.key) });
}

/** Those that tolerate a taint of the replay, in their order. */
export function tolerationsIn({ taints }: Replayed, list: readonly Toleration[]): Toleration[] {
  return list.filter((toleration) => [...taints.keys()].some(({ taint }) => tolerates(toleration, taint)));
}

/** A step has no spelling for `Gt` and `Lt`. */
export function spellToleration({ key, operator = 'Equal', ...rest }: Toleration): string {
  return formatToleration({ ...rest, key: key && standIn(key), operator: operator === 'Equal' ? operator : 'Exists' });
}
