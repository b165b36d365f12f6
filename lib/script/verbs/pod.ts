import { ignoring } from '../../kube/client/api-error.js';
import { retryOnConflict } from '../../kube/client/api.js';
import { now } from '../../support/clock.js';
import { type Pod, podsPath } from '../../kube/objects.js';
import type { KubeObject } from '../../input/objects.js';
import { podSpecOf } from '../../input/pod-spec.js';
import { InputError } from '../../support/input-error.js';
import { labelOf, type PodLife, tolerationsOf, wasEvictedByKubelet } from '../../model/history/lives.js';
import { evictionExpectedBy } from '../../model/waits.js';
import { ORPHANS_GO_MS } from '../../model/kubernetes/pod-collector.js';
import { type Toleration, withEdits } from '../../model/kubernetes/toleration.js';
import type { TestNode } from './node.js';
import type { Destination } from '../../install/confinement.js';
import { type DrainOptions, evictPods } from './drain/evict-pods.js';
import { crashPods } from './crash-loop.js';
import { type FinishOptions, finishPod } from './finish.js';
import { readTolerations, type TolerationSpec } from '../../install/idle-pod.js';
import { refuseUnknown } from '../../input/unknown-options.js';
import { trackMethods } from '../runtime/pending-verbs.js';
import type { Moment, ScenarioRuntime } from '../runtime/runtime.js';
import { onceNamespaceIsReady } from '../../install/admission.js';

const START_MS = 90_000;
export const VANISH_MS = 60_000;

interface Origin {
  manifest: KubeObject;
  placement: Destination;
}

/** How each bare pod of a scenario was made. */
const origins = new WeakMap<PodLife, Origin>();

export interface RecreateOptions {
  /** Another of the scenario's nodes. */
  on?: TestNode;
  /** In place of those that it had. */
  tolerates?: TolerationSpec[];
  /** False not to wait until it runs. */
  wait?: boolean;
}

/** One pod, by UID. Another pod that takes its name is another `TestPod`. */
export class TestPod {
  static {
    trackMethods('pod', this);
  }

  /** Its name, which a later pod may have too. */
  readonly name: string;
  /** Its namespace in the cluster. */
  readonly namespace: string;
  /** Its UID. */
  readonly uid: string;

  /** @internal */
  constructor(
    /** @internal */ readonly runtime: ScenarioRuntime,
    /** @internal */ readonly life: PodLife,
  ) {
    [this.name, this.namespace, this.uid] = [life.name, life.namespace, life.uid];
  }

  /** @internal */
  static async create(
    runtime: ScenarioRuntime,
    manifest: KubeObject,
    placement: Destination,
    wait: boolean,
  ): Promise<TestPod> {
    const { api, confinement } = runtime;
    const namespace = confinement.namespaceFor(manifest.metadata?.namespace);
    const { claim, nodes, bind } = placement;
    if (claim && !nodes.some(({ name }) => name === claim.node))
      throw new InputError(`A pod runs on the node of its devices, which is ${claim.node}. Leave out "on".`);
    const pod = manifest.metadata?.name ?? `${manifest.metadata?.generateName ?? 'pod-'}${runtime.nextNumber()}`;
    const body = confinement.confine({ ...manifest, metadata: { ...manifest.metadata, name: pod } }, placement);
    if (!bind) await runtime.untilSchedulerKnows();
    const began = now();
    const send = () =>
      runtime.act({ verb: 'create', pod, ...runtime.unlessOwn(namespace) }, () =>
        api.create<Pod>(podsPath(namespace), body, runtime.writing),
      );
    const { uid } = (await onceNamespaceIsReady(send, runtime.signal)).result.metadata;
    if (bind) await claim?.reserveFor({ name: pod, uid });
    await runtime.untilSeen('pods', () => runtime.timeline.pods.has(uid), began);
    const created = new TestPod(runtime, runtime.timeline.pods.get(uid) as PodLife);
    origins.set(created.life, {
      manifest: { ...manifest, metadata: { ...manifest.metadata, name: pod } },
      placement,
    });
    if (wait) await created.untilRunning();
    return created;
  }

