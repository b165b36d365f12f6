import pLimit from 'p-limit';
import { ignoring } from '../../kube/client/api-error.js';
import type { Api } from '../../kube/client/api.js';
import { NODE_LEASES, nodePath, type Pod, podsPath } from '../../kube/objects.js';
import type { NodeHealth } from '../../model/history/entry.js';
import { statusToReport } from './pod-status.js';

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
  /** The pods whose last DELETE has been sent, so that none is sent twice. */
  readonly #removing = new Set<string>();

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
    const { uid, deletionGracePeriodSeconds } = pod.metadata;
    if (gone || this.#health === 'healthy') this.#backlog.delete(uid);
    if (gone) return void this.#removing.delete(uid);
    if (this.#health !== 'healthy') return void this.#backlog.set(uid, pod);

    const status = statusToReport(pod, this.api.version);
    if (status) {
      this.#send(() => patchPodStatus(this.api, pod, status));
      return;
    }
    // With no grace left, only a finalizer holds the object, and that is not the kubelet's to lift.
    if (!deletionGracePeriodSeconds || this.#removing.has(uid)) return;
    this.#removing.add(uid);
    const path = podsPath(pod.metadata.namespace, pod.metadata.name);
    this.#send(() => this.api.delete(path, { gracePeriodSeconds: 0, preconditions: { uid } }));
  }

  /** A pod that has changed, gone or been replaced in the meantime is shown to it again by the watch. */
  #send(write: () => Promise<unknown>): void {
    inTurn(write)
      .catch(ignoring(404, 409, 422))
      .catch(this.onError);
  }
}

/** It names the version that it is based on, so that it never takes back a later change, such as the pod's end. */
export function patchPodStatus(api: Api, { metadata }: Pod, status: object, signal?: AbortSignal): Promise<Pod> {
  const { namespace, name, uid, resourceVersion } = metadata;
  const patch = { metadata: { uid, resourceVersion }, status };
  return api.patch(`${podsPath(namespace, name)}/status`, patch, { ...STRATEGIC, signal });
}
