import type { V1CSIDriver, V1VolumeAttachment } from '@kubernetes/client-node';
import { ignoring } from '../../kube/client/api-error.js';
import type { Api } from '../../kube/client/api.js';
import { NAMESPACES } from '../../kube/objects.js';
import type { Recorder } from '../../kube/recorder/recorder.js';
import type { Recording } from '../../kube/recorder/recording.js';
import { Watch } from '../../kube/recorder/watch.js';
import { matchesTerm } from '../../model/kubernetes/selector.js';
import { sleep } from '../../support/clock.js';
import { splitFlag } from '../flags/flag.js';
import type { SimulatedKubelet } from './kubelet.js';
import { isForManyNodes } from './volume-kinds.js';
import { FORCE_DETACH_MS, VolumeMounts } from './volume-mounts.js';
import {
  affinityFor,
  type Claim,
  isShared,
  madeVolumeName,
  provision,
  SELECTED_NODE,
  STAYS_IN,
  type Volume,
  VOLUMES,
} from './volume-provisioner.js';

const CLAIMS = '/api/v1/persistentvolumeclaims';
const ATTACHMENTS = '/apis/storage.k8s.io/v1/volumeattachments';
const DRIVERS = '/apis/storage.k8s.io/v1/csidrivers';

type Attachment = V1VolumeAttachment & { metadata: { name: string } };

/** On a node: the attach/detach controller ignores a node without it. */
export const ATTACHED_BY_CONTROLLER = { 'volumes.kubernetes.io/controller-managed-attach-detach': 'true' };

const keyOf = ({ namespace, name }: { namespace?: string; name?: string } = {}) => `${namespace ?? ''}/${name ?? ''}`;

/**
 * Stands for every storage driver, on a cluster that is the run's own. It makes volumes and attaches them when it is
 * asked to. Kubernetes' own binder, scheduler and attach/detach controller decide all the rest.
 */
export class SimulatedVolumes {
  /** By `namespace/name`. */
  readonly #claims = new Map<string, Claim>();
  /** Those that wait for a volume, each with its scenario's recording. */
  readonly #unbound = new Map<string, Recording | undefined>();
  /** By the claim's UID: whether a volume was made for it. */
  readonly #made = new Map<string, Promise<boolean>>();
  readonly #volumes = new Map<string, Volume>();
  /** By volume: the name of its attachment to each node. */
  readonly #attachments = new Map<string, Map<string, string>>();
  readonly #driversWithoutAttach = new Set<string>();
  /** The volumes whose node affinity is being set. */
  readonly #settling = new Set<string>();
  readonly #mounts = new Map<string, VolumeMounts>();
  /** By claim: the mounts that have asked for it. */
  readonly #askers = new Map<string, Set<VolumeMounts>>();
  #forcesDetach = true;

