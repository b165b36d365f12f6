import { livePodsOf, type NodeLife, type PodLife } from '../../model/history/lives.js';
import { availabilityOf } from '../../model/workloads/availability.js';
import { pendingCauseOf } from '../../model/workloads/pending.js';
import { placedAt, wasScheduled } from '../../model/workloads/scheduling.js';
import { InputError } from '../../support/input-error.js';
import type { Subject } from '../../script/assertions/subject.js';
import type { TestNode } from '../../script/verbs/node.js';
import { untilPaced } from '../../script/runtime/paced.js';
import type { ScenarioRuntime } from '../../script/runtime/runtime.js';
import { itemsOf, type NodeChoice, nodeNumbersOf, type RunningItem, titleOfRunning } from '../../script/node-choice.js';
import { type NodePool, sizeOf } from '../../script/node-pools.js';
import { type Aim, type Disturbance, type Mention, type Pods, reachesPods } from './aims.js';
import { Meetings } from './meetings.js';
import { best, Numbering } from './numbering.js';
import { type Breakers, breakersOf, guardedPods, type Target, targetsOf } from './targets.js';

type Indexed<T> = T & { index: number };

interface Steps {
  /** Of each step, in order. */
  aims: readonly Aim[];
  pools: readonly NodePool[];
  /** Throws an `InputError` for a name that no step has created yet. */
  subject: (pods: Pods) => Subject;
}

/**
 * Chooses the nodes of a step file so that no verdict depends on where the scheduler put a pod. A number is bound when a
 * step first needs it, and the numbers that will be disturbed get the nodes on which the pods are.
 */
export class Placing {
  readonly #nodes: Map<NodeLife, TestNode>;
  /** Also one for each node that a step will add. */
  readonly #pools: readonly NodePool[];
  /** Those that reach running pods come first. */
  readonly #disturbances: Indexed<Disturbance>[];
  /** The last of each that is alike. */
  readonly #mentions: Indexed<Mention>[];
  readonly #meetings: Meetings;
  /** The node that a disturbance last took for `{ running: NAME }`. */
  readonly #taken = new Map<string, Indexed<{ node: NodeLife }>>();
  #numbering: Numbering;
  #index = 0;

