import { collectionOf } from '../kube/discovery.js';
import { noteFinalized } from '../kube/namespaces.js';
import type { KubeObject } from '../manifest/objects.js';
import { podSpecOf, podSpecPathOf } from '../manifest/pod-spec.js';
import { InputError } from '../model/input-error.js';
import type { PodLife } from '../model/lives.js';
import { blockingTaints } from '../model/toleration.js';
import type { TestNode } from './node.js';
import { confine, readTolerations, type TolerationSpec, withHouseTolerations } from './pod-spec.js';
import { TestPod } from './pod.js';
import type { Moment, Stage } from './stage.js';

const START_MS = 90_000;

/** The kinds that own their pods through another object, which they name after themselves. */
const THROUGH: Record<string, string> = {
  Deployment: 'ReplicaSet',
  CronJob: 'Job',
  DeploymentConfig: 'ReplicationController',
};

/** Any object but a bare pod that the scenario created: a Deployment, a DaemonSet, a disruption budget. */
export class Workload {
  readonly kind: string;
  readonly name: string;

  /** @internal */
  constructor(
    /** @internal */ readonly stage: Stage,
    /** @internal */ private readonly created: KubeObject,
    /** @internal */ private readonly path: string,
  ) {
    [this.kind, this.name] = [created.kind, created.metadata?.name ?? ''];
  }

  /** @internal */
  static async create(
    stage: Stage,
    manifest: KubeObject,
    nodes: readonly TestNode[],
    wait: boolean,
  ): Promise<Workload> {
    const {
      cluster: { api },
      namespace,
    } = stage.setting;
    const name = manifest.metadata?.name ?? `${manifest.metadata?.generateName ?? 'object-'}${stage.nextId()}`;
    const body = confine({ ...manifest, metadata: { ...manifest.metadata, name } }, { nodes, bind: false }, stage);
    const collection = await collectionOf(api, manifest.apiVersion, manifest.kind, namespace);
    const path = `${collection}/${encodeURIComponent(name)}`;
    stage.hasObjects = true;
    if (body.metadata?.finalizers)
      await stage.write(() => noteFinalized(api, namespace, (stage.finalized.push(path), stage.finalized)));
    const { result } = await stage.act({ verb: 'apply', object: `${manifest.kind}/${name}` }, () =>
      api.create<KubeObject>(collection, body, stage.writing),
    );
    const workload = new Workload(stage, result, path);
    if (wait) await workload.#untilStarted(nodes);
    return workload;
  }

  /** Its pods now, leaving out those that are being deleted. */
  get pods(): TestPod[] {
    return this.lives.filter(({ deletedAt }) => deletedAt === undefined).map((life) => new TestPod(this.stage, life));
  }

  /** @internal Every pod that it has had. */
  get lives(): PodLife[] {
    return [...this.stage.timeline.pods.values()].filter(({ owner }) => this.#owns(owner));
  }

  /** Its one pod, or its pod on a node. */
  podOn(node?: TestNode): TestPod {
    const pods = this.pods.filter((pod) => !node || pod.node === node.name);
    if (pods.length !== 1)
      throw new Error(`${this.kind} ${this.name} has ${pods.length} pods${node ? ` on ${node.name}` : ''}, not one.`);
    return pods[0] as TestPod;
  }

  /** The object as the server has it now. */
  read<T = KubeObject>(): Promise<T> {
    return this.stage.setting.cluster.api.get(this.path, { signal: this.stage.signal });
  }

  /** Replaces the tolerations in its template, which starts a rollout. */
  setTolerations(tolerates: TolerationSpec[]): Promise<Moment> {
    const path = podSpecPathOf(this.created);
    if (!path) throw new InputError(`A ${this.kind} has no pod template.`);
    const spec: object = { tolerations: withHouseTolerations(readTolerations(tolerates), this.stage) };
    return this.#patch(path.reduceRight((inner, field) => ({ [field]: inner }), spec));
  }

  /** Changes an annotation and nothing else, so that its controller looks at it again. */
  touch(): Promise<Moment> {
    return this.#patch({ metadata: { annotations: { 'evictest/touched': `${this.stage.nextId()}` } } });
  }

  /** Deletes its pods, so that the scheduler must place new ones. Resolves once there are as many again. */
  async recreatePods(): Promise<void> {
    const old = this.pods;
    await Promise.all(old.map((pod) => pod.delete()));
    // A DaemonSet makes no pod for a node that it does not tolerate, so there may be fewer for good.
    await this.stage.until(
      () => this.pods.length >= old.length,
      this.stage.allow(this.kind === 'DaemonSet' ? 3 * this.stage.budgetMs : START_MS),
    );
  }

  /** Deletes it with its pods. */
  async delete(): Promise<Moment> {
    const { stage } = this;
    const remove = () =>
      stage.setting.cluster.api.delete(this.path, { propagationPolicy: 'Background' }, stage.writing);
    return (await stage.act({ verb: 'remove', object: `${this.kind}/${this.name}` }, remove)).moment;
  }

  #owns(owner = ''): boolean {
    const through = `${THROUGH[this.kind] ?? ''}/${this.name}-`;
    return (
      owner === `${this.kind}/${this.name}` || (owner.startsWith(through) && !owner.slice(through.length).includes('-'))
    );
  }

  async #patch(patch: object): Promise<Moment> {
    const { stage } = this;
    return (
      await stage.act({ verb: 'update', object: `${this.kind}/${this.name}` }, () =>
        stage.setting.cluster.api.patch(this.path, patch, stage.writing),
      )
    ).moment;
  }

  /** Waits for as many pods to run as the taints allow. */
  async #untilStarted(nodes: readonly TestNode[]): Promise<void> {
    const { stage, created, kind } = this;
    const tolerations = podSpecOf(created)?.tolerations;
    const open = nodes.filter(
      ({ life }) =>
        blockingTaints(
          tolerations ?? [],
          life.standing.map(({ taint }) => taint),
        ).length === 0,
    );
    const { replicas, parallelism, suspend } = (created.spec ?? {}) as {
      replicas?: number;
      parallelism?: number;
      suspend?: boolean;
    };
    const wanted = !tolerations || suspend ? 0 : kind === 'DaemonSet' ? open.length : (replicas ?? parallelism ?? 0);
    const { troubles } = stage.setting.recording;
    const trouble = () => this.pods.map(({ uid }) => troubles.get(uid)).find(Boolean);
    const started = () =>
      this.lives.filter(({ runningAt, deletedAt }) => (runningAt ?? deletedAt) !== undefined).length;
    const enough = () => (open.length === 0 ? this.lives.length >= Math.min(wanted, 1) : started() >= wanted);
    await stage.until(() => enough() || trouble() !== undefined, stage.allow(START_MS));
    if (enough()) return;
    const cause = trouble() ?? stage.timeline.events.at(-1)?.message ?? `only ${started()} of ${wanted} pods ran`;
    throw new InputError(
      `${kind} ${this.name} never started: ${cause}.${/Image/.test(cause) ? ' Name an image that the nodes can get with --image.' : ''}`,
    );
  }
}
