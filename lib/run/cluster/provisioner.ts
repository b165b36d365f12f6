import type { Cluster } from '../../cluster/cluster.js';
import { ClusterWideObjects, NameLocks } from '../../cluster/cluster-wide.js';
import type { NodeSupply, ReservedNode } from '../../cluster/node-supply.js';
import { markerOf, SCENARIO_LABEL, UNUSED } from '../../kube/marks.js';
import type { Heartbeat } from '../../kube/undo/heartbeat.js';
import { createNamespace } from '../../kube/undo/namespaces.js';
import { DEVICE_CLASSES } from '../../install/clashes.js';
import { needsWholeCluster } from '../../script/needs.js';
import { nodesOf } from '../../script/node-pools.js';
import type { Scenario } from '../../script/scenario.js';
import type { Pacer } from '../scheduling/pacer.js';
import type { CleanupTracker } from './cleanup-tracker.js';

/** The namespace and the nodes of one attempt. */
export interface Allocation {
  namespace: string;
  /** Creates a further namespace like the first, and answers with its name. It is undone with the rest. */
  addNamespace: () => Promise<string>;
  nodes: ReservedNode[];
  /** How many healthy nodes were added beside them. */
  spares: number;
  /** Only on a cluster that is the run's own. */
  clusterWide?: ClusterWideObjects;
  /** Undoes it all. It never rejects, and need not be waited for. */
  giveBack: (hasObjects: boolean, restMs: number) => Promise<void>;
}

interface Parts {
  cluster: Pick<Cluster, 'api' | 'kind' | 'workers'>;
  run: string;
  supply: NodeSupply;
  cleanup: CleanupTracker;
  pacer: Pacer;
  /** On a cluster that outlives the run. */
  heartbeat?: Heartbeat;
  signal: AbortSignal;
  onUndoFailed: (error: unknown) => void;
}

function podSecurityLabels(level?: string): Record<string, string> {
  if (!level) return {};
  return {
    ...Object.fromEntries(['enforce', 'audit', 'warn'].map((mode) => [`pod-security.kubernetes.io/${mode}`, level])),
    // OpenShift would otherwise set the levels back.
    'security.openshift.io/scc.podSecurityLabelSync': 'false',
  };
}

/** Gives each attempt its nodes and its namespace, at a pace that the controller can keep. */
export class Provisioner {
  #namespaces = 0;
  readonly #locks = new NameLocks();

  constructor(private readonly parts: Parts) {}

  /** If it rejects, it has given back whatever it had got. */
  async allocate(scenario: Scenario): Promise<Allocation> {
    const { needs, podSecurity, evictions = 2, bulk, clusterWide: names } = scenario;
    // A script does not say ahead what it will create.
    const { hasOperatorPods = !!needs.operators?.length } = scenario;
    const { cluster, run, supply, cleanup, pacer, heartbeat, signal, onUndoFailed } = this.parts;
    const { nodes = 1, maxNodes = nodes, pools, nodeFailure = false, spareNodes: spares } = needs;
    const nextName = () => `${markerOf(run)}-${(this.#namespaces += 1)}`;
    const create = (name: string) =>
      createNamespace(
        cluster.api,
        name,
        run,
        { ...podSecurityLabels(podSecurity), [SCENARIO_LABEL]: namespace },
        signal,
      );
    const namespace = nextName();
    const addNamespace = async () => {
      const name = nextName();
      cleanup.holdFurther(namespace, name);
      await create(name);
      return name;
    };
    const clusterWide = cluster.kind === 'existing' ? undefined : new ClusterWideObjects(cluster.api, this.#locks);
    const giveBack = (hasObjects: boolean, restMs: number) =>
      cleanup.giveBack(namespace, { hasObjects, restMs, clusterWide }).catch(onUndoFailed);
    const admit = () => pacer.admit(bulk ? 1 : evictions, signal);
    try {
      // Simulated nodes are made when they are due. Real ones come free when they will, and the pace counts from then.
      if (!cluster.workers) await admit();
      const count = Math.max(nodes, Math.min(maxNodes, supply.capacity));
      const members = nodesOf(pools);
      const wanted = Array.from({ length: count }, (_, index) => members[index] ?? { labels: {}, taints: [] });
      // An operator's pod would go to any worker that is left open.
      const unused = hasOperatorPods && cluster.workers ? supply.capacity - count : 0;
      wanted.push(...Array.from({ length: unused }, () => ({ labels: {}, taints: [UNUSED] })));
      // The nodes of the scenarios before it may still be on their way out.
      if (needsWholeCluster(needs) || (hasOperatorPods && needs.alone)) await cleanup.untilIdle();
      const grant = await supply.reserve({ nodes: wanted, label: namespace, willFail: nodeFailure, spares, signal });
      cleanup.hold(namespace, grant);
      // After the nodes, as a script does. In the other order, two scenarios could each hold what the other waits for.
      const { creates = [], uses = [] } = names ?? {};
      await clusterWide?.reserve(
        { creates, uses: needs.devices && !needs.alone ? [...uses, DEVICE_CLASSES] : uses },
        signal,
      );
      if (cluster.workers) await admit();
      await create(namespace);
      // A run that has just been resumed may not have had a beat yet. If it was taken for dead, this fires the signal.
      await heartbeat?.confirm(signal);
      signal.throwIfAborted();
      return {
        namespace,
        addNamespace,
        nodes: grant.nodes.slice(0, count),
        spares: grant.spares ?? 0,
        clusterWide,
        giveBack,
      };
    } catch (error) {
      void giveBack(false, 0);
      throw error;
    }
  }
}
