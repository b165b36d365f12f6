import { withNodeNames } from '../input/node-placeholders.js';
import { podSpecOf } from '../input/pod-spec.js';
import { InputError } from '../support/input-error.js';
import { livePodsOf, memberOf, type Subject, subjectOf } from '../script/assertions/subject.js';
import type { Context } from '../script/context.js';
import type { Fault } from '../script/faults/fault.js';
import type { TestNode } from '../script/verbs/node.js';
import { untilOperatorRests } from '../script/verbs/operator-pods/reaction.js';
import { EVERY_POD, takeHoldOf } from '../script/verbs/operator-pods/reference.js';
import { TestPod } from '../script/verbs/pod.js';
import type { Selection } from '../script/verbs/selection.js';
import type { Workload } from '../script/verbs/workload.js';
import type { DevicePlan } from './device-plan.js';
import { LastDisruption } from './last-disruption.js';
import type { NodeChoice } from '../script/node-choice.js';
import type { NodePool } from '../script/node-pools.js';
import { type KindAndName, ObjectRegistry } from './object-registry.js';
import { inNamespace, type Pods } from './placing/aims.js';
import { Placing } from './placing/placing.js';
import type { Manifests } from './plan.js';
import { referenceIn } from './references.js';
import { StepDevices } from './step-devices.js';
import { StepObjects } from './step-objects.js';
import type { StepFacts } from './traits.js';
import { convergeMs, timeToConverge } from '../script/runtime/conclude.js';
import { nextDueAt } from '../model/waits.js';
import { type PodLife, removedAt } from '../model/history/lives.js';

interface CreatedObject extends KindAndName {
  object: TestPod | Workload;
  hasPods: boolean;
}

interface Parts {
  manifests?: Manifests;
  steps: readonly StepFacts[];
  unforeseen?: ReadonlySet<number>;
  pools?: readonly NodePool[];
  devices?: DevicePlan;
}

/** What the steps so far have made in the cluster. Each step's `run` reads it and adds to it. */
export class StepRuntime {
  readonly objects = new ObjectRegistry<CreatedObject>(
    ({ hasPods }) => hasPods,
    (name) => this.filled(name),
  );
  readonly named: StepObjects;
  readonly faults: { verb: string; of?: string; fault: Fault }[] = [];
  readonly lastDisruption: LastDisruption;
  readonly devices: StepDevices;
  readonly manifests: Manifests;
  readonly placing: Placing;
  /** The index of the step that is being taken. */
  index = 0;
  /** The pods that a `wait` has seen evicted, and gone. */
  readonly awaited = { evicted: new Set<string>(), gone: new Set<string>() };
  /** Nothing is left but expectations of the state that the steps end in. */
  isAtEnd = false;
  /** The operators may still be acting on the writes since this time. No step has waited for that. */
  #unrestedSince?: number;
  readonly #steps: readonly StepFacts[];
  readonly #unforeseen: ReadonlySet<number>;

