import type { RecordedOperator } from '../model/history/operators.js';
import {
  afterAdmission,
  afterDaemonSetController,
  type DefaultSeconds,
} from '../model/kubernetes/default-tolerations.js';
import { ORPHANS_GO_MS } from '../model/kubernetes/pod-collector.js';
import type { Labels } from '../model/kubernetes/selector.js';
import { selects, type Taint, type TaintSelector } from '../model/kubernetes/taint.js';
import { type Toleration, withEdits } from '../model/kubernetes/toleration.js';
import { type Due, firstDue } from '../model/rules/deadlines/due.js';
import type { Evictor } from '../model/rules/deadlines/evictor.js';
import { evictorsOf } from '../model/rules/deadlines/evictors.js';
import type { TimeScale } from '../install/time-scale.js';
import { type ForecastClaim, ForecastDevices } from './forecast-devices.js';
import { type KindAndName, ObjectRegistry } from './object-registry.js';
import { pairOf, StayCache } from './stay-cache.js';
import { TaintList } from './taint-list.js';

/** An object as a step creates it. A workload stands for its pods. */
export interface NewObject extends KindAndName {
  /** Its tolerations as they were written. Absent if it has no pods. */
  written?: Toleration[];
  /** The labels of its pods, by which an operator selects them. */
  labels?: Labels;
  claim?: ForecastClaim;
  /** How many pods it has at a time. */
  replicas: number | 'one on each node';
  nodes: number[];
  scheduled?: boolean;
  /** No step has kept it to some nodes. */
  mayUseAnyNode?: boolean;
  /** The index of the step that made it. */
  step: number;
}

export interface ForecastObject extends NewObject {
  /** What its pods have now: at the time scale, with the defaults and with any edits. */
  tolerations?: Toleration[];
  createdAt: number;
  editedAt: number;
  /** When it is expected to be evicted or deleted, once the forecast has come to that. */
  deletedAt?: number;
}

interface PodOnNode {
  stays: StayCache;
  /** It is not due before this. Removing a taint does not change it, so it may be too early. */
  notBefore: number;
}

/**
 * What the steps will lead to if each takes no time and the cluster keeps the rule. It is for refusing and for aiming
 * steps, and never for a verdict. Times are in milliseconds, at the time scale. To check a long file quickly, it works
 * out a deadline only when asked, or when the time has come at which the pod could be due.
 */
export class Forecast {
  now = 0;
  /** About the latest deadline that any pod has had, withdrawn or not, up to the horizon. */
  latestDeadline = 0;
  readonly objects = new ObjectRegistry<ForecastObject>(({ written }) => written !== undefined);
  /** The key of each failed node's taints. */
  readonly failedNodes = new Map<number, string>();
  readonly deletedNodes = new Set<number>();
  readonly #devices = new ForecastDevices();
  readonly #nodes = new Map<number, { taints: TaintList; pods: Map<ForecastObject, PodOnNode> }>();
  readonly #evictors: Evictor[];
  readonly #operatorsTaints: TaintSelector[];
  /** By operator. */
  readonly #restartedAt = new Map<string | undefined, number>();
  /** No bare pod is due before this. */
  #quietUntil = Infinity;

  constructor(
    private readonly scale: TimeScale,
    readonly horizon: number,
    operators: readonly RecordedOperator[] = [],
    private readonly defaults?: DefaultSeconds,
  ) {
    this.#evictors = evictorsOf({ operators });
    this.#operatorsTaints = operators.flatMap(({ evicts }) => evicts.map(({ taint }) => taint));
  }

  /** The pods and workloads that have not been evicted or deleted. */
  get remaining(): ForecastObject[] {
    return this.objects.all.filter(({ written, deletedAt }) => written && deletedAt === undefined);
  }

  taintsOn(node: number): Taint[] {
    return this.#node(node).taints.all;
  }

  hasTaint(node: number, selector: TaintSelector): boolean {
    return this.#node(node).taints.select(selector).length > 0;
  }

