import { CLUSTER_OPTIONS, type ClusterOptions } from '../cluster/flags/options.js';
import { formatTaint, parseTaint } from '../model/kubernetes/taint.js';
import { parseVersion } from '../model/kubernetes/version.js';
import { InputError } from '../support/input-error.js';
import { checkClusterOptions } from '../cluster/flags/check-options.js';
import { checkPool, type NodePool, nodesOf } from './node-pools.js';
import { refuseUnknown } from '../input/unknown-options.js';

/** What a scenario asks of its cluster. It is skipped on one that cannot give it. */
export interface Needs extends ClusterOptions {
  /** How many nodes, or a list of pools. All are reserved at once. One unless said. */
  nodes?: number | NodePool[];
  /** Use more, up to this many, where the cluster has them. */
  maxNodes?: number;
  minVersion?: string;
  /** It uses `t.faults`. */
  faults?: boolean;
  /** The operators of the settings file that are at work in it. All of them unless said. */
  operators?: string[];
  /** No other scenario may share the controller: it restarts it, cuts its watches or floods it. */
  alone?: boolean;
  /** It makes a node fail. */
  nodeFailure?: boolean;
  /**
   * How many healthy simulated nodes are added to the zones of nodes that fail. As many as it has nodes unless said.
   * With 0, its nodes are the whole cluster.
   */
  spareNodes?: number;
  /** It works only with a simulated kubelet, or only with a real one. */
  kubelet?: 'simulated' | 'real';
  /** It uses simulated devices, which take Kubernetes 1.33 or later and simulated nodes. */
  devices?: boolean;
  /** It uses the Eviction API, which takes more permissions. */
  drains?: boolean;
  /** It creates Deployments, DaemonSets and the like, which takes more permissions. */
  workloads?: boolean;
  /** Every NoExecute taint that it applies. Without this list, a node must be safe under any taint. */
  taints?: string[];
}

/** The needs of a scenario that has been defined. */
export interface CheckedNeeds extends Needs {
  /** How many in all. */
  nodes?: number;
  pools?: NodePool[];
  /** The operators that its steps aim faults at. */
  faultsOf?: string[];
}

const NEEDS: (keyof Needs)[] = [
  'nodes',
  'maxNodes',
  'minVersion',
  'faults',
  'operators',
  'alone',
  'nodeFailure',
  'spareNodes',
  'kubelet',
  'devices',
  'drains',
  'workloads',
  'taints',
  ...CLUSTER_OPTIONS,
];

/** Whether it is about what happens when a node fails with no other node in the cluster. */
export function needsWholeCluster({ nodeFailure, spareNodes }: Needs): boolean {
  return nodeFailure === true && spareNodes === 0;
}

/** The operators that it may aim faults at. A script does not say which of those that it names. */
export function mayDisturb({ faultsOf, faults, operators = [] }: CheckedNeeds): string[] {
  return faultsOf ?? (faults ? operators : []);
}

/** Refuses what no cluster could give, and adds the needs that follow from the others. */
export function checkNeeds(id: string, needs: Needs): CheckedNeeds {
  refuseUnknown(`The needs of scenario ${id}`, needs, NEEDS);
  const { nodes, maxNodes = 1, spareNodes = 0, minVersion, kubelet, taints, operators = [] } = needs;
  const pools = Array.isArray(nodes) ? nodes : undefined;
  pools?.forEach(checkPool);
  const total = Array.isArray(nodes) ? nodes.reduce((sum, { count = 1 }) => sum + count, 0) : nodes;
  const checkCount = (count: number, what: string, least: number) => {
    if (!Number.isInteger(count) || count < least || count > 1000)
      throw new InputError(`Scenario ${id} needs ${count} ${what}. Ask for ${least} to 1000.`);
  };
  checkCount(total ?? 1, 'nodes', 1);
  checkCount(maxNodes, 'nodes', 1);
  checkCount(spareNodes, 'spare nodes', 0);
  if (minVersion) parseVersion(minVersion);
  if (kubelet && !['simulated', 'real'].includes(kubelet))
    throw new InputError(`Scenario ${id} needs the kubelet ${JSON.stringify(kubelet)}. Ask for 'simulated' or 'real'.`);
  taints?.forEach((taint) => parseTaint(taint));
  if (!Array.isArray(operators) || operators.some((name) => typeof name !== 'string'))
    throw new InputError(`The operators that scenario ${id} needs must be a list of names, such as ['store'].`);

  const checked: CheckedNeeds = { ...checkClusterOptions(needs), nodes: total, ...(pools && { pools }) };
  const members = nodesOf(pools);
  if (taints) checked.taints = [...new Set([...taints, ...members.flatMap((node) => node.taints.map(formatTaint))])];
  // Before a real node gets a label, other people's DaemonSets are read.
  if (members.some(({ labels }) => Object.keys(labels).length > 0)) checked.workloads = true;
  if (pools?.some(({ resources }) => resources)) checked.kubelet = 'simulated';
  if (needsWholeCluster(needs)) checked.alone = true;
  return checked;
}