  constructor(
    private readonly api: Api,
    private readonly recorder: Recorder,
    private readonly run: string,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Resolves once no new claim can be missed. It serves until the recorder stops, and watches more from the first claim on. */
  async start(controllerManagerFlags: readonly string[] = []): Promise<void> {
    const flag = controllerManagerFlags
      .map(splitFlag)
      .findLast(({ name }) => name === 'disable-force-detach-on-timeout');
    this.#forcesDetach = !flag || flag.value === 'false';
    const { listeners } = this.recorder;
    listeners.nodes.add((node, gone) => gone || this.#mounts.get(node.metadata.name)?.sawNode(node));
    listeners.pods.add((pod, gone) => gone && this.#mounts.get(pod.spec?.nodeName ?? '')?.sawPodGo(pod));
    let isFollowing = false;
    await this.#follow<Claim>(CLAIMS, (claim, gone) => {
      if (!isFollowing) this.#followVolumes().catch(this.onError);
      isFollowing = true;
      this.#sawClaim(claim, gone);
    });
  }

  async #followVolumes(): Promise<void> {
    await Promise.all([
      this.#follow<V1CSIDriver>(DRIVERS, ({ metadata, spec }, gone) =>
        this.#driversWithoutAttach[!gone && spec.attachRequired === false ? 'add' : 'delete'](metadata?.name ?? ''),
      ).catch(ignoring(404)),
      this.#follow<Volume>(VOLUMES, (volume, gone) => this.#sawVolume(volume, gone)),
      this.#follow<Attachment>(ATTACHMENTS, (attachment, gone) => this.#sawAttachment(attachment, gone)),
    ]);
  }

  /** From now on the kubelet starts a pod only when it has its volumes. */
  serve(kubelet: SimulatedKubelet): void {
    const mounts: VolumeMounts = new VolumeMounts(kubelet, {
      volumeFor: (claim, node) => {
        this.#askers.set(claim, (this.#askers.get(claim) ?? new Set<VolumeMounts>()).add(mounts));
        return this.#volumeFor(claim, node);
      },
      shortenedWaitMs: () => {
        const ms = kubelet.pace?.scaled(FORCE_DETACH_MS) ?? FORCE_DETACH_MS;
        return this.#forcesDetach && ms < FORCE_DETACH_MS ? ms : undefined;
      },
      detach: (claim, node, waitedMs) => this.#detach(claim, node, waitedMs),
      onError: this.onError,
    });
    kubelet.volumes = mounts;
    this.#mounts.set(kubelet.node, mounts);
  }

  forget(node: string): void {
    this.#mounts.delete(node);
    // Its namespace takes seconds to go, in which such a claim could take the volume that the next scenario brings.
    for (const [key, recording] of this.#unbound) {
      const [namespace = '', name = ''] = key.split('/');
      if (!recording || recording === this.recorder.recordingOf(namespace)) continue;
      this.#unbound.delete(key);
      this.api.delete(`${NAMESPACES}/${namespace}/persistentvolumeclaims/${name}`).catch(this.onError);
    }
  }

  /** Shows each object that is there, and then each change. */
  // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- it says what the path serves
  async #follow<T extends { metadata?: { uid?: string } }>(
    path: string,
    onChange: (object: T, gone: boolean) => unknown,
  ): Promise<void> {
    const [signal, known] = [this.recorder.stopped, new Map<string | undefined, T>()];
    const saw = (object: T, gone: boolean) => {
      if (gone) known.delete(object.metadata?.uid);
      else known.set(object.metadata?.uid, object);
      onChange(object, gone);
    };
    const list = async () => {
      const { items, resourceVersion } = await this.api.list<T>(path, {}, { signal });
      const listed = new Set(items.map(({ metadata }) => metadata?.uid));
      for (const [uid, object] of known) if (!listed.has(uid)) saw(object, true);
      for (const object of items) saw(object, false);
      return resourceVersion;
    };
    const follower = { onChange: saw, onExpired: list, onResumed: () => undefined };
    new Watch<T>(this.api, path, await list(), follower).run(signal).catch(this.onError);
  }

  #sawClaim(claim: Claim, gone: boolean): void {
    const [key, { uid, deletionTimestamp }] = [keyOf(claim.metadata), claim.metadata];
    const isUnbound = !gone && !deletionTimestamp && !claim.spec?.volumeName;
    if (isUnbound) this.#unbound.set(key, this.recorder.recordingOf(claim.metadata.namespace));
    else this.#unbound.delete(key);
    if (gone) {
      this.#claims.delete(key);
      this.#askers.delete(key);
      this.#made
        .get(uid)
        ?.then((isMade) => (isMade ? this.api.delete(`${VOLUMES}/${madeVolumeName(claim)}`) : undefined))
        .catch(this.onError);
      this.#made.delete(uid);
      return;
    }
    this.#claims.set(key, claim);
    if (isUnbound) this.#provision(claim);
    this.#changed(key);
  }

  #provision(claim: Claim, node = claim.metadata.annotations?.[SELECTED_NODE]): void {
    const { uid, namespace } = claim.metadata;
    const make = async () => {
      const timeline = this.recorder.recordingOf(namespace)?.timeline;
      if (node && timeline && isShared(claim, timeline)) {
        // The scheduler keeps the pods of a claim together until it is bound, and a real disk takes seconds to make.
        await sleep(timeline.start.lagBudgetMs, this.recorder.stopped).catch(() => undefined);
        if (this.recorder.stopped.aborted) return false;
      }
      return provision(this.api, this.run, claim, [...(timeline?.nodes.values() ?? [])], node);
    };
    const made = (this.#made.get(uid) ?? Promise.resolve(false))
      .then((isMade) => isMade || make())
      .catch((error: unknown) => (this.onError(error), false));
    this.#made.set(uid, made);
  }

  #sawVolume(volume: Volume, gone: boolean): void {
    const { name } = volume.metadata;
    if (gone) {
      this.#volumes.delete(name);
      this.#settling.delete(name);
      return;
    }
    this.#volumes.set(name, volume);
    this.#changed(keyOf(volume.spec?.claimRef));
    // Another claim may have taken the user's volume that one of these was left to.
    if (name === `pvc-${volume.spec?.claimRef?.uid ?? ''}`) return;
    for (const claim of [...this.#unbound.keys()].flatMap((key) => this.#claims.get(key) ?? [])) this.#provision(claim);
  }

  #sawAttachment({ metadata: { name }, spec: { nodeName, source }, status }: Attachment, gone: boolean): void {
    const volume = source.persistentVolumeName ?? '';
    const nodes = this.#attachments.get(volume) ?? new Map<string, string>();
    if (gone) nodes.delete(nodeName);
    else nodes.set(nodeName, name);
    if (nodes.size > 0) this.#attachments.set(volume, nodes);
    else this.#attachments.delete(volume);
    this.#changed(keyOf(this.#volumes.get(volume)?.spec?.claimRef));
    if (gone || status?.attached) return;
    this.api
      .patch(`${ATTACHMENTS}/${name}/status`, { status: { attached: true } })
      .catch(ignoring(404))
      .catch(this.onError);
  }

  #boundTo(claim: string): Volume | undefined {
    const { spec, status } = this.#claims.get(claim) ?? {};
    return status?.phase === 'Bound' ? this.#volumes.get(spec?.volumeName ?? '') : undefined;
  }

  /** Records what has become of a claim's volume, and wakes the pods that wait for it. */
  #changed(claim: string): void {
    const [{ metadata } = {}, volume] = [this.#claims.get(claim), this.#boundTo(claim)];
    if (metadata && volume) this.#record(metadata, volume);
    for (const mounts of this.#askers.get(claim) ?? []) mounts.sawClaim(claim);
  }

  #record(metadata: Claim['metadata'], volume: Volume): void {
    const recording = this.recorder.recordingOf(metadata.namespace);
    // An earlier scenario's volume of this name may still be attached to that one's node.
    const nodes = [...(this.#attachments.get(volume.metadata.name)?.keys() ?? [])];
    const attachedTo = nodes.find((node) => recording?.timeline.nodes.has(node));
    const state = {
      namespace: metadata.namespace,
      claim: metadata.name,
      nodeAffinity: volume.spec?.nodeAffinity?.required?.nodeSelectorTerms,
      heldBy: isForManyNodes(volume.spec?.accessModes) ? undefined : attachedTo,
    };
    const last = recording?.timeline.volumes.of(metadata.namespace, metadata.name);
    if (
      !last ||
      JSON.stringify([last.nodeAffinity, last.heldBy]) !== JSON.stringify([state.nodeAffinity, state.heldBy])
    )
      recording?.record({ type: 'volume', ...state });
  }

  #volumeFor(claim: string, node: string): { attachAs?: string } | undefined {
    const [volume, labels] = [this.#boundTo(claim), this.recorder.nodes.get(node)?.labels ?? {}];
    if (!volume) {
      this.#selectNode(claim, node);
      return undefined;
    }
    const { metadata, spec } = volume;
    const [csi, nodeAffinity] = [spec?.csi, spec?.nodeAffinity];
    const nodeSelectorTerms = nodeAffinity ? undefined : affinityFor(metadata.annotations?.[STAYS_IN], labels);
    if (nodeSelectorTerms) {
      const patch = { spec: { nodeAffinity: { required: { nodeSelectorTerms } } } };
      if (!this.#settling.has(metadata.name))
        this.api.patch(`${VOLUMES}/${metadata.name}`, patch).catch(ignoring(404, 422)).catch(this.onError);
      this.#settling.add(metadata.name);
      return undefined;
    }
    if (nodeAffinity?.required?.nodeSelectorTerms.some((term) => matchesTerm(term, { name: node, labels })) === false)
      return undefined;
    const needsAttach = csi && !this.#driversWithoutAttach.has(csi.driver);
    return needsAttach ? { attachAs: `kubernetes.io/csi/${csi.driver}^${csi.volumeHandle}` } : {};
  }

  /** A pod that was created on its node has gone past the scheduler, which would have told its claim of that node. */
  #selectNode(key: string, node: string): void {
    const claim = this.#unbound.has(key) ? this.#claims.get(key) : undefined;
    if (claim) this.#provision(claim, node);
  }

  async #detach(claim: string, node: string, waitedMs: number): Promise<void> {
    const { metadata } = this.#claims.get(claim) ?? {};
    const attachment = this.#attachments.get(this.#boundTo(claim)?.metadata.name ?? '')?.get(node);
    if (!metadata || !attachment) return;
    const { namespace, name } = metadata;
    const recording = this.recorder.recordingOf(namespace);
    const wait = { from: (recording?.now() ?? 0) - waitedMs, realMs: FORCE_DETACH_MS };
    recording?.record({ type: 'volume-freed', namespace, claim: name, ...wait });
    // A node that was deleted has no status in which to give the volume up. The controller finds it detached.
    if (!this.recorder.nodes.has(node)) await this.api.delete(`${ATTACHMENTS}/${attachment}`);
  }
}
