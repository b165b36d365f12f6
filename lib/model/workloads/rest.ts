import { Delays } from '../history/delays.js';
import { hasEnded, isWorking, type PodLife, type WorkloadLife } from '../history/lives.js';
import type { Timeline } from '../history/timeline.js';
import { nextDueAt } from '../waits.js';
import { missingFrom } from './availability.js';
import { type PendingCause, pendingCauseFinder } from './pending.js';
import { whyRefused } from './refusals.js';

/** For how many lag budgets nothing must have changed, by what is still to come. */
const BUDGETS = {
  nothing: 0,
  /** A pod is missing, and the history shows why. */
  explained: 1,
  /** The scheduler's word stays on a pod until its next try. */
  scheduler: 2,
  /** A pod is on its way, or nothing shows why it is missing. */
  underWay: 15,
};

/** From when on every workload is whole or can get no further, as things stand. One that loops is left out. */
export function restsAt(timeline: Timeline): number {
  const { workloads, kubelets, actionEntries, refusals, start } = timeline;
  const causeOf = pendingCauseFinder(timeline);
  const all = workloads.all.filter((workload) => !kubelets.loops(workload));
  const budgets = all.reduce((most, workload) => Math.max(most, budgetsFor(workload, causeOf, timeline)), 0);
  if (budgets === 0) return -Infinity;
  // A drain repeats its requests for as long as they are refused.
  const actedAt = actionEntries.findLast(({ verb }) => verb !== 'evict')?.at ?? 0;
  const changedAt = all.reduce(
    (last, { pods }) => pods.reduce((at, pod) => Math.max(at, changeOf(pod)), last),
    actedAt,
  );
  // A controller that was refused a pod doubles its pause each time, so it may wait as long again.
  const isRefused = all.some((workload) => whyRefused(workload, timeline));
  const backOffMs = isRefused ? changedAt - (refusals.find(({ at }) => at > actedAt)?.at ?? changedAt) : 0;
  return Delays.ofStalls(timeline).after(changedAt, budgets * start.lagBudgetMs + Math.max(0, backOffMs));
}

function changeOf({ created, bound, readiness, endedAt = 0, deletedAt = 0, goneAt = 0 }: PodLife): number {
  return Math.max(created.to, bound?.to ?? 0, readiness.at(-1)?.at ?? 0, endedAt, deletedAt, goneAt);
}

function budgetsFor(workload: WorkloadLife, causeOf: (pod: PodLife) => PendingCause, timeline: Timeline): number {
  const present = workload.pods.filter((pod) => pod.goneAt === undefined && !hasEnded(pod));
  const ofPods = present.reduce((most, pod) => Math.max(most, budgetsOfPod(pod, causeOf, timeline)), 0);
  if (workload.kind === 'Pod' || missingFrom(workload, timeline) === 0) return ofPods;
  const hasLostOne = workload.pods.some(({ deletedAt }) => deletedAt !== undefined);
  const isExplained =
    !!whyRefused(workload, timeline) ||
    (workload.kind === 'StatefulSet'
      ? present.some(({ ready }) => !ready)
      : ['DaemonSet', 'Job'].includes(workload.kind) && hasLostOne);
  return Math.max(ofPods, isExplained ? BUDGETS.explained : BUDGETS.underWay);
}

function budgetsOfPod(pod: PodLife, causeOf: (pod: PodLife) => PendingCause, timeline: Timeline): number {
  const { node, deletedAt, finalizers, ready, phase, trouble, traits, taintIntervals } = pod;
  const hasKubelet = isWorking(node);
  if (deletedAt !== undefined) return hasKubelet && !finalizers ? BUDGETS.underWay : BUDGETS.nothing;
  if (taintIntervals.length > 0 && nextDueAt(pod, timeline) <= timeline.timeoutAt) return BUDGETS.underWay;
  if (ready) return BUDGETS.nothing;
  if (phase !== 'Pending') return hasKubelet && !trouble && !traits.gated ? BUDGETS.underWay : BUDGETS.nothing;
  const { kind } = causeOf(pod);
  if (kind === 'waiting' || kind === 'starting') return BUDGETS.underWay;
  return kind === 'scheduler' ? BUDGETS.scheduler : BUDGETS.explained;
}