  /** The name of its node, once it has one. */
  get node(): string | undefined {
    this.runtime.reach.located([this.life]);
    return this.life.node?.name;
  }

  /** Which of these nodes it is on. */
  on(nodes: readonly TestNode[]): TestNode {
    const node = nodes.find(({ name }) => name === this.node);
    if (!node) throw new Error(`Pod ${this.name} is on none of these nodes.`);
    return node;
  }

  /** The phase in its status, such as `Running`. */
  get phase(): string {
    return this.life.phase;
  }

  /** When it got its node. A taint that was there first counts from this. */
  get bound(): Moment {
    if (!this.life.bound) throw new Error(`Pod ${this.name} has no node yet.`);
    return this.life.bound;
  }

  /** With what admission added. */
  get tolerations(): Toleration[] {
    return structuredClone(tolerationsOf(this.life));
  }

  /** The reason of its DisruptionTarget condition. */
  get disruption(): string | undefined {
    return this.life.disruption;
  }

  /** Whether it is being deleted, or has been. */
  get deleted(): boolean {
    return this.life.deletedAt !== undefined;
  }

  /** Whether its object has vanished. */
  get gone(): boolean {
    return this.life.goneAt !== undefined;
  }

  /** Resolves once it runs, or has been evicted before it could. */
  async untilRunning(): Promise<void> {
    const { runtime, life } = this;
    // A kubelet turns away a pod that does not tolerate its node's taints, and the eviction follows.
    const trouble = () =>
      life.phase === 'Failed' && this.#dueBy() !== Infinity ? undefined : runtime.recording.troubles.get(this.uid);
    const decided = () =>
      life.runningAt !== undefined || this.deleted || life.phase === 'Failed' || trouble() !== undefined;
    const started = await runtime.until(decided, runtime.allowForPods(START_MS));
    const hasRun = life.runningAt !== undefined && life.phase === 'Running' && life.node?.simulated;
    const cause =
      this.deleted || hasRun
        ? undefined
        : (trouble() ?? (started ? undefined : `it was still ${life.phase} after ${START_MS / 1000} s`));
    const advice = /Image/.test(cause ?? '') ? ' Name an image that the nodes can get with --image.' : '';
    if (cause) throw new InputError(`Pod ${this.name} never started: ${cause}.${advice}`);
  }

