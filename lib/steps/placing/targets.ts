import type { NodeLife, PodLife } from '../../model/history/lives.js';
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
  ) {
    for (const pod of pods) if (pod.node) this.#byNode.set(pod.node, [...(this.#byNode.get(pod.node) ?? []), pod]);
  }

  countOn(nodes: readonly NodeLife[]): number {
    return nodes.reduce((sum, node) => sum + (this.#byNode.get(node)?.length ?? 0), 0);
  }

  /** Whether these nodes have fewer of its pods than other nodes, and only by the scheduler's choice. */
  isMissedOn(nodes: readonly NodeLife[]): boolean {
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
}

/** One for each workload of these pods. A part of a workload has the name that the step gave it. */
export function targetsOf(pods: readonly PodLife[], timeline: Timeline, nameOfPart?: string): Target[] {
  const chosen = new Set(placedAt(pods, timeline.now));
  return [...new Set([...chosen].map((pod) => timeline.workloads.of(pod)))].map(({ kind, name, pods: all }) => {
    const placed = placedAt(all, timeline.now);
    const own = placed.filter((pod) => chosen.has(pod));
    const whole = `${kind === 'Pod' ? 'pod' : kind} ${name}`;
    return new Target(own.length < placed.length ? `${nameOfPart ?? 'a pod'} of ${whole}` : whole, own);
  });
}

/** The pods that the Eviction API would refuse now, because their disruption budget has no room or they have two. */
export function guardedPods(timeline: Timeline): PodLife[] {
  const { workloads, now } = timeline;
  const podsOf = podFinder(timeline);
  const seen = new Set<PodLife>();
  return workloads.budgets.flatMap(({ specs }) => {
    const spec = specAt(specs, now);
    const pods = spec ? placedAt(podsOf(spec), now) : [];
    const scales = [...new Set(pods.map((pod) => workloads.of(pod)))].map((workload) => scaleAt(workload, now));
    const hasRoom = pods.filter(({ ready }) => ready).length > ((spec && requiredBy(spec, scales)) ?? Infinity);
    const guarded = pods.filter((pod) => !hasRoom || seen.has(pod));
    for (const pod of pods) seen.add(pod);
    return guarded;
  });
}
