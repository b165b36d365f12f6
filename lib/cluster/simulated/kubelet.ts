import pLimit from 'p-limit';
import { ignoring } from '../../kube/client/api-error.js';
import type { Api } from '../../kube/client/api.js';
import { FINISHES_ANNOTATION } from '../../kube/marks.js';
import { NODE_LEASES, nodePath, type Pod, podsPath } from '../../kube/objects.js';
import type { NodeHealth } from '../../model/history/entry.js';
import type { Pressure } from '../../model/kubernetes/pressure.js';
import { now } from '../../support/clock.js';
import type { NodeResources } from './node-resources.js';
import { type Pace, type Start, startAtOnce } from './pace.js';
import {
  crashingStatus,
  exitedStatus,
  type Failure,
  failedStatus,
  hasEnded,
  hasExited,
  runningStatus,
  runsOf,
  statusOfDeleted,
} from './pod-status.js';

const STRATEGIC = { contentType: 'application/strategic-merge-patch+json' };

/** Shared by all kubelets. A mass eviction would otherwise fill the connections that taints and probes need too. */
const inTurn = pLimit(16);

/** A controller replaces a refused pod at once. Without a pause, that loop would flood the control plane. */
const REFUSAL_MS = 500;

/** The longest delay that a timer takes. */
const LONGEST_MS = 2 ** 31 - 1;

/** The part of a kubelet that mounts volumes. */
export interface VolumeManager {
  /** The pod does not start until this is true. It is asked again at each change of the pod, and at each `sync`. */
  mount: (pod: Pod) => boolean;
  /** A pod that `mount` was asked about has stopped, or is gone. A failed kubelet says so only when it recovers. */
  unmount: (pod: Pod) => void;
}

/** What a kubelet knows of one pod. */
interface Worker {
  /** As it was last seen. */
  pod: Pod;
  isGone?: boolean;
  isAdmitted?: boolean;
  usesVolumes?: boolean;
  failure?: Failure;
  /** Of the `run`th run of its containers. */
  start?: { run: number; times: Start };
  timer?: NodeJS.Timeout;
  /** Its last DELETE has been sent, so that it is not sent twice. */
  isRemoved?: boolean;
}

/** All of a kubelet that the control plane can see: a heartbeat, pods that run, and deletions that finish. */
export class SimulatedKubelet {
  /** Without it, every pod starts and stops at once. */
  pace?: Pace;
  volumes?: VolumeManager;
  #health: NodeHealth = 'healthy';
  #timer?: NodeJS.Timeout;
  /** By the pod's UID. */
  readonly #workers = new Map<string, Worker>();

  constructor(
    private readonly api: Api,
    readonly node: string,
    readonly resources: NodeResources,
    private readonly onError: (error: unknown) => void,
  ) {}

  get health(): NodeHealth {
    return this.#health;
  }

