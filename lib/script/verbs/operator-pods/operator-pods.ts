import type { ClusterWideObjects } from '../../../cluster/cluster-wide.js';
import { ignoring } from '../../../kube/client/api-error.js';
import { FENCE } from '../../../kube/marks.js';
import { nodePath, type Pod, podsPath } from '../../../kube/objects.js';
import type { NodeReservation } from '../../../kube/undo/node-reservation.js';
import { selectsNode } from '../../../model/kubernetes/placement.js';
import { blockingTaints } from '../../../model/kubernetes/toleration.js';
import { now } from '../../../support/clock.js';
import { messageOf } from '../../../support/input-error.js';
import type { ScenarioRuntime } from '../../runtime/runtime.js';
import { untilOperatorRests, untilStandingPodsRun } from './reaction.js';

/** The name by which scenarios take turns at having nodes with no fence. */
export const UNFENCED_NODES = 'the nodes with no fence';

interface Parts {
  nodes: readonly NodeReservation[];
  /** Absent on a cluster that other people use. */
  clusterWide?: ClusterWideObjects;
  /** Whether an operator may act on a custom resource here. */
  mayBeThere: boolean;
}

/**
 * Lets the pods that an operator makes for the scenario onto the scenario's nodes, and notices those that go
 * elsewhere. They have neither the toleration of the fence nor the node selector that the scenario's own pods get.
 */
export class OperatorPods {
  readonly mayBeThere: boolean;
  #admitting?: Promise<void>;

  constructor(
    private readonly runtime: ScenarioRuntime,
    private readonly parts: Parts,
  ) {
    this.mayBeThere = parts.mayBeThere;
  }

  /** From now to the end of the scenario. */
  admit(): Promise<void> {
    return (this.#admitting ??= this.#admit());
  }

  /** For a node that the scenario has just added. */
  async admitTo(node: NodeReservation): Promise<void> {
    if (this.#admitting && this.parts.clusterWide) await this.#liftFence([node]);
  }

  /** For a custom resource that was created after `since`. */
  async untilMade(title: string, since: number): Promise<void> {
    const { runtime, parts } = this;
    const hasReacted = await untilOperatorRests(runtime, since);
    if (!hasReacted && runtime.timeline.start.operators?.length)
      runtime.note(`No operator had made a pod for ${title} when the scenario went on.`);
    if (!parts.clusterWide) this.#noteFencedDaemonSets();
  }

  async #admit(): Promise<void> {
    const { runtime, parts } = this;
    const { recorder, recording, timeline, signal } = runtime;
    // So that the next scenario's operator finds only its own nodes open, whatever this one goes on to do.
    await parts.clusterWide?.claim({ creates: [UNFENCED_NODES], uses: [] }, signal);
    runtime.hasOperatorPods = runtime.hasObjects = true;
    const listener = (pod: Pod, gone: boolean) => {
      if (timeline.end) recorder.listeners.pods.delete(listener);
      else if (!gone && recorder.shows(recording, pod)) this.#saw(pod);
    };
    recorder.listeners.pods.add(listener);
    await runtime.further.followOperators();
    // A real node outlives the scenario, and so would an operator's cordon.
    for (const path of runtime.hasRealNodes ? parts.nodes.map(({ name }) => nodePath(name)) : [])
      if (parts.clusterWide?.changed.has(path) === false)
        parts.clusterWide.changed.set(path, await runtime.api.get(path, { signal }));
    if (parts.clusterWide) await this.#liftFence(parts.nodes);
    for (const pod of await recorder.readPods(runtime.namespaces, { signal })) this.#saw(pod);
    if (parts.clusterWide) await untilStandingPodsRun(runtime);
  }

  /** The pods stay exactly as the operator made them, and its DaemonSets get pods too. */
  async #liftFence(nodes: readonly NodeReservation[]): Promise<void> {
    const { runtime } = this;
    const lives = nodes.map((node) => [node, runtime.timeline.nodes.get(node.name)] as const);
    const present = lives.filter(([, life]) => !life?.gone);
    const [began, change] = [now(), { add: [], remove: [FENCE] }];
    await Promise.all(
      present.map(([node]) => runtime.write(() => node.changeTaints(change, undefined, runtime.signal))),
    );
    const isLifted = () => present.every(([, life]) => !life?.standing.some(({ taint }) => taint.key === FENCE.key));
    await runtime.untilSeen('nodes', isLifted, began);
  }

  #saw(pod: Pod): void {
    const { metadata, spec } = pod;
    if (metadata.deletionTimestamp) return;
    if (!spec?.nodeName && !this.parts.clusterWide) this.#letPassFence(pod);
    if (!spec?.nodeName || this.parts.nodes.some(({ name }) => name === spec.nodeName)) return;
    if (this.runtime.timeline.nodes.get(spec.nodeName)?.addedAt !== undefined) return;
    const daemonSet = metadata.ownerReferences?.find(({ kind }) => kind === 'DaemonSet');
    if (!daemonSet) this.runtime.recording.doubt('interference', now(), this.#describeStray(pod));
    else
      this.runtime.note(
        `DaemonSet ${daemonSet.name} also has pods on nodes that this scenario may not taint. Those were not checked.`,
      );
  }

  /** Where other people have pods, the fence must stay. A pod that has no node yet can still be given a toleration. */
  #letPassFence({ metadata: { name, namespace, resourceVersion }, spec }: Pod): void {
    const { api, confinement, recording } = this.runtime;
    const own = spec?.tolerations ?? [];
    if (blockingTaints(own, [FENCE]).length === 0) return;
    const tolerations = [...own, ...confinement.withNodeTolerations([])];
    // If the pod has changed since, the watch shows it again.
    api
      .patch(podsPath(namespace, name), { metadata: { resourceVersion }, spec: { tolerations } })
      .catch(ignoring(404, 409))
      .catch((error: unknown) => {
        const reason = `the operator's pod ${name} could not be given the toleration of the fence: ${messageOf(error)}`;
        recording.doubt('interference', now(), reason);
      });
  }

  #describeStray({ metadata, spec }: Pod): string {
    const { nodes, clusterWide } = this.parts;
    const [pod, own] = [`the operator's pod ${metadata.name}`, nodes.map(({ name }) => name).join(', ')];
    return clusterWide
      ? `${pod} is on node ${spec?.nodeName ?? ''}, which this scenario may not taint. It has only ${own}. A script can keep other nodes away with needs: { operators: [NAME], alone: true }`
      : `${pod} is on node ${spec?.nodeName ?? ''}, which this run may not taint. The scenario has ${own}. Name every node that the operator may use with --node, or keep its pods to the named nodes with a nodeSelector in the custom resource`;
  }

  #noteFencedDaemonSets(): void {
    const { timeline } = this.runtime;
    for (const { name, specs } of timeline.workloads.all) {
      const template = specs.at(-1)?.template;
      if (!template || blockingTaints(template.tolerations, [FENCE]).length === 0) continue;
      if ([...timeline.nodes.values()].some((node) => selectsNode(template, node)))
        this.runtime.note(
          `The operator's DaemonSet ${name} can have no pod on the scenario's nodes, because on an existing cluster they keep the taint ${FENCE.key}. Test it on the embedded cluster or on kind.`,
        );
    }
  }
}
