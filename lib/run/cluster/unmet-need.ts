import type { Cluster } from '../../cluster/cluster.js';
import { optionsSetIn } from '../../cluster/flags/options.js';
import type { Operators } from '../../cluster/operators/operators.js';
import { formatAmount } from '../../model/kubernetes/resources.js';
import { atLeast } from '../../model/kubernetes/version.js';
import { type CheckedNeeds, needsWholeCluster } from '../../script/needs.js';
import { nodesOf } from '../../script/node-pools.js';

/** Why a scenario must be skipped on this cluster, if it must. */
export function unmetNeed(needs: CheckedNeeds, cluster: Cluster, operators: Operators): string | undefined {
  const { nodes = 1, minVersion, faults, nodeFailure, kubelet } = needs;
  const { api, workers, controller, setHealth, kind, whyNoRelay } = cluster;
  if (minVersion && !atLeast(api.version, minVersion)) return `it needs Kubernetes ${minVersion} or later`;
  if (kind === 'existing' && optionsSetIn(needs).length > 0)
    return `it needs ${optionsSetIn(needs).join(' and ')}, and evictest does not change how an existing cluster is set up`;
  if (needs.devices && !cluster.devices) return `it needs device taints, which ${cluster.whyNoDevices ?? ''}`;
  if (workers && nodes > workers.length) return `it needs ${nodes} nodes, and has ${workers.length}`;
  if (faults && !controller)
    return `it needs the fault relay, which ${whyNoRelay ?? 'only an embedded or kind cluster has'}`;
  if (nodeFailure && workers && !setHealth)
    return "it makes a node fail, which is never done to an existing cluster's own nodes";
  if (kubelet === 'simulated' && workers)
    return 'it needs simulated nodes, to end containers, to add or delete a node, or to put one under pressure';
  if (kubelet === 'real' && !workers) return 'it needs a real kubelet, and these nodes are simulated';
  if (needs.drains && cluster.lacksForDrains?.length)
    return `it drains, and this user lacks the permission to ${cluster.lacksForDrains.join(', ')}. The role evictest in docs/clusterrole.yaml grants that`;
  if (needsWholeCluster(needs) && kind !== 'embedded')
    return 'with "spareNodes: 0" its nodes must be the whole cluster, which only the embedded cluster allows';
  return [
    workers && whyNoSize(needs, cluster),
    ...(needs.operators ?? []).map((name) => operators.whyNot(name, 'at-work')),
    ...(needs.faultsOf ?? []).map((name) => operators.whyNot(name, 'faults')),
  ].find(Boolean);
}

function whyNoSize({ pools }: CheckedNeeds, { sizing }: Cluster): string | undefined {
  const sizes = nodesOf(pools).flatMap(({ size }) => Object.entries(size ?? {}));
  if (sizes.length === 0) return undefined;
  if (!sizing)
    return "it gives its nodes a size, which is never done to an existing cluster's own nodes. Use --simulated-nodes";
  const free: Record<string, number> = sizing.largest;
  const [resource, amount = 0] = sizes.find(([name, wanted]) => wanted > (free[name] ?? 0)) ?? [];
  return (
    resource &&
    `it needs a node with ${formatAmount(resource, amount)}, and kind's nodes have ${formatAmount(resource, free[resource] ?? 0)} free on this machine. Use --simulated-nodes`
  );
}
