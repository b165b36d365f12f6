import { now } from '../../support/clock.js';
import { FENCE, isScenarioNamespace, RESERVATION_LABEL, SIMULATED_LABEL } from '../../kube/marks.js';
import { NodeReservation } from '../../kube/undo/node-reservation.js';
import { type Node, nodePath, NODES, type Pod, PODS } from '../../kube/objects.js';
import type { Recorder } from '../../kube/recorder/recorder.js';
import { removeSimulatedNode } from '../../kube/undo/leftovers.js';
import { annotationFor, newUndoRecord } from '../../kube/undo/undo-record.js';
import { NOT_READY } from '../../model/kubernetes/taint.js';
import type { Cluster } from '../cluster.js';
import type { ReservedNode, NodeGrant, NodeRequest, NodeSupply, NodeTraits } from '../node-supply.js';
import { SimulatedKubelet } from './kubelet.js';
import { NodeResources } from './node-resources.js';
import { ATTACHED_BY_CONTROLLER, type SimulatedVolumes } from './volumes.js';
import { ownZone, whyNoTaint } from './zones.js';

const REGISTRATION_MS = 60_000;

/** The labels that a kubelet gives its node. A pool may choose another system or architecture. */
export function builtInLabels(name: string, pool: NodeTraits['labels']): Record<string, string> {
  const { 'kubernetes.io/os': os = 'linux', 'kubernetes.io/arch': arch = 'amd64' } = pool;
  return {
    'kubernetes.io/hostname': name,
    'kubernetes.io/os': os,
    'kubernetes.io/arch': arch,
    // The controller would add these itself, in a write that would conflict with the first taint.
    'beta.kubernetes.io/os': os,
    'beta.kubernetes.io/arch': arch,
  };
}

/** Registers fresh nodes for each scenario, fenced from birth, and removes them afterwards. */
export class SimulatedNodes implements NodeSupply {
  readonly capacity = Infinity;
  readonly canFail = true;
  readonly #kubelets = new Map<string, SimulatedKubelet>();

  constructor(
    private readonly cluster: Pick<Cluster, 'api' | 'kind' | 'heartbeatMs' | 'disposable'>,
    private readonly recorder: Recorder,
    private readonly run: string,
    private readonly onError: (error: unknown) => void,
    private readonly volumes?: SimulatedVolumes,
  ) {
    // Someone else's pod that tolerates the fence is left Pending: calling it Running could send it traffic.
    const show = (pod: Pod, gone: boolean) => {
      if (
        cluster.kind !== 'existing' ||
        isScenarioNamespace(pod.metadata.namespace) ||
        pod.metadata.deletionTimestamp
      ) {
        this.#kubelets.get(pod.spec?.nodeName ?? '')?.sawPod(pod, gone);
      }
    };
    recorder.onPod = show;
    recorder.onPodsMissed = async () => {
      for (const name of this.#kubelets.keys()) {
        for (const pod of (await cluster.api.list<Pod>(PODS, { fieldSelector: `spec.nodeName=${name}` })).items)
          show(pod, false);
      }
    };
    recorder.stopped.addEventListener('abort', () => this.#kubelets.forEach((kubelet) => kubelet.stop()));
  }

  async reserve({ nodes: wanted, label, willFail, spares: asked, signal }: NodeRequest): Promise<NodeGrant> {
    // The controller stops tainting in a zone where most nodes have failed, and rations it among the rest.
    // So nodes that will fail get zones of their own, each with as many again that stay healthy.
    const spares = willFail ? (asked ?? wanted.length) : 0;
    const zoneOf = (labels: NodeTraits['labels']) => (willFail ? ownZone(label, labels) : {});
    const names: string[] = [];
    const register = (name: string, traits: NodeTraits, stop: AbortSignal) => {
      names.push(name);
      return this.#register(name, traits, stop);
    };
    let count = 0;
    const add: NodeGrant['add'] = ({ labels, ...traits }, onNamed, stop) => {
      const name = `${label}-node-${(count += 1)}`;
      onNamed(name);
      return register(name, { ...traits, labels: { ...labels, ...zoneOf(labels), [RESERVATION_LABEL]: label } }, stop);
    };
    const addSpare = (index: number) => {
      const labels = { ...zoneOf(wanted[index % wanted.length]?.labels ?? {}), [RESERVATION_LABEL]: 'spare' };
      return register(`${label}-spare-${index + 1}`, { labels, taints: [] }, signal);
    };
    const release = async () => {
      await Promise.all(names.map((name) => this.#remove(name)));
    };
    const outcomes = await Promise.allSettled([
      ...wanted.map((traits) => add(traits, () => undefined, signal)),
      ...Array.from({ length: spares }, (_, index) => addSpare(index)),
    ]);
    const nodes = outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? outcome.value : []));
    const refused = outcomes.find((outcome) => outcome.status === 'rejected');
    if (!refused) return { nodes: nodes.slice(0, wanted.length), spares, add, release };
    await release().catch(() => undefined);
    throw refused.reason;
  }

  async #register(name: string, { labels, taints, size }: NodeTraits, signal: AbortSignal): Promise<ReservedNode> {
    const { api, heartbeatMs } = this.cluster;
    const record = newUndoRecord(this.run, [FENCE, ...taints], [RESERVATION_LABEL]);
    const resources = new NodeResources(api.version, size);
    const manifest = {
      metadata: {
        name,
        labels: {
          ...builtInLabels(name, labels),
          ...labels,
          [SIMULATED_LABEL]: this.run,
          'node.kubernetes.io/exclude-from-external-load-balancers': '',
        },
        annotations: {
          ...annotationFor(record),
          'node.alpha.kubernetes.io/ttl': '0',
          ...(this.volumes && ATTACHED_BY_CONTROLLER),
        },
      },
      spec: { taints: record.taints },
      status: resources.status(true),
    };
    const kubelet = new SimulatedKubelet(api, name, resources, this.onError);
    this.#kubelets.set(name, kubelet);
    this.volumes?.serve(kubelet);
    const node = await api.create<Node>(NODES, manifest, { signal });
    if (heartbeatMs) await kubelet.startHeartbeat(node.metadata.uid, heartbeatMs);

    // A node is born with a not-ready taint. Its removal shows that the controller knows the node.
    const deadline = now() + REGISTRATION_MS;
    const known = () => this.recorder.nodes.get(name)?.state.taints.every(({ key }) => key !== NOT_READY) === true;
    if (!(await this.recorder.untilNodes([name], known, signal, () => deadline))) {
      throw new Error(`The controller manager did not take notice of the new node ${name} in a minute. Is it running?`);
    }
    const reservation = new NodeReservation(api, await api.get<Node>(nodePath(name), { signal }), record);
    return {
      reservation,
      simulated: true,
      kubelet,
      setHealth: (health) => kubelet.setHealth(health),
      whyNoTaint: () => whyNoTaint(name, this.recorder.nodes),
    };
  }

  async #remove(name: string): Promise<void> {
    const { api, disposable } = this.cluster;
    this.#kubelets.get(name)?.stop();
    this.#kubelets.delete(name);
    this.volumes?.forget(name);
    await (disposable ? api.delete(nodePath(name)) : removeSimulatedNode(api, name));
  }
}
