import { defaultSecondsOf } from '../cluster/flags/consequences.js';
import { mergeOptions } from '../cluster/flags/merge.js';
import type { ClusterOptions } from '../cluster/flags/options.js';
import type { Operator } from '../cluster/operators/operator.js';
import type { KubeObject } from '../input/objects.js';
import { formatTaint, type Taint } from '../model/kubernetes/taint.js';
import { InputError } from '../support/input-error.js';
import type { CheckedNeeds } from '../script/needs.js';
import { type NodePool, nodesOf, traitsOf } from '../script/node-pools.js';
import { nodeNumbersIn } from '../input/node-placeholders.js';
import { parseObjectName } from '../script/verbs/objects/object.js';
import { namespacesOf } from '../install/namespaces.js';
import { didYouMean } from '../support/suggest.js';
import { RoundedScale, TimeScale } from '../install/time-scale.js';
import { DevicePlan } from './device-plan.js';
import { Forecast, type ForecastObject, isBound, type NewObject } from './forecast.js';
import { checkLimit, MOST } from './limits.js';
import { itemsOf, type NodeChoice, nodeNumbersOf, type RunningItem, titleOfRunning } from '../script/node-choice.js';
import { referenceIn } from './references.js';
import { at, FieldError } from '../input/field-error.js';
import { isCustomResource } from '../input/custom-resource.js';
import { podSpecOf } from '../input/pod-spec.js';
import { isSelectedBy } from '../model/kubernetes/selector.js';
import { parseSelector } from '../model/kubernetes/parse-selector.js';
import { isSelector } from '../script/verbs/operator-pods/reference.js';

/** The objects that each `create` step stands for. */
export type Manifests = ReadonlyMap<object, KubeObject[]>;

export interface Timing {
  timeScale: number;
  lagBudgetMs: number;
  timeoutMs: number;
  /** Those of the settings file. */
  operators?: readonly Operator[];
  clusterOptions?: ClusterOptions;
  cluster?: string;
  simulatedNodes?: boolean;
}

/** In place of a kind, for pods that are named by a label or by a name alone. */
export const SELECTION = 'selection';

export interface PlannedFault {
  verb: string;
  /** The operator that it is aimed at. */
  of?: string;
  lengthMs: number;
  pod?: ForecastObject;
}

interface Others {
  /** A node may get or lose a taint. */
  mayTaint?: boolean;
  /** An operator may delete or make any object. */
  mayChangeObjects?: boolean;
  /** An operator evicts by rules that the settings do not give, and so perhaps before a pod's deadline. */
  mayEvictEarly?: boolean;
  /** Kubernetes may delete a bare pod that no taint has made due. */
  mayDeletePods?: boolean;
}

/** The controllers of these delete pods that they did not make. */
const DELETING_KINDS = ['DeviceTaintRule', 'ReplicaSet', 'ReplicationController'];

function othersOf({ operators = [], cluster = 'embedded' }: Timing, objects: KubeObject[]): Others {
  // On the embedded cluster, no program runs but Kubernetes and the operators of the settings file.
  const hasUnknownOperator = cluster !== 'embedded' && objects.some(isCustomResource);
  const mayPreempt = objects.some((object) => podSpecOf(object)?.priorityClassName);
  return {
    mayTaint: operators.length > 0 || cluster !== 'embedded',
    mayChangeObjects: operators.length > 0 || hasUnknownOperator,
    mayEvictEarly: hasUnknownOperator || operators.some(({ evicts }) => evicts.length === 0),
    mayDeletePods: mayPreempt || objects.some(({ kind }) => DELETING_KINDS.includes(kind)),
  };
}

