import { ApiError } from '../../kube/client/api-error.js';
import { podSpecOf } from '../../manifest/pod-spec.js';
import { formatDuration } from '../../support/duration.js';
import { InputError } from '../../support/input-error.js';
import type { Context } from '../context.js';
import type { Fault } from '../fault.js';
import type { Target } from '../faults.js';
import type { TestNode } from '../node.js';
import { TestPod } from '../pod.js';
import type { Workload } from '../workload.js';
import { ObjectRegistry, type Member } from './object-registry.js';
import type { FaultVerb, Step, StepOf } from './schema.js';
import type { StepList } from './to-scenario.js';
import { aimsAtNode, type FaultStep, faultVerbOf, isFault, parseWait, taintsIn } from './values.js';

interface Actor extends Member {
  object: TestPod | Workload;
  hasPods: boolean;
}

const listOf = (given?: string | string[]) => (given === undefined ? undefined : [given].flat());

/** Takes each step through the verbs that a script has. The steps have been surveyed. */
export class StepRunner {
  readonly #objects = new ObjectRegistry<Actor>(({ hasPods }) => hasPods);
  readonly #faults: { verb: FaultVerb; fault: Fault }[] = [];
  #nodes: TestNode[] = [];

  constructor(
    private readonly t: Context,
    private readonly list: StepList,
  ) {}

