import { inSeconds } from '../../../support/duration.js';
import { isAbout, type Namespaced } from '../../history/namespace-index.js';
import { groupBy } from '../../../support/group-by.js';
import { Delays } from '../../history/delays.js';
import { type BudgetLife, labelOf, type PodLife, type WorkloadLife } from '../../history/lives.js';
import type { BudgetEntry } from '../../history/object-entries.js';
import { exactly, type Span } from '../../history/span.js';
import type { Timeline } from '../../history/timeline.js';
import { round, violationFrom } from '../../verdict.js';
import { holdsWatch } from '../deadlines/node-taints/behaviour.js';
import type { PodOutcome } from '../deadlines/pod-outcome.js';
import type { Check, Rule } from '../rule.js';
import { type ApiEviction, apiEvictionsOf } from './api-evictions.js';
import { describeBudget, podFinder, requiredBy, scaleAt, specAt } from './budget.js';
import { ReadyPods, wasReadyIn } from './ready-pods.js';

/** One version of one budget, with all that its checks share. */
interface Guard {
  budget: BudgetLife;
  spec: BudgetEntry;
  ready: ReadyPods;
  /** Of the pods that it selects, those that a controller keeps. */
  podsByWorkload: [PodLife, ...PodLife[]][];
  /** A history has only a pod's last labels, so these may have been selected before. */
  relabelled: PodLife[];
  /** Some of its pods are older than the history. */
  hasUnseenPast: boolean;
  delays: Delays;
  evictions: ReadonlyMap<PodLife, ApiEviction>;
  timeline: Timeline;
}

/**
 * The Eviction API never takes a workload below its disruption budget. There is one check for each pod under a budget
 * that it evicted, or refused to evict.
 */
export function budgetRule(outcomes: readonly PodOutcome[]): Rule {
  return (timeline) => {
    const { workloads } = timeline;
    if (workloads.budgets.length === 0) return [];
    const evictions = apiEvictionsOf(outcomes, timeline);
    const podsOf = podFinder(timeline);
    const stalls = Delays.ofStalls(timeline);
    const relabelled = [...timeline.pods.values()].filter(({ relabelledAt }) => relabelledAt !== undefined);

    const guardOf = (budget: BudgetLife, spec: BudgetEntry, pods: PodLife[]): Guard => {
      const selected = new Set(pods);
      const kept = pods.filter(({ owner }) => owner);
      return {
        budget,
        spec,
        ready: new ReadyPods(pods),
        podsByWorkload: [...groupBy(kept, (pod) => `${workloads.of(pod).kind}/${workloads.of(pod).name}`).values()],
        relabelled: relabelled.filter((pod) => pod.namespace === spec.namespace && !selected.has(pod)),
        hasUnseenPast: pods.some(({ initial }) => initial),
        delays: stalls.withFaults(timeline, (fault) => pods.some((pod) => holdsWatch(fault, 'pods', pod))),
        evictions,
        timeline,
      };
    };

    return workloads.budgets.flatMap((budget) =>
      budget.specs.flatMap((spec) => {
        const pods = spec.gone ? [] : podsOf(spec);
        const held = (at: number) => specAt(budget.specs, at) === spec;
        let guard: Guard | undefined;
        return pods.flatMap((pod) => {
          const eviction = evictions.get(pod);
          if (!eviction || !held(eviction.sentAt)) return checkRefusal(pod, held) ?? [];
          guard ??= guardOf(budget, spec, pods);
          return checkEviction(eviction, guard) ?? [];
        });
      }),
    );
  };
}

function checkRefusal(pod: PodLife, held: (at: number) => boolean): Check | undefined {
  const refusal = pod.evictionRequests.find(({ status, sentAt }) => status === 429 && held(sentAt));
  return refusal && { status: 'met', at: refusal.answeredAt ?? refusal.sentAt, pod, kind: 'budget' };
}

/**
 * The API server goes by the budget's status, which the disruption controller writes and which may be a lag budget
 * old. So it is wrong only if the eviction broke the budget on every reading of that time.
 */
