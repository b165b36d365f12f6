import { hasEnded, type NodeLife, type PodLife, type WorkloadLife } from '../../model/history/lives.js';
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
    /** Finished pods that break its disruption budget. A drain that takes them all away mends the budget. */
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

/** For each workload whose disruption budget they break, the finished pods that chance could have put elsewhere. */
export type Breakers = ReadonlyMap<WorkloadLife, PodLife[]>;

/** A budget that needs the number of replicas cannot be worked out while it selects a Job's pod, even a finished one. */
export function breakersOf(timeline: Timeline): Breakers {
  const { workloads, nodes, now } = timeline;
  const [podsOf, breakers] = [podFinder(timeline), new Map<WorkloadLife, PodLife[]>()];
  const isFree = (pod: PodLife) => [...nodes.values()].some((node) => node !== pod.node && couldHaveBeenOn(pod, node));
  for (const spec of workloads.budgets.flatMap(({ specs }) => specAt(specs, now) ?? [])) {
    const pods = podsOf(spec).filter(({ deletedAt }) => deletedAt === undefined);
    const breaks = (pod: PodLife) => requiredBy(spec, [scaleAt(workloads.of(pod), now)]) === undefined;
    const [finished, placed] = [pods.filter((pod) => hasEnded(pod) && breaks(pod)), placedAt(pods, now)];
    if (finished.length === 0 || ![...finished, ...placed].some(isFree)) continue;
    for (const pod of placed) breakers.set(workloads.of(pod), finished);
  }
  return breakers;
}

/** The pods that the Eviction API would refuse now, because their disruption budget has no room or they have two. */
export function guardedPods(timeline: Timeline): PodLife[] {
  const { workloads, now } = timeline;
  const podsOf = podFinder(timeline);
  const seen = new Set<PodLife>();
  return workloads.budgets.flatMap(({ specs }) => {
    const spec = specAt(specs, now);
    const pods = spec ? placedAt(podsOf(spec), now) : [];
    const counted = spec ? podsOf(spec).filter(({ deletedAt }) => deletedAt === undefined) : [];
    const scales = [...new Set(counted.map((pod) => workloads.of(pod)))].map((workload) => scaleAt(workload, now));
    const hasRoom = pods.filter(({ ready }) => ready).length > ((spec && requiredBy(spec, scales)) ?? Infinity);
    const guarded = pods.filter((pod) => !hasRoom || seen.has(pod));
    for (const pod of pods) seen.add(pod);
    return guarded;
  });
}
