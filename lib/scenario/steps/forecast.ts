import { afterAdmission, afterDaemonSetController } from '../../model/kubernetes/default-tolerations.js';
import type { Taint, TaintSelector } from '../../model/kubernetes/taint.js';
import type { Toleration } from '../../model/kubernetes/toleration.js';
import { type Due, firstDue } from '../../model/rules/deadlines/due.js';
import { nodeTaints } from '../../model/rules/deadlines/node-taints/evictor.js';
import { edited } from '../pod.js';
import { type KindAndName, ObjectRegistry } from './object-registry.js';
import { type AppliedTaint, TaintList } from './taint-list.js';

/** An object as a step creates it. A workload stands for its pods. */
export interface NewObject extends KindAndName {
  /** Its tolerations as they were written. Absent if it has no pods. */
  written?: Toleration[];
  /** How many pods it has at a time. */
  replicas: number | 'one on each node';
  nodes: number[];
  scheduled?: boolean;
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
  /** Its first deadline under the taints that are there now. */
  due?: Due;
}

/**
 * What the steps will lead to if each takes no time and the cluster keeps the rule. It is for refusing and for aiming
 * steps, and never for a verdict. Times are in milliseconds, at the time scale. A deadline is worked out again only
 * when a step can have changed it, so that a long file is checked quickly.
 */
export class Forecast {
  now = 0;
  /** The latest deadline that any pod has had, withdrawn or not, up to the horizon. */
  latestDeadline = 0;
  readonly objects = new ObjectRegistry<ForecastObject>(({ written }) => written !== undefined);
  readonly #nodes = new Map<number, { taints: TaintList; pods: Set<ForecastObject> }>();
  /** No bare pod is due before this. */
  #quietUntil = Infinity;

  constructor(
    private readonly timeScale: number,
    readonly horizon: number,
  ) {}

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

  /** Its first deadline, or `Infinity`. A workload whose deadline has passed has new pods that are due now. */
  dueAt({ due }: ForecastObject): number {
    return Math.max(due?.at ?? Infinity, this.now);
  }

  /** It takes the place of any earlier object of the same kind and name. */
  create({ kind, name, written, replicas, nodes, scheduled, step }: NewObject): ForecastObject {
    const previous = this.objects.get({ kind, name });
    if (previous) this.#takeOffNodes(previous);
    const given = { kind, name, written, replicas, nodes, scheduled, step };
    const object: ForecastObject = { ...given, createdAt: this.now, editedAt: this.now };
    this.objects.add(object);
    if (!written) return object;

    // The time scale does not touch what Kubernetes adds.
    const scaled = this.#scaled(written);
    object.tolerations = afterAdmission(kind === 'DaemonSet' ? afterDaemonSetController(scaled, false) : scaled);
    for (const node of nodes) this.#node(node).pods.add(object);
    this.#setDue(object, this.#firstDue(object));
    return object;
  }

  delete(object: ForecastObject, at = this.now): void {
    object.deletedAt ??= at;
    this.#takeOffNodes(object);
  }

  tolerate(pod: ForecastObject, tolerations: Toleration[]): void {
    pod.tolerations = edited(pod.tolerations ?? [], this.#scaled(tolerations));
    pod.editedAt = this.now;
    if (pod.deletedAt === undefined) this.#setDue(pod, this.#firstDue(pod));
  }

  /** One update of a node. A taint overwrites one with the same key and effect. */
  updateTaints(node: number, { remove = [], add = [] }: { remove?: TaintSelector[]; add?: Taint[] }): void {
    const { taints, pods } = this.#node(node);
    const removed = new Set(remove.flatMap((selector) => taints.remove(selector)));
    const added = add.filter((taint) => !taints.has(taint)).map((taint) => ({ taint, since: this.now }));
    for (const applied of added) {
      for (const overwritten of taints.remove(applied.taint)) removed.add(overwritten);
      taints.add(applied);
    }
    for (const pod of pods) {
      if (pod.due && removed.has(pod.due.taint)) this.#setDue(pod, this.#firstDue(pod));
      else if (added.length > 0) {
        const due = this.#firstDue(pod, added);
        if (due && due.at < (pod.due?.at ?? Infinity)) this.#setDue(pod, due);
      }
    }
  }

  /** Lets time pass. A bare pod that falls due is evicted, and a workload goes on with new pods. */
  advanceTo(time: number): void {
    this.now = Math.max(this.now, time);
    if (this.now < this.#quietUntil) return;
    this.#quietUntil = Infinity;
    for (const { pods } of this.#nodes.values())
      for (const pod of pods) {
        if (pod.kind !== 'Pod' || !pod.due) continue;
        if (pod.due.at <= this.now) this.delete(pod, pod.due.at);
        else this.#quietUntil = Math.min(this.#quietUntil, pod.due.at);
      }
  }

  #node(number: number) {
    const node = this.#nodes.get(number) ?? { taints: new TaintList(), pods: new Set<ForecastObject>() };
    this.#nodes.set(number, node);
    return node;
  }

  #takeOffNodes(object: ForecastObject): void {
    for (const node of object.nodes) this.#node(node).pods.delete(object);
  }

  #scaled(tolerations: Toleration[]): Toleration[] {
    return tolerations.map((toleration) =>
      toleration.tolerationSeconds
        ? { ...toleration, tolerationSeconds: toleration.tolerationSeconds * this.timeScale }
        : toleration,
    );
  }

  #firstDue({ tolerations = [], nodes, createdAt, editedAt }: ForecastObject, among?: AppliedTaint[]): Due | undefined {
    const taints = among ?? nodes.flatMap((node) => this.#node(node).taints.deciding(tolerations));
    return firstDue(nodeTaints, { tolerations, taints, boundAt: createdAt, editedAt });
  }

  #setDue(pod: ForecastObject, due: Due | undefined): void {
    pod.due = due;
    if (!due) return;
    if (pod.kind === 'Pod') this.#quietUntil = Math.min(this.#quietUntil, due.at);
    if (due.at <= this.horizon) this.latestDeadline = Math.max(this.latestDeadline, due.at);
  }
}
