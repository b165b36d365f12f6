import type { Cluster } from '../../cluster/cluster.js';
import { ClusterWideObjects, NameLocks } from '../../cluster/cluster-wide.js';
import type { NodeGrant, NodeSupply, ReservedNode } from '../../cluster/node-supply.js';
import { namespaceLock, ScenarioNamespaces } from '../../cluster/scenario-namespaces.js';
import { isBackground } from '../../install/background.js';
import { markerOf, UNUSED } from '../../kube/marks.js';
import type { Heartbeat } from '../../kube/undo/heartbeat.js';
import { DEVICE_CLASSES } from '../../install/clashes.js';
import { nodesOf } from '../../script/node-pools.js';
import type { Scenario } from '../../script/scenario.js';
import type { Pacer } from '../scheduling/pacer.js';
import type { CleanupTracker } from './cleanup-tracker.js';

/** The namespaces and the nodes of one attempt. */
export interface Allocation {
  namespaces: ScenarioNamespaces;
  nodes: ReservedNode[];
  addNode: NodeGrant['add'];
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
  /** A setup, an operator or a flag of the API server may act on a namespace by its name. */
  mayKnowNames: boolean;
  untilOperatorsQuiet: () => Promise<void>;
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
  /** The names from manifests that an attempt has had as they are written. */
  readonly #usedNames = new Set<string>();

  constructor(private readonly parts: Parts) {}

  /** If it rejects, it has given back whatever it had got. */
  async allocate(scenario: Scenario): Promise<Allocation> {
    const { needs, podSecurity, evictions = 2, bulk, clusterWide: names } = scenario;
    // A script does not say ahead what it will create.
    const { hasOperatorPods = !!needs.operators?.length } = scenario;
    const { cluster, run, supply, cleanup, pacer, heartbeat, signal, onUndoFailed, untilOperatorsQuiet } = this.parts;
    const { nodes = 1, maxNodes = nodes, pools, nodeFailure = false, spareNodes: spares } = needs;
    const namespace = `${markerOf(run)}-${(this.#namespaces += 1)}`;
    const keepsName = this.#whichNamesAreKept(scenario);
    const namespaces = new ScenarioNamespaces(namespace, {
      api: cluster.api,
      run,
      labels: podSecurityLabels(podSecurity),
      keepsName,
      isBackground: (object) => isBackground(object, cluster.kind === 'kind'),
    });
    const kept = (scenario.namespaces ?? []).filter((name) => namespaces.nameOf(name) === name);
    for (const name of kept) this.#usedNames.add(name);
    const clusterWide =
      cluster.kind === 'existing' ? undefined : new ClusterWideObjects(cluster.api, this.#locks, untilOperatorsQuiet);
    const giveBack = (hasObjects: boolean, restMs: number) =>
      cleanup.giveBack(namespaces, { hasObjects, restMs, clusterWide }).catch(onUndoFailed);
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
      // The nodes and the cluster-wide objects of the scenarios before it may still be on their way out.
      if (needs.alone && (hasOperatorPods || cluster.kind !== 'existing')) await cleanup.untilIdle();
      if (hasOperatorPods && needs.alone) await untilOperatorsQuiet();
      const grant = await supply.reserve({ nodes: wanted, label: namespace, willFail: nodeFailure, spares, signal });
      cleanup.hold(namespaces, grant);
      // After the nodes, as a script does. In the other order, two scenarios could each hold what the other waits for.
      const { creates = [], uses = [] } = names ?? {};
      await clusterWide?.reserve(
        {
          creates: [...creates, ...kept.map(namespaceLock)],
          uses: needs.devices && !needs.alone ? [...uses, DEVICE_CLASSES] : uses,
        },
        signal,
      );
      if (cluster.workers) await admit();
      // An earlier attempt's namespace may still be Terminating, and that wait must not count towards the timeout.
      const opened = await Promise.allSettled([namespace, ...kept].map((name) => namespaces.open(name, signal)));
      for (const outcome of opened) if (outcome.status === 'rejected') throw outcome.reason;
      // A run that has just been resumed may not have had a beat yet. If it was taken for dead, this fires the signal.
      await heartbeat?.confirm(signal);
      signal.throwIfAborted();
      return {
        namespaces,
        nodes: grant.nodes.slice(0, count),
        addNode: grant.add,
        spares: grant.spares ?? 0,
        clusterWide,
        giveBack,
      };
    } catch (error) {
      void giveBack(false, 0);
      throw error;
    }
  }

  /**
   * On a cluster that is the run's own, a namespace has the name that the manifests give it. Where nothing but
   * Kubernetes' controllers could tell, a later attempt takes a name of the run's, and does not wait for its turn.
   */
  #whichNamesAreKept({ namespaces, mayKnowNames }: Scenario): (written: string) => boolean {
    const { cluster } = this.parts;
    if (cluster.kind === 'existing') return () => false;
    if (!namespaces || mayKnowNames === true || this.parts.mayKnowNames || cluster.workers) return () => true;
    const free = new Set(namespaces.filter((name) => !this.#usedNames.has(name)));
    return (written) => free.has(written);
  }
}