/** What the steps so far need, and what they will lead to. Each step's `validate` reads it and adds to it. */
export class Plan {
  readonly scale: TimeScale;
  readonly forecast: Forecast;
  readonly needs: CheckedNeeds & { nodes: number };
  /** A node that a step has added is a pool of its own. */
  readonly pools: NodePool[];
  readonly devices: DevicePlan;
  /** The NoExecute taints that the steps apply. */
  readonly taints = new Set<string>();
  /** All that the steps create, and again each time that it is recreated or rolled out. */
  readonly created: NewObject[] = [];
  /** The operators that the steps aim faults at. */
  readonly faultsOf = new Set<string>();
  /** The index of the step that is being validated. */
  index = -1;
  /** Whether any step creates a custom resource, for which an operator may make pods. */
  readonly hasCustomResource: boolean;
  /** Whether a step names pods that only an operator can make. */
  namesOperatorPods = false;
  /** Whether a step names an object that the file does not create, and that other scenarios may share. */
  namesOthersObjects = false;
  /** The indexes of the steps that work only if something happens which the forecast does not know of. */
  readonly unforeseen = new Set<number>();
  /** What may happen on the cluster that no step says. */
  readonly others: Others;
  #objectCount = 0;
  /** Those of all manifests, and of the pods that the steps so far have run. */
  readonly #namespaces: Set<string>;
  readonly #faults: PlannedFault[] = [];
  /** The names in `{ running: NAME }`, in the order of their numbers. */
  readonly #running: string[] = [];
  /** The file says how many nodes it has. */
  readonly #hasCount: boolean;
  #namesAll = false;
  #addedNodes = 0;

  constructor(
    readonly timing: Timing,
    readonly manifests: Manifests = new Map(),
    { pools = [], needs, nodes }: { pools?: NodePool[]; needs?: CheckedNeeds; nodes?: number } = {},
    { deviceNames, allowsForOthers }: { deviceNames?: readonly string[]; allowsForOthers?: boolean } = {},
  ) {
    this.devices = new DevicePlan(deviceNames);
    [this.pools, this.needs] = [[...pools], { ...needs, nodes: nodes ?? 1 }];
    this.#hasCount = nodes !== undefined;
    const objects = [...manifests.values()].flat();
    this.#namespaces = new Set(['default', ...namespacesOf(objects)]);
    this.hasCustomResource = objects.some(isCustomResource);
    this.others = allowsForOthers ? othersOf(timing, objects) : {};
    const { timeScale, lagBudgetMs, timeoutMs, operators, clusterOptions = {} } = timing;
    this.scale = timeScale < 1 ? new RoundedScale(timeScale, lagBudgetMs) : new TimeScale(timeScale);
    const defaults = this.scale.defaults(defaultSecondsOf(mergeOptions(clusterOptions, needs ?? {})));
    // After a deadline, there must be time to see whether it was kept.
    this.forecast = new Forecast(this.scale, timeoutMs - 3 * lagBudgetMs, operators, defaults);
    for (const [index, { taints }] of nodesOf(pools).entries()) this.forecast.updateTaints(index + 1, { add: taints });
  }

