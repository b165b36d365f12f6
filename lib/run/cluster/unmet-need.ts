import type { Cluster } from '../../cluster/cluster.js';
import { atLeast } from '../../model/kubernetes/version.js';
import type { Needs } from '../../scenario/needs.js';

/** Why a scenario must be skipped on this cluster, if it must. */
export function unmetNeed(
  { nodes = 1, minVersion, faults, nodeFailure, apiServerFlags }: Needs,
  cluster: Cluster,
): string | undefined {
  const { api, workers, controller, setHealth, kind, whyNoRelay } = cluster;
  if (minVersion && !atLeast(api.version, minVersion)) return `it needs Kubernetes ${minVersion} or later`;
  if (apiServerFlags && kind !== 'embedded')
    return "it sets the API server's flags, which only the embedded cluster allows";
  if (workers && nodes > workers.length) return `it needs ${nodes} nodes, and has ${workers.length}`;
  if (faults && !controller)
    return `it needs the fault relay, which ${whyNoRelay ?? 'only an embedded or kind cluster has'}`;
  if (nodeFailure && workers && !setHealth)
    return "it makes a node fail, which is never done to an existing cluster's own nodes";
  return undefined;
}
