import { InputError } from '../support/input-error.js';
import { memberOf, type Subject, subjectOf } from '../script/assertions/subject.js';
import type { Context } from '../script/context.js';
import type { Fault } from '../script/faults/fault.js';
import type { TestNode } from '../script/verbs/node.js';
import { takeHoldOf } from '../script/verbs/operator-pods/reference.js';
import { TestPod } from '../script/verbs/pod.js';
import type { Selection } from '../script/verbs/selection.js';
import type { Workload } from '../script/verbs/workload.js';
import type { DevicePlan } from './device-plan.js';
import { LastDisruption } from './last-disruption.js';
import type { NodeChoice, NodePool } from '../script/node-choice.js';
import { type KindAndName, ObjectRegistry } from './object-registry.js';
import type { Aim } from './placing/aims.js';
import { Placing } from './placing/placing.js';
import type { Manifests } from './plan.js';
import { referenceIn } from './references.js';
import { StepDevices } from './step-devices.js';

interface CreatedObject extends KindAndName {
  object: TestPod | Workload;
  hasPods: boolean;
}

interface Parts {
  manifests?: Manifests;
  aims: readonly Aim[];
  pools?: readonly NodePool[];
  devices?: DevicePlan;
}

/** The fields in which a step names pods that it acts on or waits for. */
const NAMING_FIELDS = ['pod', 'recreate', 'rollOut', 'evict', 'finish'];

/** What the steps so far have made in the cluster. Each step's `run` reads it and adds to it. */
export class StepRuntime {
  readonly objects = new ObjectRegistry<CreatedObject>(({ hasPods }) => hasPods);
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

  constructor(
    readonly t: Context,
    nodes: TestNode[],
    { manifests = new Map(), aims, pools = [], devices }: Parts,
  ) {
    this.manifests = manifests;
    this.placing = new Placing(t.runtime, nodes, { aims, pools, subject: (name) => this.subject(name) });
    this.devices = new StepDevices(t, (number) => this.nodes(number)[0], devices);
    this.lastDisruption = new LastDisruption(t.runtime);
  }

  nodes(choice?: NodeChoice): TestNode[] {
    return this.placing.nodes(choice);
  }

  /** What a label or an operator's workload means. Nothing, for what a step created. */
  referenced(name?: string): Workload | Selection | undefined {
    const { runtime } = this.t;
    const reference = referenceIn(this.objects, name, runtime.hasOperatorPods);
    return reference && takeHoldOf(runtime, reference);
  }

  /** The pod, the workload or the selection of this name. */
  find(name?: string): TestPod | Workload | Selection {
    return this.referenced(name) ?? this.objects.find(name).object;
  }

  /** An operator may have yet to make the first of the pods that a step names. */
  async untilPodsOf(step: object): Promise<void> {
    for (const [field, name] of Object.entries(step)) {
      const group = NAMING_FIELDS.includes(field) ? this.referenced(name as string) : undefined;
      if (group && !('wait' in step && group.lives.length > 0)) await group.untilPods();
    }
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

  addPod(pod: TestPod): void {
    this.objects.add({ kind: 'Pod', name: pod.name, object: pod, hasPods: true });
  }

  async untilNameIsFree(wanted: KindAndName): Promise<void> {
    const { object } = this.objects.get(wanted) ?? {};
    if (object instanceof TestPod) await object.untilGone();
  }

  /** With no verb, the last of all. */
  lastFault(verb?: string, of?: string): Fault {
    return this.faults.findLast((armed) => (!verb || armed.verb === verb) && (!of || armed.of === of))?.fault as Fault;
  }
}