  /** Of all the nodes that the file is known to have so far. */
  get numbers(): number[] {
    return nodeNumbersOf('all', [], this.needs.nodes + this.#addedNodes);
  }

  /** It gets the next number. */
  addNode(node: NodePool): void {
    const [number, { taints }] = [this.numbers.length + 1, traitsOf(node)];
    if (number > MOST.nodes) throw new InputError(`a file may have ${MOST.nodes} nodes. Use fewer.`);
    if (this.pools.length === 0) this.pools.push({ count: this.needs.nodes });
    this.pools.push(node);
    this.#addedNodes += 1;
    this.forecast.addNode(number);
    this.forecast.updateTaints(number, { add: taints });
    for (const taint of taints) this.addTaint(taint);
  }

  node(number = 1): number {
    if (this.#addedNodes > 0) {
      const last = this.needs.nodes + this.#addedNodes;
      if (number <= last) return number;
      throw new InputError(
        `there is no node ${number}: the last addNode made node ${last}. To begin with more nodes, set "nodes" above.`,
      );
    }
    if (number > this.needs.nodes && this.#namesAll)
      throw new InputError(
        `an earlier step names "all" nodes, and this one adds node ${number}. Add "nodes: ${number}" above.`,
      );
    for (; this.needs.nodes < number; this.needs.nodes++) this.forecast.addNode(this.needs.nodes + 1);
    return number;
  }

  /** The numbers of the nodes that this field of a step chooses. One that is named by its pods gets a number beyond the file's. */
  nodes(choice?: NodeChoice, field = 'node'): number[] {
    const numbers = itemsOf(choice).flatMap((item) => {
      if (typeof item === 'object')
        return this.forecast.objects.within(item.namespace, () => this.#nodeRunning(item, field));
      this.#namesAll ||= item === 'all' && !this.#hasCount;
      return at([field], () => nodeNumbersOf(item, this.pools, this.numbers.length).map((number) => this.node(number)));
    });
    return [...new Set(numbers)];
  }

  /** Notes the nodes that this field of a step names as `${node.1}`. */
  nodesNamedIn(value: unknown, field: string): void {
    for (const number of nodeNumbersIn(value)) {
      if (number < 1 || number > MOST.nodes)
        throw new FieldError([field], `there is no \${node.${number}}. A node's number is from 1 to ${MOST.nodes}.`);
      this.nodes(number, field);
    }
  }

  /** The object of any kind that this field of a step names. Nothing, if no step has created it. */
  object(name: string, field: string): ForecastObject | undefined {
    const { objects } = this.forecast;
    this.nodesNamedIn(name, field);
    if (objects.named(name).length > 0 || !name.includes('/')) return at([field], () => objects.find(name));
    const { word, name: alone } = at([field], () => parseObjectName(name));
    this.#refuseOthersNamespace();
    const isOwnNode = /^(no|nodes?)$/i.test(word) && /^\$\{node\.\d+\}$/.test(alone);
    this.namesOthersObjects ||= !isOwnNode;
    return undefined;
  }

  /** The same for a step that changes it. */
  objectToChange(name: string, field: string, mayBeMissing = false): ForecastObject | undefined {
    const [{ objects }, { clusterOptions, operators }] = [this.forecast, this.timing];
    const found = this.object(name, field);
    if (found) return found;
    const [word = '', alone = ''] = name.toLowerCase().split('/');
    const hasSetup = !!clusterOptions?.setup?.length || !!this.needs.setup?.length;
    const mayBeOthers = hasSetup || this.hasCustomResource || !!operators?.length || objects.namespace !== undefined;
    // With nobody else to make it, this is a slip in the name of one that the file has.
    if (!mayBeOthers && !mayBeMissing && objects.withPods.some(({ kind }) => kind.toLowerCase() === word))
      at([field], () => objects.find(name));
    // It may be one of the file's own, under another of kubectl's names for its kind.
    for (const namesake of objects.named(alone)) namesake.isUncertain = true;
    return undefined;
  }

  #refuseOthersNamespace(): void {
    if (this.timing.cluster === 'existing' && this.#isInOthersNamespace)
      throw new FieldError(
        ['namespace'],
        `no step creates anything in the namespace ${this.forecast.objects.namespace ?? ''}, and on an existing cluster a file stays inside its own namespaces. Use the embedded cluster or kind.`,
      );
  }

  /** For people. */
  titleOf(number: number): string {
    const running = this.#running[number - MOST.nodes - 1];
    return running === undefined ? `node ${number}` : `the node that runs ${running}`;
  }

  #nodeRunning(item: RunningItem, field: string): number {
    const [{ forecast }, name] = [this, titleOfRunning(item)];
    const found = forecast.objects.findMember(item.running) ?? this.pod(item.running, field);
    const [own] = found.nodes;
    if (own !== undefined && isBound(found)) return own;
    if (this.numbers.length === 1) return 1;
    const last = MOST.nodes + 1 + this.#running.lastIndexOf(name);
    if (last > MOST.nodes && !forecast.deletedNodes.has(last)) return last;
    const number = MOST.nodes + this.#running.push(name);
    forecast.addNode(number, found);
    return number;
  }

  /** The pod or workload that this field of a step names. */
  pod(name: string | undefined, field = 'pod'): ForecastObject {
    const found = this.referenced(name, field) ?? at([field], () => this.forecast.objects.find(name));
    if (found.written) return found;
    const such = this.hasCustomResource ? ', such as statefulset/NAME, or a label such as app=NAME' : '';
    throw new FieldError([field], `a ${found.kind} has no pods. Name a pod or a workload${such}.`);
  }

  /** Whether the step at hand names a namespace in which no step creates anything, so that only an operator could. */
  get #isInOthersNamespace(): boolean {
    const { namespace } = this.forecast.objects;
    return namespace !== undefined && !this.#namespaces.has(namespace);
  }

  /** What stands for the pods that a label or an operator's workload means. The forecast knows nothing of them. */
  referenced(name: string | undefined, field: string): ForecastObject | undefined {
    const hasOperator =
      this.hasCustomResource ||
      (!!this.timing.operators?.length && (name?.includes('/') !== false || this.#isInOthersNamespace));
    const reference = at([field], () => referenceIn(this.forecast.objects, name, hasOperator));
    if (!reference) return undefined;
    const { namespace } = this.forecast.objects;
    const isLabel = 'selection' in reference && !!reference.selection.selector;
    if (this.#isInOthersNamespace && !hasOperator)
      throw new FieldError(
        [field],
        `no step creates anything in the namespace ${namespace ?? ''}.${didYouMean(namespace ?? '', [...this.#namespaces])}`,
      );
    this.#refuseOthersNamespace();
    if (this.hasCustomResource || !isLabel || this.#isInOthersNamespace) this.namesOperatorPods = true;
    const named = 'selection' in reference ? { kind: SELECTION, name: reference.title } : reference;
    const { now } = this.forecast;
    return { ...named, written: [], replicas: 0, nodes: [], step: this.index, createdAt: now, editedAt: now };
  }

  /**
   * For a step that the forecast would refuse because of this object. It answers whether the forecast may be wrong. If
   * so, the step is taken, and must itself say what is wrong when it runs.
   */
  allowsFor({ kind, isUncertain, wasDue, deletedAt }: ForecastObject): boolean {
    const { mayChangeObjects, mayDeletePods } = this.others;
    const mayBeWrong =
      deletedAt === undefined
        ? mayChangeObjects || isUncertain || (kind === 'Pod' && mayDeletePods)
        : // A bare pod that a step deleted is gone for good, but a fault can keep one beyond its deadline.
          (kind !== 'Pod' && mayChangeObjects) ||
          (wasDue && (mayChangeObjects || isUncertain || this.#faults.length > 0));
    if (mayBeWrong) this.unforeseen.add(this.index);
    return !!mayBeWrong;
  }

  /** For a step that deletes or edits pods. The forecast does not follow those that it names by a label. */
  loseTrackOf(name = ''): void {
    if (!isSelector(name)) return;
    const selector = parseSelector(name);
    for (const pod of this.forecast.remaining)
      if (pod.kind === 'Pod' && isSelectedBy(selector, pod.labels ?? {})) pod.isUncertain = true;
  }

  /** For a step that waits for an eviction: when that comes, or `Infinity`. An operator may not wait for a far deadline. */
  evictedAt(pod: ForecastObject): number {
    const { forecast } = this;
    const time = pod.deletedAt ?? forecast.dueAt(pod);
    if (time <= this.timing.timeoutMs || time === Infinity || !this.others.mayEvictEarly) return time;
    this.unforeseen.add(this.index);
    if (pod.kind === 'Pod') forecast.delete(pod);
    return forecast.now;
  }

  /** An object whose name must be free. */
  create(object: Omit<NewObject, 'step'>): void {
    const previous = this.forecast.objects.get(object);
    if (previous && previous.deletedAt === undefined && (previous.step === this.index || !this.allowsFor(previous))) {
      const fix =
        object.kind === 'Pod'
          ? 'Use recreate, or wait until it is evicted'
          : `Delete it first${this.hasCustomResource ? ', or use patch' : ''}`;
      throw new InputError(`${object.kind} ${object.name} is still there from step ${previous.step + 1}. ${fix}.`);
    }
    if (object.namespace) this.#namespaces.add(object.namespace);
    checkLimit('objects', ++this.#objectCount);
    this.replace({ ...object, step: this.index });
  }

  /** New pods, in place of any that have this name. */
  replace(object: NewObject): ForecastObject {
    checkLimit('tolerations', object.written?.length ?? 0);
    this.created.push(object);
    return this.forecast.create(object);
  }

  /** Notes a taint that a step applies. */
  addTaint(taint: Taint): void {
    if (taint.effect === 'NoExecute') this.taints.add(formatTaint(taint));
  }

  addFault(fault: PlannedFault): void {
    this.#faults.push(fault);
  }

  /** With no verb, the last of all. */
  lastFault(verb?: string, of?: string): PlannedFault {
    const fault = this.#faults.findLast((one) => (!verb || one.verb === verb) && (!of || one.of === of));
    if (!fault)
      throw new InputError(`no earlier step is a ${verb ?? 'fault'}${of ? ` of ${of}` : ''}. Put that first.`);
    return fault;
  }
}
