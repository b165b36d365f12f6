import { hasEnded, isCrashing, type NodeLife, type PodLife, type WorkloadLife } from '../../model/history/lives.js';
import { shownName } from '../../model/history/namespace-index.js';
import type { Timeline } from '../../model/history/timeline.js';
import { podFinder, requiredBy, scaleAt, specAt } from '../../model/rules/budgets/budget.js';
import { couldHaveBeenOn, placedAt } from '../../model/workloads/scheduling.js';

/** A workload, or one pod of it, that a disturbance should meet. */
export class Target {
  /** Its pods that have a node now, by that node. */
  readonly #byNode = new Map<NodeLife, PodLife[]>();

  /** `label` is for people, and is the same in every attempt. */
  constructor(
    readonly label: string,
    readonly pods: readonly PodLife[],
    /** Finished or crashing pods that break its disruption budget. A drain that takes them all away mends the budget. */
    private readonly breakers: readonly PodLife[] = [],
  ) {
    for (const pod of pods) if (pod.node) this.#byNode.set(pod.node, [...(this.#byNode.get(pod.node) ?? []), pod]);
  }

  /** Of nodes that are drained in turn, only those count that come while its budget is still broken. */
  countOn(nodes: readonly NodeLife[]): number {
    return nodes.slice(0, this.#mendedAt(nodes)).reduce((sum, node) => sum + (this.#byNode.get(node)?.length ?? 0), 0);
  }

  /** Whether these nodes have fewer of its pods than other nodes, and only by the scheduler's choice. */
  isMissedOn(nodes: readonly NodeLife[]): boolean {
    if (this.breakers.length > 0 && this.countOn(nodes) > 0) return false;
    if (this.#mendedAt(nodes) < nodes.length && nodes.some((node) => this.#byNode.has(node))) return true;
    const others = [...this.#byNode].flatMap(([node, pods]) => (nodes.includes(node) ? [] : [pods]));
    const mayHave = (node: NodeLife) => others.some((pods) => pods.some((pod) => couldHaveBeenOn(pod, node)));
    const usable = nodes.filter((node) => this.#byNode.has(node) || mayHave(node));
    const counts = [
      ...usable.map((node) => this.countOn([node])),
      ...others.map((pods) => pods.filter((pod) => usable.some((node) => couldHaveBeenOn(pod, node))).length),
    ];
    const most = counts.sort((a, b) => b - a).slice(0, usable.length);
    return most.reduce((sum, count) => sum + count, 0) > this.countOn(nodes);
  }

  /** The index of the node whose drain takes the last of the breakers away. */
  #mendedAt(nodes: readonly NodeLife[]): number {
    const places = this.breakers.map(({ node }) => nodes.findIndex((one) => one === node));
    return places.length === 0 || places.includes(-1) ? nodes.length : Math.max(...places);
  }
}

/** One for each workload of these pods. A part of a workload has the name that the step gave it. */
export function targetsOf(
  pods: readonly PodLife[],
  timeline: Timeline,
  nameOfPart?: string,
  breakers?: Breakers,
): Target[] {
  const chosen = new Set(placedAt(pods, timeline.now));
  return [...new Set([...chosen].map((pod) => timeline.workloads.of(pod)))].map((workload) => {
    const { kind, pods: all } = workload;
    const placed = placedAt(all, timeline.now);
    const own = placed.filter((pod) => chosen.has(pod));
    const whole = `${kind === 'Pod' ? 'pod' : kind} ${shownName(workload)}`;
    return new Target(
      own.length < placed.length ? `${nameOfPart ?? 'a pod'} of ${whole}` : whole,
      own,
      breakers?.get(workload),
    );
  });
}

/** For each workload whose disruption budget they break, the pods that chance could have put elsewhere. */
export type Breakers = ReadonlyMap<WorkloadLife, PodLife[]>;

/**
 * A budget that needs the number of replicas cannot be worked out while it selects a Job's pod, even a finished one.
 * And a pod that crashes beside healthy ones may use up all that their budget allows.
 */
export function breakersOf(timeline: Timeline): Breakers {
  const { workloads, nodes, now } = timeline;
  const breakers = new Map<WorkloadLife, PodLife[]>();
  const isFree = (pod: PodLife) => [...nodes.values()].some((node) => node !== pod.node && couldHaveBeenOn(pod, node));
  for (const { spec, pods, placed, hasRoom } of budgetsOf(timeline)) {
    const breaks = (pod: PodLife) => requiredBy(spec, [scaleAt(workloads.of(pod), now)]) === undefined;
    const finished = pods.filter((pod) => hasEnded(pod) && breaks(pod));
    const crashing = hasRoom || !placed.some(({ ready }) => ready) ? [] : placed.filter(isCrashing);
    const found = finished.length > 0 ? finished : crashing;
    if (found.length === 0 || ![...found, ...placed].some(isFree)) continue;
    for (const pod of placed) breakers.set(workloads.of(pod), found);
  }
  return breakers;
}

/** The pods that the Eviction API would refuse now, because their disruption budget has no room or they have two. */
export function guardedPods(timeline: Timeline): PodLife[] {
  const seen = new Set<PodLife>();
  return budgetsOf(timeline).flatMap(({ placed, hasRoom }) => {
    const guarded = placed.filter((pod) => !hasRoom || seen.has(pod));
    for (const pod of placed) seen.add(pod);
    return guarded;
  });
}

/** Each disruption budget as it is now, with the pods that it counts. */
function budgetsOf(timeline: Timeline) {
  const { workloads, now } = timeline;
  const podsOf = podFinder(timeline);
  return workloads.budgets
    .flatMap(({ specs }) => specAt(specs, now) ?? [])
    .map((spec) => {
      const pods = podsOf(spec).filter(({ deletedAt }) => deletedAt === undefined);
      const placed = placedAt(pods, now);
      const scales = [...new Set(pods.map((pod) => workloads.of(pod)))].map((workload) => scaleAt(workload, now));
      const hasRoom = placed.filter(({ ready }) => ready).length > (requiredBy(spec, scales) ?? Infinity);
      return { spec, pods, placed, hasRoom };
    });
}
