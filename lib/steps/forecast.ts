import type { RecordedOperator } from '../model/history/operators.js';
import {
  afterAdmission,
  afterDaemonSetController,
  type DefaultSeconds,
} from '../model/kubernetes/default-tolerations.js';
import { ORPHANS_GO_MS } from '../model/kubernetes/pod-collector.js';
import type { Labels } from '../model/kubernetes/selector.js';
import {
  EFFECTS,
  NOT_READY,
  sameTaint,
  selects,
  type Taint,
  type TaintSelector,
  UNREACHABLE,
} from '../model/kubernetes/taint.js';
import { type Toleration, withEdits } from '../model/kubernetes/toleration.js';
import { type Due, firstDue } from '../model/rules/deadlines/due.js';
import type { Evictor } from '../model/rules/deadlines/evictor.js';
import { evictorsOf } from '../model/rules/deadlines/evictors.js';
import type { TimeScale } from '../install/time-scale.js';
import { type ForecastClaim, ForecastDevices } from './forecast-devices.js';
import { type KindAndName, ObjectRegistry } from './object-registry.js';

/** An object as a step creates it. A workload stands for its pods. */
export interface NewObject extends KindAndName {
  /** Its tolerations as they were written. Absent if it has no pods. */
  written?: Toleration[];
  /** The labels of its pods, by which an operator selects them. */
  labels?: Labels;
  claim?: ForecastClaim;
  gracePeriodSeconds?: number;
  /** Kubernetes may delete it by itself, or a step may have met it in a way that the forecast cannot follow. */
  isUncertain?: boolean;
  /** Its pods have ended when its step is over, so no step waits for their eviction. */
  isFinished?: boolean;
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
  /** That is for its deadline, and not by a step. */
  wasDue?: true;
}

interface AppliedTaint {
  taint: Taint;
  since: number;
}

/**
 * What the steps will lead to if each takes no time and the cluster keeps the rule. It is for refusing and for aiming
 * steps, and never for a verdict. Times are in milliseconds, at the time scale.
 */
export class Forecast {
  now = 0;
  /** The latest deadline that any pod has had, withdrawn or not, up to the horizon. */
  latestDeadline = 0;
  readonly objects = new ObjectRegistry<ForecastObject>(({ written }) => written !== undefined);
  /** The key of each failed node's taints. */
  readonly failedNodes = new Map<number, string>();
  readonly deletedNodes = new Set<number>();
  readonly #devices = new ForecastDevices();
  /** By node, in the order in which they were applied. */
  readonly #taints = new Map<number, AppliedTaint[]>();
  readonly #evictors: Evictor[];
  readonly #operatorsTaints: TaintSelector[];
  /** By operator. */
  readonly #restartedAt = new Map<string | undefined, number>();

  constructor(
    private readonly scale: TimeScale,
    readonly horizon: number,
    operators: readonly RecordedOperator[] = [],
    private readonly defaults?: DefaultSeconds,
  ) {
    this.#evictors = evictorsOf({ operators });
    this.#operatorsTaints = operators.flatMap(({ evicts }) => evicts.flatMap(({ taint }) => taint ?? []));
  }

  /** The pods and workloads that have not been evicted or deleted. */
  get remaining(): ForecastObject[] {
    return this.objects.all.filter(({ written, deletedAt }) => written && deletedAt === undefined);
  }

  /** Those of the remaining ones that are on this node, or may be. */
  podsOn(node: number): ForecastObject[] {
    return this.remaining.filter(({ nodes }) => nodes.includes(node));
  }

