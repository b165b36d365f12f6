import type { ServedObject } from '../../kube/recorder/object-log.js';
import type { KubeObject } from '../../input/objects.js';
import { podSpecPathOf } from '../../input/pod-spec.js';
import { InputError } from '../../support/input-error.js';
import type { PodLife } from '../../model/history/lives.js';
import { checkFields, OR_SKIP_VALIDATION } from '../../install/check-fields.js';
import { checkPatch } from './operator-pods/custom-resource.js';
import { untilOperatorRests } from './operator-pods/reaction.js';
import { onlyNamespace, PodGroup } from './pod-group.js';
import { readTolerations, type TolerationSpec } from '../../install/idle-pod.js';
import { trackMethods } from '../runtime/pending-verbs.js';
import type { Moment, ScenarioRuntime } from '../runtime/runtime.js';
import { refuseUnknown } from '../../input/unknown-options.js';

/** Any object but a bare pod: a Deployment, a disruption budget, a custom resource, or a workload that an operator makes. */
export class Workload extends PodGroup {
  static {
    trackMethods('workload', this);
  }

  /** Such as `Deployment`. */
  readonly kind: string;
  /** Its name in its namespace. */
  readonly name: string;

  /** @internal */
  constructor(
    runtime: ScenarioRuntime,
    /** @internal Only its kind, its name and perhaps its namespace, if an operator makes it. */ readonly created: KubeObject,
    /** @internal */ private readonly collectionIn: (namespace: string) => string,
  ) {
    const { kind, metadata: { name = '' } = {} } = created;
    super(runtime, `${kind} ${name}`);
    [this.kind, this.name] = [kind, name];
  }

  /** Its namespace in the cluster. */
  get namespace(): string {
    const { runtime, kind, name, created } = this;
    const { namespace, uid } = created.metadata ?? {};
    if (namespace ?? uid) return namespace ?? runtime.namespace;
    const having = runtime.namespaces.filter((one) => runtime.timeline.workloads.named(`${kind}/${name}`, one));
    return onlyNamespace(runtime, this.title, having) ?? runtime.namespace;
  }

  get #path(): string {
    return `${this.collectionIn(this.namespace)}/${encodeURIComponent(this.name)}`;
  }

  /** As an action names it. */
  get #object(): { object: string; namespace?: string } {
    return { object: `${this.kind}/${this.name}`, ...this.runtime.unlessOwn(this.namespace) };
  }

  /** @internal */
  get lives(): PodLife[] {
    return this.runtime.timeline.workloads.podsOf(`${this.kind}/${this.name}`, this.namespace);
  }

  /** The object as the server has it now. */
  read<T = KubeObject>(): Promise<T> {
    return this.runtime.api.get(this.#path, { signal: this.runtime.signal });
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

  /** Changes a custom resource by a JSON merge patch, and waits until its operator has acted on that. */
  async patch(patch: object, options: { wait?: boolean; validate?: boolean } = {}): Promise<Moment> {
    refuseUnknown('patch()', options, ['wait', 'validate']);
    checkPatch(this.created, patch);
    const { apiVersion, kind } = this.created;
    const metadata = { name: this.name };
    if (options.validate ?? true)
      await checkFields(this.runtime.api, [{ ...patch, apiVersion, kind, metadata }], { wayOut: OR_SKIP_VALIDATION });
    const moment = await this.#patch(patch);
    if (options.wait ?? this.runtime.hasOperatorPods) await untilOperatorRests(this.runtime, moment.from);
    return moment;
  }

  /** Deletes it with its pods. */
  async delete(): Promise<Moment> {
    const { runtime } = this;
    const remove = () => runtime.api.delete(this.#path, { propagationPolicy: 'Background' }, runtime.writing);
    return (await runtime.act({ verb: 'remove', ...this.#object }, remove)).moment;
  }

  async #patch(patch: object): Promise<Moment> {
    const { runtime } = this;
    await runtime.untilSchedulerKnows();
    const { result, moment } = await runtime.act({ verb: 'update', ...this.#object }, () =>
      runtime.api.patch<ServedObject>(this.#path, patch, runtime.writing),
    );
    runtime.recording.sawAnswer(result);
    return moment;
  }
}