function checkEviction(eviction: ApiEviction, guard: Guard): Check | undefined {
  const { pod, sentAt, seenAt: at } = eviction;
  const { budget, spec, delays, timeline } = guard;
  if (!eviction.wasReady && spec.unhealthyPodEvictionPolicy === 'AlwaysAllow') return undefined;

  const { lagBudgetMs } = timeline.start;
  const known = { from: delays.before(sentAt, lagBudgetMs), to: at };
  const unsure = { from: known.from, to: delays.after(at, lagBudgetMs) };
  const required = leastRequired(eviction, unsure, guard);
  if (required === undefined) return undefined;

  const left = guard.ready.countAt(at);
  if (left >= required) return { status: 'met', at, pod, kind: 'budget' };

  const wasEdited = budget.specs.some(
    (one) => one.at > sentAt && mayPrecede(one.at, at, unsure, { ...budget, kind: 'PodDisruptionBudget' }, timeline),
  );
  const wasUnseen = guard.hasUnseenPast && known.from < 0;
  if (wasEdited || wasUnseen || wasRelabelledSince(pod, known.from)) return undefined;
  if (left + mayStillCount(known, guard) >= required) return undefined;

  const violation = violationFrom({
    kind: 'budget',
    expected: `the Eviction API to refuse pod ${labelOf(pod)}, as ${describeBudget(spec)} requires ${required} ready`,
    observed: `it evicted the pod at ${inSeconds(at)}, which left ${left} ready`,
    atMs: round(at),
    pod: pod.name,
    uid: pod.uid,
  });
  return { status: 'violated', at, pod, violation, explain: () => undefined };
}

/** How many more pods a status from this span may count than were ready at its end. */
function mayStillCount(span: Span, { ready, relabelled, evictions, spec }: Guard): number {
  // The API server itself takes a ready pod off the status as it evicts it, so that is never out of date.
  const wasTakenOff = (pod: PodLife) => {
    const eviction = evictions.get(pod);
    return eviction?.wasReady && eviction.seenAt <= span.to && eviction.sentAt >= spec.at;
  };
  const former = relabelled.filter((pod) => wasRelabelledSince(pod, span.from) && wasReadyIn(pod, span));
  const lost = ready.lostIn(span).filter((pod) => !wasTakenOff(pod) && !wasReadyIn(pod, exactly(span.to)));
  return new Set(lost).size + former.length;
}

function wasRelabelledSince({ relabelledAt = -Infinity }: PodLife, at: number): boolean {
  return relabelledAt >= at;
}

/** The watches are not ordered with each other, so a change that was seen just after an eviction may have come before it. */
function mayPrecede(
  seenAt: number,
  evictedAt: number,
  unsure: Span,
  object: Namespaced & { kind: string },
  timeline: Timeline,
): boolean {
  return (
    seenAt <= unsure.to &&
    !timeline.actionEntries.some(
      (action) => action.at > evictedAt && action.at <= seenAt && isAbout(action, object, timeline),
    )
  );
}

function leastRequired({ pod, seenAt }: ApiEviction, unsure: Span, guard: Guard): number | undefined {
  const { spec, podsByWorkload, timeline } = guard;
  const own = timeline.workloads.of(pod);
  const wasSurelyCounted = (other: PodLife) =>
    other.created.to <= unsure.from && (other.goneAt ?? Infinity) >= seenAt && !wasRelabelledSince(other, unsure.from);
  const others = podsByWorkload.flatMap((pods) => {
    const workload = timeline.workloads.of(pods[0]);
    return workload !== own && pods.findLast(wasSurelyCounted) ? workload : [];
  });
  const leastScale = (workload: WorkloadLife) => {
    const changes = workload.specs.filter(
      ({ at }) => at > unsure.from && mayPrecede(at, seenAt, unsure, workload, timeline),
    );
    const first = scaleAt(workload, unsure.from);
    return first && Math.min(first, ...changes.map(({ replicas = 0 }) => replicas));
  };
  return requiredBy(spec, [own, ...others].map(leastScale));
}