  /** The pods that it has admitted, and that have not ended. */
  get pods(): Pod[] {
    return [...this.#workers.values()]
      .filter(({ pod, isAdmitted, isGone, failure }) => isAdmitted && !isGone && !failure && !hasEnded(pod))
      .map(({ pod }) => pod);
  }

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
    for (const { timer } of this.#workers.values()) clearTimeout(timer);
  }

  async setHealth(health: NodeHealth): Promise<void> {
    this.#health = health;
    if (health === 'silent') return;
    await this.patchNodeStatus(this.resources.status(health === 'healthy'));
    this.sync();
  }

  /** A merge patch. The fields that it does not name stay as they are. */
  async patchNodeStatus(status: object): Promise<void> {
    await this.api.patch(`${nodePath(this.node)}/status`, { status });
  }

  /** Reports these pressures, and no others. */
  async setPressures(pressures: readonly Pressure[]): Promise<void> {
    this.resources.pressures.clear();
    for (const pressure of pressures) this.resources.pressures.add(pressure);
    if (this.#health !== 'silent') await this.patchNodeStatus(this.resources.status(this.#health === 'healthy'));
  }

  /** Ends at once the pods that this pressure evicts, and answers with their UIDs. They stay, in the phase Failed. */
  evictFor(pressure: Pressure): string[] {
    return this.pods.flatMap((pod) => {
      const [worker, failure] = [this.#workers.get(pod.metadata.uid), this.resources.evictionOf(pod, pressure)];
      if (!worker || !failure || pod.metadata.deletionTimestamp) return [];
      worker.failure = failure;
      this.sync(pod.metadata.uid);
      return pod.metadata.uid;
    });
  }

  sawPod(pod: Pod, isGone: boolean): void {
    const { uid } = pod.metadata;
    this.#workers.set(uid, Object.assign(this.#workers.get(uid) ?? {}, { pod, isGone }));
    this.sync(uid);
  }

  /** Looks at one pod again, or at all. A failed kubelet does nothing until it recovers. */
  sync(uid?: string): void {
    if (this.#health !== 'healthy') return;
    for (const worker of uid === undefined ? this.#workers.values() : [this.#workers.get(uid)]) {
      if (!worker) continue;
      clearTimeout(worker.timer);
      const { pod } = worker;
      if (worker.isGone) {
        this.#unmount(worker);
        this.#workers.delete(pod.metadata.uid);
      } else if (hasEnded(pod)) this.#remove(worker);
      else if (worker.failure) this.#report(pod, failedStatus(pod, worker.failure, this.api.version));
      else if (pod.metadata.deletionTimestamp) this.#terminate(worker);
      else this.#run(worker);
    }
  }

  #run(worker: Worker): void {
    const { pod } = worker;
    const isPending = pod.status?.phase === 'Pending';
    if (!worker.isAdmitted) {
      worker.failure = isPending ? this.resources.refusalOf(pod, () => this.pods) : undefined;
      if (worker.failure) return void this.#waitsUntil(now() + REFUSAL_MS, worker);
      worker.isAdmitted = true;
    }
    if (!worker.start && this.volumes) {
      worker.usesVolumes = true;
      if (!this.volumes.mount(pod)) return;
    }
    if (pod.metadata.annotations?.[FINISHES_ANNOTATION]) {
      this.#report(pod, exitedStatus(pod, 0, true));
      return;
    }
    const crashes = this.pace?.crashes(pod) === true;
    if (crashes && !isPending) {
      this.#report(pod, crashingStatus(pod));
      return;
    }

    const run = runsOf(pod);
    if (worker.start?.run !== run)
      worker.start = { run, times: ((isPending || hasExited(pod)) && this.pace?.start(pod)) || startAtOnce(pod) };
    const { runningAt, readyAt } = worker.start.times();
    if (isPending && this.#waitsUntil(runningAt, worker)) return;
    if (crashes) {
      this.#report(pod, crashingStatus(pod));
      return;
    }
    const isReady = !this.#waitsUntil(readyAt, worker);
    // A stall that is measured later must not take that back.
    if (isReady) worker.start.times = startAtOnce(pod);
    this.#report(pod, runningStatus(pod, isReady));
  }

  /** A pod keeps its status while its preStop hook runs. Only a container that is running has that hook run. */
  #terminate(worker: Worker): void {
    const { pod } = worker;
    const isRunning = pod.status?.containerStatuses?.some(({ state }) => state?.running) === true;
    if (isRunning && this.pace && this.#waitsUntil(this.pace.stop(pod), worker)) return;
    const status = statusOfDeleted(pod, this.api.version);
    if (status) this.#report(pod, status);
    else this.#remove(worker);
  }

  #remove(worker: Worker): void {
    this.#unmount(worker);
    const { namespace, name, uid, deletionGracePeriodSeconds } = worker.pod.metadata;
    // With no grace left, only a finalizer holds the object, and that is not the kubelet's to lift.
    if (!deletionGracePeriodSeconds || worker.isRemoved) return;
    worker.isRemoved = true;
    this.#send(() => this.api.delete(podsPath(namespace, name), { gracePeriodSeconds: 0, preconditions: { uid } }));
  }

  #unmount(worker: Worker): void {
    if (worker.usesVolumes) this.volumes?.unmount(worker.pod);
    worker.usesVolumes = false;
  }

  /** Whether that time is yet to come. If so, the pod is looked at again then. */
  #waitsUntil(at: number, worker: Worker): boolean {
    const leftMs = at - now();
    if (leftMs <= 0) return false;
    worker.timer = setTimeout(() => this.sync(worker.pod.metadata.uid), Math.min(leftMs, LONGEST_MS)).unref();
    return true;
  }

  #report(pod: Pod, status?: object): void {
    if (status) this.#send(() => patchPodStatus(this.api, pod, status));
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