  /** Resolves once it is seen being deleted. It asserts nothing: the judge decides if the time was right. */
  async untilEvicted(): Promise<void> {
    const { runtime } = this;
    runtime.ending.waited();
    const soon = runtime.allow(runtime.budgetMs + (this.life.node?.gone ? ORPHANS_GO_MS : 0));
    if (
      await runtime.until(
        () => this.deleted || wasEvictedByKubelet(this.life),
        () => (this.#dueBy() === Infinity ? soon() : this.#dueBy()),
      )
    )
      return;
    throw new Error(`Pod ${labelOf(this.life)} was not evicted, so the script cannot go on.`);
  }

  /** Resolves once its object has vanished, so that its name is free. */
  async untilGone(): Promise<void> {
    await this.untilEvicted();
    if (await this.runtime.untilGone([this.life], this.runtime.allowForPods(VANISH_MS))) return;
    throw new Error(
      `Pod ${labelOf(this.life)} is still there ${VANISH_MS / 1000} s after its deletion. A finalizer or a failed node can hold it.`,
    );
  }

  /** Deletes it, with its own grace period unless given one. That is never taken for an eviction. */
  async delete(options: { gracePeriodSeconds?: number } = {}): Promise<Moment> {
    refuseUnknown('delete()', options, ['gracePeriodSeconds']);
    const { runtime, name, uid } = this;
    if (this.life.owner) await runtime.untilSchedulerKnows();
    const began = now();
    const body = { gracePeriodSeconds: options.gracePeriodSeconds, preconditions: { uid } };
    const { moment } = await runtime.act({ verb: 'delete', pod: name, uid }, () =>
      runtime.api.delete(this.#path, body, runtime.writing),
    );
    await runtime.untilSeen('pods', () => this.deleted, began);
    return moment;
  }

  /** Asks the Eviction API for it, again while a disruption budget refuses, and waits until it is gone. */
  evict(options: DrainOptions = {}): Promise<Moment> {
    return evictPods(this.runtime, [this.life], options);
  }

  /** Its containers exit. The scenario is skipped on real nodes. */
  finish(options: FinishOptions = {}): Promise<Moment> {
    return finishPod(this.runtime, this.life, options);
  }

  /** Its containers crash from now on, and it stays unready. The scenario is skipped on real nodes. */
  crashLoop(): Promise<Moment> {
    return crashPods(this.runtime, [this.life], false);
  }

  /** Creates a new pod of the same name, first removing this one at once if it is still there. */
  async recreate(options: RecreateOptions = {}): Promise<TestPod> {
    refuseUnknown('recreate()', options, ['on', 'tolerates', 'wait']);
    const [{ runtime }, origin] = [this, origins.get(this.life)];
    if (!origin)
      throw new InputError(`Pod ${this.name} belongs to a workload, which recreates it by itself once it is deleted.`);
    // It may go by itself at any moment.
    if (!this.gone) await this.delete({ gracePeriodSeconds: 0 }).catch(ignoring(404));
    if (origin.manifest.metadata?.finalizers) {
      await runtime.write(() => runtime.api.patch(this.#path, { metadata: { finalizers: null } }).catch(ignoring(404)));
    }
    await this.untilGone();
    const manifest = structuredClone(origin.manifest);
    if (options.tolerates)
      Object.assign(podSpecOf(manifest) ?? {}, { tolerations: readTolerations(options.tolerates) });
    const placement = options.on ? { ...origin.placement, nodes: [options.on] } : origin.placement;
    return TestPod.create(runtime, manifest, placement, options.wait ?? (placement.bind && !placement.inert));
  }

  /**
   * Edits the live pod: a toleration that it has gets the new seconds, and any other is added. Kubernetes lets no
   * pod lose one. A pod that is already being deleted is left alone.
   */
  async tolerate(...specs: (TolerationSpec | TolerationSpec[])[]): Promise<Moment> {
    const { runtime, name, uid, life } = this;
    const { api } = runtime;
    const wanted = readTolerations(specs.flat()).map((toleration) => runtime.timeScale.toleration(toleration));
    const [began, edits] = [now(), life.tolerations.length];
    const moment = await retryOnConflict(async () => {
      const pod = await api.get<Pod>(this.#path, { signal: runtime.signal });
      const present = pod.spec?.tolerations ?? [];
      const tolerations = withEdits(present, wanted);
      if (
        pod.metadata.uid !== uid ||
        pod.metadata.deletionTimestamp ||
        tolerations.every((toleration, index) => toleration === present[index])
      )
        return undefined;
      const patch = { metadata: { resourceVersion: pod.metadata.resourceVersion }, spec: { tolerations } };
      return (
        await runtime.act({ verb: 'tolerate', pod: name, uid }, () => api.patch(this.#path, patch, runtime.writing))
      ).moment;
    }).catch(ignoring(404));
    if (moment) await runtime.untilSeen('pods', () => life.tolerations.length > edits || this.deleted, began);
    return moment ?? { from: runtime.recording.timeOf(began), to: runtime.now() };
  }

  /** Changes an annotation, and nothing else. A pod that has gone is left alone. */
  async touch(): Promise<void> {
    if (!this.gone) await this.runtime.touch(`Pod/${this.name}`, this.#path).catch(ignoring(404));
  }

  get #path(): string {
    return podsPath(this.life.namespace, this.name);
  }

  #dueBy(): number {
    return evictionExpectedBy(this.life, this.runtime.timeline);
  }
}