  constructor(
    private readonly runtime: ScenarioRuntime,
    nodes: readonly TestNode[],
    private readonly steps: Steps,
  ) {
    runtime.reach.leaveToSteps();
    this.#nodes = new Map(nodes.map((node) => [node.life, node]));
    this.#numbering = Numbering.of([...this.#nodes.keys()], steps.pools);
    const first = steps.pools.length > 0 ? steps.pools : [{ count: nodes.length }];
    this.#pools = [...first, ...steps.aims.flatMap(({ adds }) => adds ?? [])];
    this.#meetings = new Meetings(runtime, this.#pools.some(sizeOf));
    const disturbances = steps.aims.flatMap(({ disturbs }, index) => (disturbs ? { ...disturbs, index } : []));
    this.#disturbances = disturbances.sort((a, b) => Number(this.#reaches(b)) - Number(this.#reaches(a)));
    const mentions = steps.aims.flatMap(({ mentions: one }, index) => (one ? { ...one, index } : []));
    this.#mentions = [
      ...new Map(mentions.map((one) => [`${one.how ?? ''} ${one.namespace ?? ''} ${one.pod ?? ''}`, one])).values(),
    ];
  }

  /** Before each step. It answers false for a step about pods that this attempt has missed, and that another will meet. */
  async prepare(index: number): Promise<boolean> {
    this.#index = index;
    const { disturbs, mentions } = this.steps.aims[index] ?? {};
    if (mentions?.how === 'leaves') return !this.#meetings.wereMissed(this.#placed(mentions));
    if (!disturbs || this.#nodes.size < 2) return true;
    const items = itemsOf(disturbs.nodes);
    const isChosen = items.some((item) => typeof item === 'object');
    const meetsAll = () =>
      this.#numbersIn(disturbs.nodes).length === this.#nodes.size && !this.#breakersFor(disturbs)?.size;
    if (!isChosen && (!this.#reaches(disturbs) || meetsAll())) return true;
    // Taints in a row stand for nodes that are lost together.
    if (!this.steps.aims[index - 1]?.disturbs?.taints?.length) await this.#untilPlaced();
    const nodes = this.nodes(disturbs.nodes).map(({ life }) => life);
    if (this.#reaches(disturbs)) this.#meetings.record(index, nodes, this.#targetsOf({ ...disturbs, index }), isChosen);
    return true;
  }

  /** Whether a number has its node yet. */
  isBound(number: number): boolean {
    return this.#numbering.has(number);
  }

  add(node: TestNode): void {
    this.#nodes.set(node.life, node);
    this.#numbering = this.#numbering.withAdded(node.life);
    this.#number(this.#nodes.size, node.life);
  }

  /** Binds the numbers that this choice needs. */
  nodes(choice: NodeChoice = 1): TestNode[] {
    const running = new Map(
      itemsOf(choice).flatMap((item) => (typeof item === 'object' ? [[item, this.#nodeRunning(item)] as const] : [])),
    );
    const numbers = this.#numbersIn(choice);
    this.#bind(numbers, this.#draft(numbers));
    return this.#inOrder(choice, this.#numbering, (item) => running.get(item));
  }

  /** For an expectation that these pods run on some nodes. Free numbers follow the pods until it has been met. */
  async following(
    choice: NodeChoice,
    subject: Subject,
    check: (nodes: () => TestNode[]) => Promise<unknown>,
  ): Promise<void> {
    const [{ timeline }, numbers] = [this.runtime, this.#numbersIn(choice)];
    const draft = () => this.#numbering.aimedAt(numbers, targetsOf(subject.lives(), timeline));
    await check(() => this.#inOrder(choice, draft(), (item) => this.#whereItRuns(item)));
    this.#bind(numbers, draft());
  }

  /** For a step that creates pods. With no choice they may use every node, and a bare pod takes the lowest number. */
  async creating(choice: NodeChoice | undefined, create: (on: TestNode[]) => Promise<void>): Promise<void> {
    const { timeline } = this.runtime;
    const [{ numbers }, before] = [this.#numbering, timeline.pods.size];
    const named = choice === undefined ? undefined : this.nodes(choice);
    const draft = this.#draft(numbers);
    await create(named ?? this.#inOrder('all', draft));

    const pods = () => [...timeline.pods.values()].slice(before);
    const used = new Set(pods().flatMap((pod) => (pod.ours && !wasScheduled(pod) ? (pod.node ?? []) : [])));
    this.#bind(
      numbers.filter((number) => draft.nodesOf([number]).some((node) => used.has(node))),
      draft,
    );
    // A pod that tolerates a taint for a time meets it only if the scheduler puts it there.
    const tainted = [...this.#nodes.keys()].filter(({ standing }) =>
      standing.some(({ ours, taint }) => ours && taint.effect === 'NoExecute'),
    );
    if (tainted.length === 0 || tainted.length === this.#nodes.size) return;
    await this.#untilPlaced();
    const fresh = new Set(pods());
    const targets = this.#targetsOf({ index: this.#index }).filter((one) => one.pods.some((pod) => fresh.has(pod)));
    this.#meetings.record(this.#index, tainted, targets);
  }

  #reaches(disturbance: Disturbance): boolean {
    return reachesPods(disturbance, this.runtime.timeline.start.operators);
  }

  #numbersIn(choice: NodeChoice = 1): number[] {
    const fixed = itemsOf(choice).filter((item) => typeof item !== 'object');
    const { size } = this.#nodes;
    return nodeNumbersOf(fixed, this.#pools, size).filter((number) => number <= size);
  }

  #inOrder(
    choice: NodeChoice,
    numbering: Numbering,
    nodeRunning?: (item: RunningItem) => NodeLife | undefined,
  ): TestNode[] {
    const lives = itemsOf(choice).flatMap((item) =>
      typeof item === 'object' ? (nodeRunning?.(item) ?? []) : numbering.nodesOf(this.#numbersIn(item)),
    );
    return [...new Set(lives)].flatMap((life) => this.#nodes.get(life) ?? []);
  }

  /** The disturbances to come choose first, each for the workloads that it has yet to meet. */
  #draft(numbers: readonly number[]): Numbering {
    let draft = this.#numbering;
    const isDone = () => numbers.every((number) => draft.has(number));
    if (isDone()) return draft;
    const isScheduled = [...this.runtime.timeline.pods.values()].some(wasScheduled);
    for (const disturbance of isScheduled ? this.#disturbances : []) {
      const { index, nodes } = disturbance;
      if (index < this.#index || isDone()) continue;
      const own = this.#numbersIn(nodes);
      const open = own.every((number) => draft.has(number)) ? [] : this.#openTargetsOf(disturbance);
      if (open.length > 0) draft = draft.aimedAt(own, open, this.#targetsOf(disturbance));
    }
    return draft.aimedAt(numbers, isScheduled && !isDone() ? this.#targetsOf({ index: this.#index }) : []);
  }

  #bind(numbers: readonly number[], draft: Numbering): void {
    for (const number of numbers.filter((one) => !this.#numbering.has(one))) {
      const [node] = draft.nodesOf([number]);
      if (node) this.#number(number, node);
      if (
        node &&
        node !== [...this.#nodes.keys()][number - 1] &&
        this.steps.aims[this.#index]?.disturbs &&
        numbers.length < this.#nodes.size
      )
        this.runtime.recording.record({
          type: 'note',
          text: `Node ${number} of the steps is ${node.name}.`,
          isAside: true,
        });
    }
  }

  #number(number: number, node: NodeLife): void {
    const { recording, timeline } = this.runtime;
    this.#numbering = this.#numbering.with(number, node);
    if (timeline.start.trial) recording.record({ type: 'node-number', node: node.name, number });
  }

  /** A step that disturbs looks where the pods are now. Any other means the node that the last such step took. */
  #nodeRunning(item: RunningItem): NodeLife {
    const name = titleOfRunning(item);
    const [last, isDisturbing] = [this.#taken.get(name), !!this.steps.aims[this.#index]?.disturbs];
    if (last && (last.index === this.#index || !isDisturbing)) return last.node;
    const node = this.#whereItRuns(item) ?? last?.node;
    if (!node)
      throw new InputError(`${name} has no pod on any node at this moment, so "running: ${name}" names no node.`);
    if (!isDisturbing) return node;
    this.#taken.set(name, { node, index: this.#index });
    // The step has told this node from the others, so it goes to the number that is needed last, if at all.
    const wanted = this.#disturbances.flatMap(({ index, nodes }) =>
      index >= this.#index ? this.#numbersIn(nodes) : [],
    );
    const spare = [...new Set([...wanted, ...this.#numbering.numbers])].findLast(
      (number) => !this.#numbering.has(number) && this.#numbering.freeFor(number).includes(node),
    );
    if (spare) this.#number(spare, node);
    return node;
  }

  /** The node with the most of its pods. Where it has none, one on which a pod is still Terminating. */
  #whereItRuns(item: RunningItem): NodeLife | undefined {
    const [name, named] = [titleOfRunning(item), { pod: item.running, namespace: item.namespace }];
    const placed = this.#placed(named);
    const pods =
      placed.length > 0
        ? placed
        : this.steps
            .subject(named)
            .lives()
            .filter(({ goneAt }) => goneAt === undefined);
    const open = this.#openTargetsOf({ ...this.steps.aims[this.#index]?.disturbs, index: this.#index });
    return best([...new Set(pods.flatMap(({ node }) => (node && this.#nodes.has(node) ? node : [])))], (node) => [
      pods.filter((pod) => pod.node === node).length,
      Number(node === this.#taken.get(name)?.node),
      open.filter((target) => target.countOn([node]) > 0).length,
    ]);
  }

  #placed(pods: Pods): PodLife[] {
    try {
      return placedAt(this.steps.subject(pods).lives(), this.runtime.timeline.now);
    } catch (error) {
      if (error instanceof InputError) return [];
      throw error;
    }
  }

  #openTargetsOf(disturbance: Indexed<Disturbance>): Target[] {
    return this.#targetsOf(disturbance).filter((target) => this.#meetings.isOpen(disturbance.index, target));
  }

  /** Only a drain heeds disruption budgets. */
  #breakersFor({ of }: Disturbance): Breakers | undefined {
    return typeof of === 'string' ? breakersOf(this.runtime.timeline) : undefined;
  }

  #targetsOf({ of, index }: Indexed<Disturbance>): Target[] {
    const { timeline } = this.runtime;
    const breakers = this.#breakersFor({ of });
    const named = (pods: Pods = {}) => targetsOf(this.#placed(pods), timeline, pods.pod, breakers);
    if (typeof of === 'object') return named(of);
    const guarded = of === 'guarded' ? guardedPods(timeline) : [];
    const faulted = this.#mentions.flatMap((one) => (one.how === 'fault' ? this.#placed(one).slice(0, 1) : []));
    const essential = guarded.length > 0 ? guarded : faulted.filter(wasScheduled);
    if (essential.length > 0) return targetsOf(essential, timeline, undefined, breakers);
    const spoken = this.#mentions.filter((one) => one.how === 'lasts' || (one.how !== 'fault' && one.index > index));
    if (of || spoken.length === 0) return named();
    return [...new Map(spoken.flatMap((one) => named(one)).map((target) => [target.label, target])).values()];
  }

  /** A pod that has only just been asked for gets a lag budget to be made and placed. */
  async #untilPlaced(): Promise<void> {
    const { runtime } = this;
    const { timeline } = runtime;
    const since = runtime.now() - runtime.budgetMs;
    const isWaiting = (pod: PodLife) =>
      !pod.node && pod.created.to > since && pendingCauseOf(pod, timeline).kind === 'waiting';
    const isPlaced = () =>
      timeline.workloads.all.every((workload) => {
        const isUnmade =
          workload.seenAt > since && workload.pods.length < (availabilityOf(workload, timeline).wanted ?? 0);
        return !isUnmade && !livePodsOf(workload).some(isWaiting);
      });
    await runtime.pace.inNoTime(() => untilPaced(runtime, isPlaced, runtime.allow(runtime.budgetMs)));
  }
}
