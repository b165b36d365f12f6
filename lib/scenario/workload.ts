import type { WorkloadObject } from '../kube/recorder/workload-states.js';
import type { KubeObject } from '../manifest/objects.js';
import { podSpecPathOf } from '../manifest/pod-spec.js';
import { InputError } from '../support/input-error.js';
import { belongsTo, type PodLife } from '../model/history/lives.js';
import type { TestNode } from './node.js';
import { readTolerations, type TolerationSpec } from './pod-spec.js';
import { TestPod } from './pod.js';
import { trackMethods } from './pending-verbs.js';
import type { Moment, ScenarioRuntime } from './runtime.js';
import { START_MS } from './starting/until-started.js';

/** Any object but a bare pod that the scenario created: a Deployment, a DaemonSet, a disruption budget. */
export class Workload {
  static {
    trackMethods('workload', this);
  }

  readonly kind: string;
  readonly name: string;

  /** @internal */
  constructor(
    /** @internal */ readonly runtime: ScenarioRuntime,
    /** @internal */ readonly created: KubeObject,
    /** @internal */ private readonly path: string,
  ) {
    [this.kind, this.name] = [created.kind, created.metadata?.name ?? ''];
  }

  /** Its pods now, leaving out those that are being deleted. */
  get pods(): TestPod[] {
    return this.lives.filter(({ deletedAt }) => deletedAt === undefined).map((life) => new TestPod(this.runtime, life));
  }

  /** @internal Every pod that it has had. */
  get lives(): PodLife[] {
    return [...this.runtime.timeline.pods.values()].filter((pod) => belongsTo(pod, `${this.kind}/${this.name}`));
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
    return this.runtime.api.get(this.path, { signal: this.runtime.signal });
  }

  /** Replaces the tolerations in its template, which starts a rollout. */
  setTolerations(tolerates: TolerationSpec[]): Promise<Moment> {
    const path = podSpecPathOf(this.created);
    if (!path) throw new InputError(`A ${this.kind} has no pod template.`);
    const spec: object = { tolerations: this.runtime.confinement.withNodeTolerations(readTolerations(tolerates)) };
    return this.#patch(path.reduceRight((inner, field) => ({ [field]: inner }), spec));
  }

  /** Changes an annotation and nothing else, so that its controller looks at it again. */
  touch(): Promise<Moment> {
    return this.#patch({ metadata: { annotations: { 'evictest/touched': `${this.runtime.nextId()}` } } });
  }

  /** Deletes its pods, so that the scheduler must place new ones. Resolves once there are as many again. */
  async recreatePods(): Promise<void> {
    const old = this.pods;
    await Promise.all(old.map((pod) => pod.delete()));
    // A DaemonSet makes no pod for a node that it does not tolerate, so there may be fewer for good.
    await this.runtime.until(
      () => this.pods.length >= old.length,
      this.runtime.allow(this.kind === 'DaemonSet' ? 3 * this.runtime.budgetMs : START_MS),
    );
  }

  /** Deletes it with its pods. */
  async delete(): Promise<Moment> {
    const { runtime } = this;
    const remove = () => runtime.api.delete(this.path, { propagationPolicy: 'Background' }, runtime.writing);
    return (await runtime.act({ verb: 'remove', object: `${this.kind}/${this.name}` }, remove)).moment;
  }

  async #patch(patch: object): Promise<Moment> {
    const { runtime } = this;
    const { result, moment } = await runtime.act({ verb: 'update', object: `${this.kind}/${this.name}` }, () =>
      runtime.api.patch<WorkloadObject>(this.path, patch, runtime.writing),
    );
    runtime.recording.sawObject(result);
    return moment;
  }
}