  constructor(
    readonly t: Context,
    nodes: TestNode[],
    { manifests = new Map(), steps, unforeseen = new Set(), pools = [], devices }: Parts,
  ) {
    [this.manifests, this.#steps, this.#unforeseen] = [manifests, steps, unforeseen];
    const aims = steps.map((step) => inNamespace(step.aim(manifests), step.namespace));
    const subject = ({ pod, namespace }: Pods) =>
      this.objects.within(namespace, () => (pod === undefined ? this.everything() : this.subject(pod)));
    this.placing = new Placing(t.runtime, nodes, { aims, pools, subject });
    this.devices = new StepDevices(t, (number) => this.nodes(number)[0], devices);
    this.named = new StepObjects(t.runtime, this, steps);
    this.lastDisruption = new LastDisruption(t.runtime);
  }

  get nextStep(): StepFacts | undefined {
    return this.#steps[this.index + 1];
  }

  /** Whether the forecast could not tell that this step would work. The step must then check that itself. */
  get isUnforeseen(): boolean {
    return this.#unforeseen.has(this.index);
  }

  nodes(choice?: NodeChoice): TestNode[] {
    return this.placing.nodes(choice);
  }

  /** With the name of each node that it has as `${node.1}`. */
  filled<T>(value: T): T {
    return withNodeNames(value, (number) => this.nodes(number)[0]?.name ?? '');
  }

  /**
   * For a step that is about to write what an operator acts on. If the next expects something of an object, its time
   * counts from the write, so the wait for the operator is put off. It answers whether that is so.
   */
  putsOffWait(): boolean {
    const { runtime } = this.t;
    if (runtime.hasOperatorPods && this.nextStep?.expectsObject) this.#unrestedSince = runtime.now();
    return this.#unrestedSince !== undefined;
  }

  async untilOperatorsRest(): Promise<void> {
    if (this.#unrestedSince !== undefined) await untilOperatorRests(this.t.runtime, this.#unrestedSince);
    this.#unrestedSince = undefined;
  }

  /** What a label or an operator's workload means. Nothing, for what a step created. */
  referenced(name?: string): Workload | Selection | undefined {
    const { runtime } = this.t;
    const reference = referenceIn(this.objects, name, runtime.hasOperatorPods);
    return reference && takeHoldOf(runtime, reference, this.objects.namespace);
  }

  /** All that the scenario has, or all that it has in the namespace of the step. */
  everything(): Subject {
    const { namespace } = this.objects;
    return subjectOf(namespace === undefined ? this.t : takeHoldOf(this.t.runtime, EVERY_POD, namespace));
  }

  /** The pod, the workload or the selection of this name. */
  find(name?: string): TestPod | Workload | Selection {
    return this.referenced(name) ?? this.objects.find(name).object;
  }

  pods(name?: string): TestPod[] {
    const member = this.objects.findMember(name);
    const object = member?.object ?? this.find(name);
    return object instanceof TestPod ? [object] : object.pods.filter((pod) => !member || pod.name === name);
  }

  /** With no name, the only pod or workload. */
  subject(name?: string): Subject {
    const member = this.objects.findMember(name);
    return member ? memberOf(subjectOf(member.object), name ?? '') : subjectOf(this.find(name));
  }

  /** Of a workload, the oldest. */
  pod(name?: string): TestPod {
    const [pod] = this.pods(name);
    if (!pod) throw new InputError(`${name ?? 'the workload'} has no pod at this moment. Wait for it to make one.`);
    return pod;
  }

  /** Makes what a step has created known to the steps that follow. */
  add(object: TestPod | Workload): void {
    const namespace = this.t.runtime.timeline.namespaces.written(object.namespace);
    const [kind, hasPods] = object instanceof TestPod ? ['Pod', true] : [object.kind, !!podSpecOf(object.created)];
    this.objects.add({ kind, name: object.name, namespace, object, hasPods });
  }

  async untilNameIsFree(wanted: KindAndName): Promise<void> {
    const { object } = this.objects.get(wanted) ?? {};
    if (!(object instanceof TestPod)) return;
    if (this.isUnforeseen && !(await this.#untilLeaving(subjectOf(object))))
      throw new InputError(
        `Pod ${object.name} is still there, and nothing has deleted it. Use recreate, or wait until it is evicted.`,
      );
    await object.untilGone();
  }

  /** For a step that waits for an eviction which the forecast did not see. Without one, the step would test nothing. */
  async untilEvictionIsNear(name?: string): Promise<void> {
    if (!this.isUnforeseen) return;
    const subject = this.subject(name);
    if (await this.#untilLeaving(subject)) return;
    const cause = hasDeadline(subject)
      ? 'is not due before the timeout, and nothing has evicted it sooner. Give it a shorter toleration, or raise --timeout'
      : 'has no deadline at this step, and nothing has evicted it. If an operator needs more time, wait for a duration first';
    throw new InputError(`${subject.label} ${cause}.`);
  }

  /** Gives an operator or Kubernetes the time to delete a pod or to set its deadline, and answers whether it did. */
  #untilLeaving(subject: Subject): Promise<boolean> {
    const { runtime, type, lives } = subject;
    const { timeline } = runtime;
    const since = (type === 'pod' ? undefined : this.lastDisruption.moment?.from) ?? -Infinity;
    const isLeaving = (pod: PodLife) =>
      removedAt(pod) === undefined ? nextDueAt(pod, timeline) < timeline.timeoutAt : (removedAt(pod) ?? since) > since;
    const [soon, last] = [timeToConverge(runtime), timeline.timeoutAt - convergeMs(runtime)];
    return runtime.until(() => lives().some(isLeaving), hasDeadline(subject) ? () => last : soon);
  }

  /** With no verb, the last of all. */
  lastFault(verb?: string, of?: string): Fault {
    return this.faults.findLast((armed) => (!verb || armed.verb === verb) && (!of || armed.of === of))?.fault as Fault;
  }
}

function hasDeadline(subject: Subject): boolean {
  return livePodsOf(subject).some((pod) => nextDueAt(pod, subject.runtime.timeline) !== Infinity);
}
