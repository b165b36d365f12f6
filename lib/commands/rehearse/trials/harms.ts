import type { Disruption, Problem } from '../../../history/rehearsal.js';
import { isWorking, livePodsOf, type WorkloadLife } from '../../../model/history/lives.js';
import { RealTime } from '../../../model/history/real-time.js';
import type { Timeline } from '../../../model/history/timeline.js';
import { formatTaint, type Taint } from '../../../model/kubernetes/taint.js';
import { requiredBy, scaleAt } from '../../../model/rules/budgets/budget.js';
import { availabilityOf } from '../../../model/workloads/availability.js';
import { outagesOf } from '../../../model/workloads/outages.js';
import { restsAt } from '../../../model/workloads/rest.js';
import type { Witness } from '../../../script/verbs/drain/witness.js';
import { guardedPods } from '../../../steps/placing/targets.js';
import { type Member, serves } from '../copy/copy.js';
import { blockageOf, budgetsOver, evictingTaints, type Reason, shortfallOf, unguardedOf } from './reasons.js';
import type { Stage } from './stage.js';

/** What a trial did to one workload. */
export interface Harm extends Pick<Problem, 'outcome' | 'downSeconds' | 'stillDown'> {
  member: Member;
  reason: Reason;
  /** The nodes that its ready pods were on when the trial began, by their names in the copy. */
  nodes: string[];
  /** The node whose drain took several pods, which were all that it had. */
  sharedNode?: string;
}

/** Reads from a trial's history what has become of each workload, from the moment when this is made. */
export class Harms implements Witness {
  /** The StatefulSets that serve on with fewer pods, as Kubernetes means them to. */
  readonly awaiting: Member[] = [];
  readonly #before = new Map<WorkloadLife, { member: Member; nodes: string[] }>();
  readonly #blocked = new Map<WorkloadLife, Reason>();
  readonly #waited = new Map<WorkloadLife, Reason>();
  readonly #timeline: Timeline;
  readonly #began: number;
  #outagesCountUntil = Infinity;

  constructor(private readonly stage: Stage) {
    const { runtime } = stage.t;
    [this.#timeline, this.#began] = [runtime.timeline, runtime.now()];
    for (const member of stage.copy.members) {
      const workload = stage.workloadOf(member);
      const ready = workload?.pods.filter((pod) => pod.ready) ?? [];
      const nodes = ready.flatMap(({ node }) => (node ? stage.nameOf(node) : []));
      if (workload) this.#before.set(workload, { member, nodes });
    }
  }

  /** An operator's pod stays, because nothing here would replace it, and its room would count as free. */
  readonly leaves: Witness['leaves'] = (pod) => {
    const workload = this.#timeline.workloads.of(pod);
    return this.#blocked.has(workload) || this.#before.get(workload)?.member.isOperated === true;
  };

  readonly isHopeless: Witness['isHopeless'] = (pod, { kind }) =>
    restsAt(this.#timeline) <= this.stage.t.runtime.now() &&
    (kind === 'webhook' || guardedPods(this.#timeline).includes(pod));

  readonly blocked: Witness['blocked'] = (_, holdups) => {
    for (const holdup of holdups) {
      const reason: Reason = holdup.blocks
        ? blockageOf(holdup, this.#timeline)
        : { kind: 'unclear', words: `its pod is ${holdup.cause}` };
      this.#blocked.set(this.#timeline.workloads.of(holdup.pod), reason);
    }
  };

  readonly waited: Witness['waited'] = (_, workload) => {
    if (availabilityOf(workload, this.#timeline).ready > 0) return;
    const reason = shortfallOf(workload, this.#timeline);
    const words = `it is down for as long as its node is being upgraded: ${reason.words}`;
    this.#waited.set(workload, { ...reason, words });
  };

  /** For a trial that now deletes pods itself. */
  stopCountingOutages(): void {
    this.#outagesCountUntil = this.stage.t.runtime.now();
  }

  /** Call it when the workloads have come to rest. */
  list(disruption: Disruption, taints: readonly Taint[] = []): Harm[] {
    const timeline = this.#timeline;
    timeline.now = this.stage.t.runtime.now();
    const realTime = new RealTime(timeline);
    return [...this.#before].flatMap(([workload, { member, nodes }]) => {
      const { ready, wanted } = availabilityOf(workload, timeline);
      const isStuck =
        ready < Math.min(nodes.length, wanted ?? Infinity) || (member.kind === 'Pod' && ready < nodes.length);
      const outages = outagesOf(workload, timeline).filter(
        ({ from, to }) =>
          nodes.length > 0 && from >= this.#began && (from < this.#outagesCountUntil || to === Infinity),
      );
      // How often an upgrade moves a pod is a matter of luck, so only the longest outage counts.
      const lengths = outages.map(({ from, to }) =>
        realTime.lengthFor(workload.pods, [{ from, to: Math.min(to, timeline.now) }]),
      );
      const downSeconds = Math.ceil(Math.max(0, ...lengths) / 100) / 10;
      const last = workload.pods.find(({ readiness }) => readiness.at(-1)?.at === outages[0]?.from)?.node;
      const isShared = disruption === 'upgrade' && nodes.length > 1 && outages.length > 0;
      const harm = (outcome: Harm['outcome'], reason: Reason): Harm[] => {
        const words = this.stage.inUsersWords(reason.words);
        return [
          {
            member,
            nodes,
            outcome,
            reason: { ...reason, words },
            downSeconds,
            ...(isShared && outcome === 'down' && last && { sharedNode: this.stage.nameOf(last) }),
            ...(nodes.length > 0 && ready === 0 && { stillDown: true }),
          },
        ];
      };

      const blockage = this.#blocked.get(workload);
      if (blockage) return harm('blocks', blockage);
      // A DaemonSet's pod goes down with its node, as it is meant to.
      if (!serves(member) || (member.kind === 'DaemonSet' && disruption !== 'taint')) return [];
      if (!isStuck && !timeline.kubelets.loops(workload))
        return downSeconds > 0 ? harm('down', this.#whyDown(workload, nodes, disruption, taints)) : [];
      const reason = shortfallOf(workload, timeline);
      if (reason.kind !== 'awaits-node' || !keepsItsBudget(workload, timeline)) return harm('stuck', reason);
      this.awaiting.push(member);
      return [];
    });
  }

  #whyDown(workload: WorkloadLife, nodes: string[], disruption: Disruption, all: readonly Taint[]): Reason {
    const taints = evictingTaints(workload, all);
    const waited = this.#waited.get(workload);
    if (waited) return waited;
    if (disruption === 'taint')
      return {
        kind: 'evicted-together',
        taints,
        words: `${taints.map(formatTaint).join(', ')} evicts all its pods at once, whatever a disruption budget says`,
      };
    if (nodes.length === 1) return { kind: 'one-replica', words: 'it has only one ready pod' };
    if (disruption === 'upgrade') return unguardedOf(workload, this.#timeline);
    if (new Set(nodes).size === 1) return { kind: 'one-node', words: `all its pods are on the node ${nodes[0] ?? ''}` };
    return { kind: 'one-zone', words: 'all its pods are in one zone' };
  }
}

/** Whether it still has a ready pod, and as many as its budgets ask for. */
function keepsItsBudget(workload: WorkloadLife, timeline: Timeline): boolean {
  const ready = livePodsOf(workload).filter((pod) => pod.ready && isWorking(pod.node));
  const required = (ready[0] ? budgetsOver(ready[0], timeline) : []).map(
    (spec) => requiredBy(spec, [scaleAt(workload, Infinity)]) ?? 0,
  );
  return ready.length >= Math.max(1, ...required);
}