  taintsOn(node: number): Taint[] {
    return (this.#taints.get(node) ?? []).map(({ taint }) => taint);
  }

  hasTaint(node: number, selector: TaintSelector): boolean {
    return this.taintsOn(node).some((taint) => selects(selector, taint));
  }

  /** Its first deadline under the taints that are there now. */
  dueOf(pod: ForecastObject, on = pod.nodes): Due | undefined {
    const { tolerations = [], labels, claim, createdAt, editedAt } = pod;
    const taints = on.flatMap((node) =>
      deciding(this.#taints.get(node) ?? [], [...tolerations, ...this.#operatorsTaints]),
    );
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
    const { kind, written } = wanted;
    const { now } = this;
    // A pod that is made again is given as the old one, with what has changed.
    const object: ForecastObject = {
      ...wanted,
      createdAt: now,
      editedAt: now,
      deletedAt: undefined,
      wasDue: undefined,
    };
    this.objects.add(object);
    if (!written) return object;

    const scaled = this.#scaled(written);
    object.tolerations = afterAdmission(
      kind === 'DaemonSet' ? afterDaemonSetController(scaled, false) : scaled,
      this.defaults,
    );
    return object;
  }

  /** A node that no step has named before. It may run `known`, and whatever may use any node. */
  addNode(node: number, known?: ForecastObject): void {
    for (const object of this.remaining) {
      if (object !== known && (isBound(object) || !object.mayUseAnyNode)) continue;
      object.nodes = [...object.nodes, node];
    }
  }

  delete(object: ForecastObject, at = this.now): void {
    object.deletedAt ??= at;
  }

  /** Its pods are evicted. A workload may come back to a healthy node, but has left a failed one. */
  drain(node: number): void {
    for (const object of this.podsOn(node)) {
      if (isBound(object)) this.delete(object);
      else if (object.kind !== 'DaemonSet' && this.failedNodes.has(node)) takeOff(object, node);
    }
  }

  /** A timer that is running goes on, and the garbage collector takes the other pods. */
  deleteNode(node: number): void {
    this.deletedNodes.add(node);
    this.failedNodes.delete(node);
    for (const object of this.podsOn(node)) {
      if (isBound(object)) this.delete(object, Math.min(this.dueAt(object), this.now + ORPHANS_GO_MS));
      else takeOff(object, node);
    }
  }

  tolerate(pod: ForecastObject, tolerations: Toleration[]): void {
    pod.tolerations = withEdits(pod.tolerations ?? [], this.#scaled(tolerations));
    pod.editedAt = this.now;
  }

  /** It may keep its timers. The forecast takes the later reading, in which it counts them all again. */
  restartOperator(name: string): void {
    this.#restartedAt.set(name, this.now);
  }

  /** One update of a node. A taint overwrites one with the same key and effect. */
  updateTaints(node: number, { remove = [], add = [] }: { remove?: TaintSelector[]; add?: Taint[] }): void {
    const without = (standing: AppliedTaint[], selectors: TaintSelector[]) =>
      standing.filter(({ taint }) => !selectors.some((selector) => selects(selector, taint)));
    const kept = without(this.#taints.get(node) ?? [], remove);
    const added = add.filter((taint) => !kept.some((one) => sameTaint(one.taint, taint)));
    this.#taints.set(node, [...without(kept, added), ...added.map((taint) => ({ taint, since: this.now }))]);
  }

  /** One write of a rule or of a slice. */
  updateDeviceTaints(device: string, by: string, change: { remove?: TaintSelector[]; add?: Taint[] }): void {
    this.#devices.update(device, by, change, this.now);
  }

  /** Lets time pass. A bare pod that falls due is evicted, and a workload goes on with new pods. */
  advanceTo(time: number): void {
    this.now = Math.max(this.now, time);
    for (const pod of this.remaining) {
      const nodes = pod.nodes.filter((node) => pod.claim ?? this.#taints.get(node)?.length);
      const deadlines = nodes.flatMap((node) => this.dueOf(pod, [node])?.at ?? []);
      this.latestDeadline = Math.max(this.latestDeadline, ...deadlines.filter((at) => at <= this.horizon));
      const first = Math.min(...deadlines);
      if (pod.kind === 'Pod' && first <= this.now) [pod.deletedAt, pod.wasDue] = [first, true];
    }
  }

  #scaled(tolerations: Toleration[]): Toleration[] {
    return tolerations.map((toleration) => this.scale.toleration(toleration));
  }
}

/** The taints that can give a pod its first deadline. All keys that nothing names are tolerated alike, so the oldest counts. */
function deciding(standing: AppliedTaint[], naming: { key?: string }[]): AppliedTaint[] {
  const keys = [NOT_READY, UNREACHABLE, ...naming.flatMap(({ key }) => key ?? [])];
  const oldest = EFFECTS.map((effect) =>
    standing.find(({ taint }) => taint.effect === effect && !keys.includes(taint.key)),
  );
  return standing.filter((one) => oldest.includes(one) || keys.includes(one.taint.key));
}

function takeOff(object: ForecastObject, node: number): void {
  object.nodes = object.nodes.filter((other) => other !== node);
}

/** Whether it is a pod whose node is known. The scheduler may put any other on any node. */
export function isBound({ kind, scheduled }: ForecastObject): boolean {
  return kind === 'Pod' && !scheduled;
}