  async play(): Promise<void> {
    const { steps, warnings = [], placeOf = (index: number) => `step ${index + 1}` } = this.list;
    for (const warning of warnings) this.t.note(warning);
    this.#nodes = await this.t.nodes();
    for (const [index, step] of steps.entries()) {
      await this.#take(step).catch((error: unknown) => {
        // The other kinds of error are how a verb tells the engine of a doubt or a failed check.
        const plain =
          error instanceof InputError || error instanceof ApiError || (error as object).constructor === Error;
        throw plain ? new InputError(`${placeOf(index)}: ${(error as Error).message}`) : error;
      });
    }
    // Settling can be over as soon as a pod is seen to go, which may be before the reply to its DELETE.
    for (const { fault } of this.#faults) await fault.untilFired();
  }

  async #take(step: Step): Promise<unknown> {
    const { faults } = this.t;
    if ('create' in step) return this.#create(step);
    if ('run' in step) return this.#run(step);
    if ('delete' in step) return this.#delete(step);
    if ('recreate' in step) return this.#recreate(step);
    if ('tolerate' in step) return Promise.all(this.#pods(step.pod).map((pod) => pod.tolerate(step.tolerate)));
    if ('rollOut' in step)
      return (this.#objects.find(step.rollOut).object as Workload).setTolerations([step.tolerates].flat());
    if ('taint' in step) return this.#node(step.node).taint(taintsIn(step.taint));
    if ('untaint' in step) return this.#node(step.node).untaint(taintsIn(step.untaint));
    if ('cordon' in step) return this.#node(step.cordon).cordon();
    if ('uncordon' in step) return this.#node(step.uncordon).uncordon();
    if ('failNode' in step) return this.#node(step.node).fail(step.failNode);
    if ('recoverNode' in step) return this.#node(step.recoverNode).recover();
    if ('wait' in step) return this.#wait(step);
    if ('waitForCall' in step) return faults.untilCall(step.waitForCall, this.#target(step));
    if (isFault(step)) return this.#faults.push({ verb: faultVerbOf(step), fault: this.#arm(step) });
    if ('release' in step) return this.#release(step.release);
    if ('cutWatch' in step) return faults.cutWatch(step.cutWatch);
    return faults.restartController();
  }

  #node(number = 1): TestNode {
    return this.#nodes[number - 1] as TestNode;
  }

  #pods(name?: string): TestPod[] {
    const { object } = this.#objects.find(name);
    return object instanceof TestPod ? [object] : object.pods;
  }

  /** Of a workload, the oldest. */
  #pod(name?: string): TestPod {
    const [pod] = this.#pods(name);
    if (!pod) throw new InputError(`${name ?? 'the workload'} has no pod at this moment. Wait for it to make one.`);
    return pod;
  }

  #fault(verb?: FaultVerb): Fault {
    return this.#faults.findLast((armed) => verb === undefined || armed.verb === verb)?.fault as Fault;
  }

  #release(verb: FaultVerb): Promise<void> {
    const fault = this.#fault(verb);
    fault.release();
    return fault.released;
  }

  #target(step: FaultStep | StepOf<'waitForCall'>): Target {
    return aimsAtNode(step) ? this.#node(step.node) : this.#pod(step.pod);
  }

  #addPod(pod: TestPod): void {
    this.#objects.add({ kind: 'Pod', name: pod.name, object: pod, hasPods: true });
  }

  async #untilNameIsFree(member: Member): Promise<void> {
    const { object } = this.#objects.namesakeOf(member) ?? {};
    if (object instanceof TestPod) await object.untilGone();
  }

  async #create(step: StepOf<'create'>): Promise<void> {
    const { node, scheduled, noWait } = step;
    const on = node === undefined ? undefined : [node].flat().map((number) => this.#node(number));
    for (const manifest of this.list.manifests?.get(step) ?? []) {
      const { kind, metadata } = manifest;
      await this.#untilNameIsFree({ kind, name: metadata?.name ?? '' });
      for (const object of await this.t.create(manifest, { on, scheduled, wait: noWait ? false : undefined }))
        this.#objects.add({ kind, name: object.name, object, hasPods: podSpecOf(manifest) !== undefined });
    }
  }

  async #run({ run: name, node, tolerates, gracePeriodSeconds, scheduled, noWait }: StepOf<'run'>): Promise<void> {
    await this.#untilNameIsFree({ kind: 'Pod', name });
    const [on, wait] = [node === undefined ? undefined : this.#node(node), noWait ? false : undefined];
    this.#addPod(await this.t.pod({ name, on, tolerates: listOf(tolerates), gracePeriodSeconds, scheduled, wait }));
  }

  async #delete({ delete: name, gracePeriodSeconds }: StepOf<'delete'>): Promise<void> {
    const { object } = this.#objects.find(name);
    if (!(object instanceof TestPod)) await object.delete();
    else if (!object.gone) await object.delete({ gracePeriodSeconds });
  }

  async #recreate({ recreate, node, tolerates, noWait }: StepOf<'recreate'>): Promise<void> {
    const { object } = this.#objects.find(recreate);
    if (!(object instanceof TestPod)) return object.recreatePods();
    const [on, wait] = [node === undefined ? undefined : this.#node(node), noWait ? false : undefined];
    this.#addPod(await object.recreate({ on, tolerates: listOf(tolerates), wait }));
  }

  #arm(step: FaultStep): Fault {
    const [{ faults }, target] = [this.t, this.#target(step)];
    if ('holdRequest' in step) return faults.holdRequest(step.holdRequest, target, step.for);
    if ('holdReply' in step) return faults.holdReply(step.holdReply, target, step.for);
    if ('failRequest' in step) return faults.fail(step.failRequest, target, step.for);
    return faults.holdWatch(target, step.for);
  }

  async #wait(step: StepOf<'wait'>): Promise<void> {
    const { t } = this;
    const { moment, offsetMs } = parseWait(step.wait);
    const offset = formatDuration(Math.abs(offsetMs));
    if (moment === 'deadline') return t.waitForDeadline(this.#pod(step.pod), `${offsetMs < 0 ? '-' : ''}${offset}`);
    if (moment === 'evicted') await this.#pod(step.pod).untilEvicted();
    else if (moment === 'gone') await this.#pod(step.pod).untilGone();
    else if (moment === 'fired') await this.#fault(step.fault).untilFired();
    else if (moment === 'released') await this.#fault(step.fault).untilOver();
    else if (moment === 'budget') await t.waitBudget();
    if (offsetMs > 0) await t.wait(offset);
  }
}