  /** Its first deadline under the taints that are there now. */
  dueOf({ tolerations = [], labels, claim, nodes, createdAt, editedAt }: ForecastObject): Due | undefined {
    const taints = nodes.flatMap((node) => this.#node(node).taints.deciding(tolerations, this.#operatorsTaints));
    let first = claim && this.#devices.dueOf({ ...claim, tolerations: this.#scaled(claim.tolerations) }, createdAt);
    for (const evictor of this.#evictors) {
      const boundAt = Math.max(createdAt, this.#restartedAt.get(evictor.operator) ?? 0);
      const due = firstDue(evictor, { tolerations, labels, taints, boundAt, editedAt });
      if (due && due.at < (first?.at ?? Infinity)) first = due;
    }
    return first;
  }

  /** `Infinity` for never. A workload whose deadline has passed has new pods that are due now. */
  dueAt(pod: ForecastObject): number {
    return Math.max(this.dueOf(pod)?.at ?? Infinity, this.now);
  }

  /** It takes the place of any earlier object of the same kind and name. */
  create(wanted: NewObject): ForecastObject {
    const { kind, name, written, labels, claim, replicas, nodes, scheduled, mayUseAnyNode, step } = wanted;
    const previous = this.objects.get({ kind, name });
    if (previous) this.#takeOffNodes(previous);
    const given = { kind, name, written, labels, claim, replicas, nodes, scheduled, mayUseAnyNode, step };
    const object: ForecastObject = { ...given, createdAt: this.now, editedAt: this.now };
    this.objects.add(object);
    if (!written) return object;

    const scaled = this.#scaled(written);
    object.tolerations = afterAdmission(
      kind === 'DaemonSet' ? afterDaemonSetController(scaled, false) : scaled,
      this.defaults,
    );
    this.#putOnNodes(object);
    return object;
  }

  /** A node that no step has named before. It may run `known`, and whatever may use any node. */
  addNode(node: number, known?: ForecastObject): void {
    for (const object of this.remaining) {
      if (object !== known && (isBound(object) || !object.mayUseAnyNode)) continue;
      object.nodes = [...object.nodes, node];
      this.#putOnNodes(object);
    }
  }

  delete(object: ForecastObject, at = this.now): void {
    object.deletedAt ??= at;
    this.#takeOffNodes(object);
  }

  /** Its pods are evicted. A workload may come back to a healthy node, but has left a failed one. */
  drain(node: number): void {
    for (const object of this.#node(node).pods.keys()) {
      if (isBound(object)) this.delete(object);
      else if (object.kind !== 'DaemonSet' && this.failedNodes.has(node)) this.#takeOff(object, node);
    }
  }

  /** A timer that is running goes on, and the garbage collector takes the other pods. */
  deleteNode(node: number): void {
    this.deletedNodes.add(node);
    this.failedNodes.delete(node);
    for (const object of this.#node(node).pods.keys()) {
      if (isBound(object)) this.delete(object, Math.min(this.dueAt(object), this.now + ORPHANS_GO_MS));
      else this.#takeOff(object, node);
    }
  }

  tolerate(pod: ForecastObject, tolerations: Toleration[]): void {
    pod.tolerations = withEdits(pod.tolerations ?? [], this.#scaled(tolerations));
    pod.editedAt = this.now;
    if (pod.deletedAt === undefined) this.#putOnNodes(pod);
  }

  /** It may keep its timers. The forecast takes the later reading, in which it counts them all again. */
  restartOperator(name: string): void {
    this.#restartedAt.set(name, this.now);
    for (const { pods } of this.#nodes.values()) this.#reconsider(pods);
  }

  /** One update of a node. A taint overwrites one with the same key and effect. */
  updateTaints(node: number, { remove = [], add = [] }: { remove?: TaintSelector[]; add?: Taint[] }): void {
    const { taints, pods } = this.#node(node);
    for (const selector of remove) taints.remove(selector);
    const added = add.filter((taint) => !taints.has(taint));
    for (const taint of added) taints.remove(taint);
    const hadDeadlines = taints.hasNoExecute || this.#operatorsTaints.length > 0;
    for (const taint of added) taints.add({ taint, since: this.now });

    const evicting = added
      .filter(({ effect }) => effect === 'NoExecute')
      .map((taint) => ({ taint, pair: pairOf(taint) }));
    if (added.some((taint) => this.#operatorsTaints.some((wanted) => selects(wanted, taint)))) {
      this.#reconsider(pods);
      return;
    }
    if (evicting.length === 0) return;
    pods.forEach((onNode, pod) => {
      let time = hadDeadlines || pod.claim ? onNode.notBefore : Infinity;
      for (const taint of evicting) time = Math.min(time, this.now + onNode.stays.msUnder(taint));
      this.#expect(pod, onNode, time);
    });
  }

  /** One write of a rule or of a slice. */
  updateDeviceTaints(device: string, by: string, change: { remove?: TaintSelector[]; add?: Taint[] }): void {
    this.#devices.update(device, by, change, this.now);
    for (const { pods } of this.#nodes.values())
      for (const [pod, onNode] of pods)
        if (pod.claim?.devices.includes(device)) this.#expect(pod, onNode, this.dueAt(pod));
  }

  /** Lets time pass. A bare pod that falls due is evicted, and a workload goes on with new pods. */
  advanceTo(time: number): void {
    this.now = Math.max(this.now, time);
    if (this.now < this.#quietUntil) return;
    this.#quietUntil = Infinity;
    for (const { pods } of this.#nodes.values())
      pods.forEach((onNode, pod) => {
        if (pod.kind !== 'Pod') return;
        const time = onNode.notBefore > this.now ? onNode.notBefore : (this.dueOf(pod)?.at ?? Infinity);
        if (time <= this.now) this.delete(pod, time);
        else this.#expect(pod, onNode, time);
      });
  }

  #node(number: number) {
    const node = this.#nodes.get(number) ?? { taints: new TaintList(), pods: new Map<ForecastObject, PodOnNode>() };
    this.#nodes.set(number, node);
    return node;
  }

  #takeOff(object: ForecastObject, node: number): void {
    this.#node(node).pods.delete(object);
    object.nodes = object.nodes.filter((other) => other !== node);
  }

  #takeOffNodes(object: ForecastObject): void {
    for (const node of object.nodes) this.#node(node).pods.delete(object);
  }

  #scaled(tolerations: Toleration[]): Toleration[] {
    return tolerations.map((toleration) => this.scale.toleration(toleration));
  }

  #putOnNodes(pod: ForecastObject): void {
    const [stays, notBefore] = [new StayCache(pod.tolerations ?? []), this.dueAt(pod)];
    for (const node of pod.nodes) {
      const onNode = { stays, notBefore };
      this.#node(node).pods.set(pod, onNode);
      this.#expect(pod, onNode, notBefore);
    }
  }

  #reconsider(pods: Map<ForecastObject, PodOnNode>): void {
    pods.forEach((onNode, pod) => this.#expect(pod, onNode, this.dueAt(pod)));
  }

  #expect(pod: ForecastObject, onNode: PodOnNode, time: number): void {
    onNode.notBefore = time;
    if (time < this.#quietUntil && pod.kind === 'Pod') this.#quietUntil = time;
    if (time > this.latestDeadline && time <= this.horizon && time !== Infinity) this.latestDeadline = time;
  }
}

/** Whether it is a pod whose node is known. The scheduler may put any other on any node. */
export function isBound({ kind, scheduled }: ForecastObject): boolean {
  return kind === 'Pod' && !scheduled;
}
