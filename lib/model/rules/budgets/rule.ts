import { inSeconds } from '../../../support/duration.js';
import { Delays } from '../../history/delays.js';
import { type BudgetLife, labelOf, type PodLife, type WorkloadLife } from '../../history/lives.js';
import type { BudgetEntry } from '../../history/object-entries.js';
import type { Span } from '../../history/span.js';
import type { Timeline } from '../../history/timeline.js';
import { round, violationFrom } from '../../verdict.js';
import { holdsWatch } from '../deadlines/node-taints/conduct.js';
import type { PodOutcome } from '../deadlines/pod-outcome.js';
import type { Check, Rule } from '../rule.js';
import { type ApiEviction, apiEvictionsOf } from './api-evictions.js';
import { covers, describeBudget, podsUnder, requiredBy, scaleAt, specAt } from './budget.js';

/** One budget, with all that its checks share. */
interface Guard {
  budget: BudgetLife;
  pods: PodLife[];
  evictions: ReadonlyMap<PodLife, ApiEviction>;
  timeline: Timeline;
}

/**
 * The Eviction API never takes a workload below its disruption budget. There is one check for each pod under a budget
 * that it evicted, or refused to evict.
 */
export function budgetRule(outcomes: readonly PodOutcome[]): Rule {
  return (timeline) => {
    const { budgets } = timeline.workloads;
    if (budgets.length === 0) return [];
    const evictions = apiEvictionsOf(outcomes, timeline);
    const asked = [...timeline.pods.values()].filter((pod) => evictions.has(pod) || pod.evictionRequests.length > 0);

    return budgets.flatMap((budget) => {
      const concerned = asked.filter((pod) => budget.specs.some((spec) => covers(spec, pod)));
      const guard = { budget, pods: concerned.length > 0 ? podsUnder(budget, timeline) : [], evictions, timeline };
      return concerned.flatMap((pod) => {
        const eviction = evictions.get(pod);
        return (eviction ? checkEviction(eviction, guard) : checkRefusal(pod, budget)) ?? [];
      });
    });
  };
}

function checkRefusal(pod: PodLife, { specs }: BudgetLife): Check | undefined {
  const refusal = pod.evictionRequests.find(
    ({ status, sentAt }) => status === 429 && covers(specAt(specs, sentAt), pod),
  );
  return refusal && { status: 'met', at: refusal.answeredAt ?? refusal.sentAt, pod, kind: 'budget' };
}

/**
 * The API server goes by the budget's status, which the disruption controller writes and which may be a lag budget
 * old. So it is wrong only if the eviction broke the budget on every reading of that time.
 */
function checkEviction(eviction: ApiEviction, guard: Guard): Check | undefined {
  const { pod, sentAt, seenAt: at } = eviction;
  const { budget, timeline } = guard;
  const spec = specAt(budget.specs, sentAt);
  if (!spec || !covers(spec, pod)) return undefined;
  if (!eviction.wasReady && spec.unhealthyPodEvictionPolicy === 'AlwaysAllow') return undefined;

  const pods = guard.pods.filter((other) => covers(spec, other));
  const delays = Delays.ofStalls(timeline).withFaults(timeline, (fault) =>
    pods.some(({ name }) => holdsWatch(fault, 'pods', name)),
  );
  const { lagBudgetMs } = timeline.start;
  const known = { from: delays.before(sentAt, lagBudgetMs), to: at };
  const unsure = { from: known.from, to: delays.after(at, lagBudgetMs) };
  const required = leastRequired(spec, eviction, pods, unsure, timeline);
  if (required === undefined) return undefined;

  const left = pods.filter((other) => other !== pod && wasReadyIn(other, { from: at, to: at })).length;
  if (left >= required) return { status: 'met', at, pod, kind: 'budget' };

  const mayCount = (other: PodLife) => {
    const earlier = guard.evictions.get(other);
    // The API server itself takes a ready pod off the status as it evicts it, so that is never out of date.
    const wasTakenOff = earlier?.wasReady && earlier.seenAt <= at && earlier.sentAt >= spec.at;
    return !wasTakenOff && wasReadyIn(other, known);
  };
  const wasRelabelled = [...timeline.pods.values()].some(
    ({ namespace, relabelledAt = -Infinity }) => namespace === pod.namespace && relabelledAt >= known.from,
  );
  const wasUnseen = pods.some(({ initial }) => initial) && known.from < 0;
  const wasEdited = budget.specs.some(
    (one) => one.at > sentAt && mayPrecede(one.at, at, unsure, `PodDisruptionBudget/${budget.name}`, timeline),
  );
  if (pods.filter(mayCount).length >= required || wasRelabelled || wasUnseen || wasEdited) return undefined;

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

/** The watches are not ordered with each other, so a change that was seen just after an eviction may have come before it. */
function mayPrecede(
  seenAt: number,
  evictedAt: number,
  unsure: Span,
  object: string,
  { actionEntries }: Timeline,
): boolean {
  const isOursAndLater = actionEntries.some(
    (action) => 'object' in action && action.object === object && action.at > evictedAt && action.at <= seenAt,
  );
  return seenAt <= unsure.to && !isOursAndLater;
}

function leastRequired(
  spec: BudgetEntry,
  { pod, seenAt }: ApiEviction,
  pods: PodLife[],
  unsure: Span,
  timeline: Timeline,
): number | undefined {
  const wasThereThroughout = ({ created, goneAt = Infinity }: PodLife) => created.to <= unsure.from && goneAt >= seenAt;
  const workloads = new Set([pod, ...pods.filter(wasThereThroughout)].map((one) => timeline.workloads.of(one)));
  const leastScale = (workload: WorkloadLife) => {
    const object = `${workload.kind}/${workload.name}`;
    const changes = workload.specs.filter(
      ({ at }) => at > unsure.from && mayPrecede(at, seenAt, unsure, object, timeline),
    );
    const first = scaleAt(workload, unsure.from);
    return first && Math.min(first, ...changes.map(({ replicas = 0 }) => replicas));
  };
  return requiredBy(spec, [...workloads].map(leastScale));
}

/** As Kubernetes counts: a pod of a deleted node keeps its Ready condition until it is collected. */
function wasReadyIn({ readiness, node, deletedAt = Infinity }: PodLife, { from, to }: Span): boolean {
  return readiness.some(({ at, ready }, index) => {
    const until = readiness[index + 1]?.at ?? Infinity;
    return ready && at <= to && (until === node?.gone?.to ? deletedAt : until) > from;
  });
}
