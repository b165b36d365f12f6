import type { JsonObject } from '../../input/json.js';
import type { KubeObject } from '../../input/objects.js';
import { podSpecPathOf } from '../../input/pod-spec.js';
import { InputError } from '../../support/input-error.js';
import type { PodLife } from '../../model/history/lives.js';
import { deleteObject, patchObject, type PatchOptions, sendPatch, type Target } from './objects/changes.js';
import { onlyNamespace, PodGroup } from './pod-group.js';
import { readTolerations, type TolerationSpec } from '../../install/idle-pod.js';
import { trackMethods } from '../runtime/pending-verbs.js';
import type { Moment, ScenarioRuntime } from '../runtime/runtime.js';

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

  get #target(): Target {
    const { runtime, created, name } = this;
    const namespace = this.#path.includes('/namespaces/') ? this.namespace : undefined;
    return { runtime, path: this.#path, object: { ...created, metadata: { name, namespace } } };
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
    const spec: JsonObject = { tolerations: this.runtime.confinement.withNodeTolerations(readTolerations(tolerates)) };
    return sendPatch(
      this.#target,
      path.reduceRight((inner, field) => ({ [field]: inner }), spec),
    );
  }

  /** Changes an annotation and nothing else, so that its controller looks at it again. */
  touch(): Promise<Moment> {
    return sendPatch(this.#target, { metadata: { annotations: { 'evictest/touched': `${this.runtime.nextId()}` } } });
  }

  /** Changes it by a JSON merge patch, and waits until its operator has acted on that. */
  patch(patch: object, options: PatchOptions = {}): Promise<Moment> {
    return patchObject(this.#target, patch, options);
  }

  /** Deletes it with its pods. */
  delete(): Promise<Moment> {
    return deleteObject(this.#target);
  }
}
