import { ignoring } from '../../kube/client/api-error.js';
import type { Node, Pod } from '../../kube/objects.js';
import { claimNamesOf } from '../../kube/placement.js';
import type { SimulatedKubelet, VolumeManager } from './kubelet.js';

/** The attach/detach controller waits this long for a failed node to unmount a volume that no pod uses. It has no flag. */
export const FORCE_DETACH_MS = 6 * 60_000;

/** What a node's mounts ask of the cluster's storage. A claim is given as `namespace/name`. */
export interface Storage {
  /** Nothing until the claim has a volume that this node may use. Then `attachAs` is its name in a node's status, if it needs attaching. */
  volumeFor: (claim: string, node: string) => { attachAs?: string } | undefined;
  /** The six minutes, if the scenario shortens them. */
  shortenedWaitMs: () => number | undefined;
  /** Those are over. */
  detach: (claim: string, node: string, waitedMs: number) => Promise<void>;
  onError: (error: unknown) => void;
}

function claimsOf(pod: Pod): string[] {
  return claimNamesOf(pod).map((name) => `${pod.metadata.namespace}/${name}`);
}

/** A simulated kubelet's volumes. As a real one does, it reports a volume in use, and then waits until it is attached. */
export class VolumeMounts implements VolumeManager {
  /** By claim: the UIDs of the pods that it mounts it for. A pod that is gone stays until the kubelet works again. */
  readonly #users = new Map<string, Set<string>>();
  readonly #gone = new Set<string>();
  readonly #waiting = new Set<string>();
  /** The node's `volumesInUse` by claim: as it should be, and as it was last written. */
  readonly #inUse = new Map<string, string>();
  #reported = new Map<string, string>();
  #attached = new Set<string>();
  readonly #timers = new Map<string, NodeJS.Timeout>();
  #writing = Promise.resolve();

  constructor(
    private readonly kubelet: Pick<SimulatedKubelet, 'node' | 'sync' | 'patchNodeStatus'>,
    private readonly storage: Storage,
  ) {}

  mount(pod: Pod): boolean {
    const { uid } = pod.metadata;
    const mounted = claimsOf(pod).map((claim) => {
      this.#users.set(claim, (this.#users.get(claim) ?? new Set<string>()).add(uid));
      const volume = this.storage.volumeFor(claim, this.kubelet.node);
      if (!volume?.attachAs) return volume !== undefined;
      if (!this.#inUse.has(claim)) {
        this.#inUse.set(claim, volume.attachAs);
        this.#report();
      }
      return this.#reported.has(claim) && this.#attached.has(volume.attachAs);
    });
    const isReady = mounted.every(Boolean);
    this.#waiting[isReady ? 'delete' : 'add'](uid);
    return isReady;
  }

  unmount(pod: Pod): void {
    const { uid } = pod.metadata;
    this.#waiting.delete(uid);
    this.#gone.delete(uid);
    for (const claim of claimsOf(pod)) {
      const users = this.#users.get(claim);
      if (!users?.delete(uid) || users.size > 0) continue;
      this.#users.delete(claim);
      if (this.#inUse.delete(claim)) this.#report();
    }
  }

  /** For when this claim or its volume has changed. */
  sawClaim(claim: string): void {
    for (const uid of this.#users.get(claim) ?? []) if (this.#waiting.has(uid)) this.kubelet.sync(uid);
  }

  sawNode({ status }: Node): void {
    this.#attached = new Set(status?.volumesAttached?.map(({ name }) => name));
    this.#retry();
  }

  /** The controller's six minutes begin when a volume's last pod is gone. A pod that is Terminating still holds it. */
  sawPodGo(pod: Pod): void {
    const claims = claimsOf(pod).filter((claim) => this.#reported.has(claim));
    const waitMs = claims.length > 0 ? this.storage.shortenedWaitMs() : undefined;
    if (waitMs === undefined) return;
    if (claims.some((claim) => this.#users.get(claim)?.has(pod.metadata.uid))) this.#gone.add(pod.metadata.uid);
    for (const claim of claims) {
      clearTimeout(this.#timers.get(claim));
      this.#timers.set(claim, setTimeout(() => this.#giveUp(claim, waitMs), waitMs).unref());
    }
  }

  #giveUp(claim: string, waitedMs: number): void {
    this.#timers.delete(claim);
    if (!this.#reported.has(claim) || [...(this.#users.get(claim) ?? [])].some((uid) => !this.#gone.has(uid))) return;
    this.#inUse.delete(claim);
    this.#report();
    this.storage.detach(claim, this.kubelet.node, waitedMs).catch(this.storage.onError);
  }

  #retry(): void {
    for (const uid of [...this.#waiting]) this.kubelet.sync(uid);
  }

  /** One write at a time, each with the latest list. */
  #report(): void {
    const write = async () => {
      const [inUse, last] = [new Map(this.#inUse), this.#reported];
      if (inUse.size === last.size && [...inUse].every(([claim, name]) => last.get(claim) === name)) return;
      await this.kubelet.patchNodeStatus({ volumesInUse: [...new Set(inUse.values())] });
      this.#reported = inUse;
      this.#retry();
    };
    this.#writing = this.#writing.then(write).catch(ignoring(404)).catch(this.storage.onError);
  }
}
