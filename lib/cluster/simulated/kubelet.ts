import pLimit from 'p-limit';
import { ignoring } from '../../kube/client/api-error.js';
import type { Api } from '../../kube/client/api.js';
import { nodePath, type Pod, podsPath } from '../../kube/objects.js';
import { NODE_LEASES } from '../../kube/undo/leftovers.js';
import type { NodeHealth } from '../../model/history/entry.js';

const CAPACITY = { cpu: '256', memory: '1Ti', 'ephemeral-storage': '1Ti', pods: '1000' };
const STRATEGIC = { contentType: 'application/strategic-merge-patch+json' };

/** Shared by all kubelets. A mass eviction would otherwise fill the connections that taints and probes need too. */
const inTurn = pLimit(16);

export function simulatedStatus(ready: boolean, kubeletVersion: string): object {
  const time = new Date();
  const condition = (type: string, holds: boolean, reason: string) => {
    return { type, status: holds ? 'True' : 'False', reason, lastHeartbeatTime: time, lastTransitionTime: time };
  };
  const pressures = ['MemoryPressure', 'DiskPressure', 'PIDPressure'].map((type) =>
    condition(type, false, 'Simulated'),
  );
  const nodeInfo = { kubeletVersion: `v${kubeletVersion}`, operatingSystem: 'linux', architecture: 'amd64' };
  const conditions = [condition('Ready', ready, ready ? 'KubeletReady' : 'KubeletNotReady'), ...pressures];
  return { capacity: CAPACITY, allocatable: CAPACITY, conditions, nodeInfo };
}

/** All of a kubelet that the control plane can see: a heartbeat, pods that run, and deletions that finish. */
export class SimulatedKubelet {
  #health: NodeHealth = 'healthy';
  #timer?: NodeJS.Timeout;
  /** Pods that changed while it was silent. */
  readonly #backlog = new Map<string, Pod>();
  /** The step that was last begun for each pod, so that none is sent twice. */
  readonly #begun = new Map<string, 'start' | 'finish'>();

  constructor(
    private readonly api: Api,
    readonly node: string,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** By Lease: nodes that patch their status instead starve a small control plane. */
  async startHeartbeat(nodeUid: string, everyMs: number): Promise<void> {
    const renewal = () => ({ renewTime: new Date().toISOString().replace('Z', '000Z') });
    const ownerReferences = [{ apiVersion: 'v1', kind: 'Node', name: this.node, uid: nodeUid }];
    const lease = {
      metadata: { name: this.node, ownerReferences },
      spec: { holderIdentity: this.node, leaseDurationSeconds: 40, ...renewal() },
    };
    await this.api.create(NODE_LEASES, lease);
    this.#timer = setInterval(() => {
      // A missed beat needs no handling: the next follows, and a node that fails is seen in the history.
      if (this.#health !== 'silent')
        this.api.patch(`${NODE_LEASES}/${this.node}`, { spec: renewal() }, { patienceMs: 0 }).catch(() => undefined);
    }, everyMs).unref();
  }

  stop(): void {
    this.#health = 'silent';
    clearInterval(this.#timer);
  }

  async setHealth(health: NodeHealth): Promise<void> {
    this.#health = health;
    if (health === 'silent') return;
    await this.api.patch(`${nodePath(this.node)}/status`, {
      status: simulatedStatus(health === 'healthy', this.api.version),
    });
    for (const pod of this.#backlog.values()) this.sawPod(pod, false);
  }

  sawPod(pod: Pod, gone: boolean): void {
    const { uid, deletionTimestamp, deletionGracePeriodSeconds } = pod.metadata;
    if (gone || this.#health === 'healthy') this.#backlog.delete(uid);
    if (gone) return void this.#begun.delete(uid);
    if (this.#health !== 'healthy') return void this.#backlog.set(uid, pod);

    const step = deletionTimestamp ? 'finish' : 'start';
    // With no grace left, only a finalizer holds the object, and that is not the kubelet's to lift.
    const needed = deletionTimestamp ? !!deletionGracePeriodSeconds : pod.status?.phase === 'Pending';
    if (!needed || this.#begun.get(uid) === step) return;
    this.#begun.set(uid, step);
    // 422 is the answer to a patch that names the UID of a pod that has since been replaced.
    inTurn(() => (step === 'start' ? this.#start(pod) : this.#finish(pod)))
      .catch(ignoring(404, 409, 422))
      .catch(this.onError);
  }

  #setStatus({ metadata: { namespace, name, uid } }: Pod, status: object): Promise<unknown> {
    return this.api.patch(`${podsPath(namespace, name)}/status`, { metadata: { uid }, status }, STRATEGIC);
  }

  async #start(pod: Pod): Promise<void> {
    const startedAt = new Date();
    await this.#setStatus(pod, {
      phase: 'Running',
      startTime: startedAt,
      conditions: ['Initialized', 'ContainersReady', 'Ready'].map((type) => ({
        type,
        status: 'True',
        lastTransitionTime: startedAt,
      })),
      containerStatuses: pod.spec?.containers.map(({ name, image }) => {
        return { name, image, imageID: '', ready: true, restartCount: 0, state: { running: { startedAt } } };
      }),
    });
  }

  async #finish(pod: Pod): Promise<void> {
    const { namespace, name, uid, ownerReferences } = pod.metadata;
    // The Job controller lets go of a pod only once it has ended.
    if (ownerReferences?.some(({ kind }) => kind === 'Job')) await this.#setStatus(pod, { phase: 'Failed' });
    await this.api.delete(podsPath(namespace, name), { gracePeriodSeconds: 0, preconditions: { uid } });
  }
}
