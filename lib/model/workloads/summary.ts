import { groupBy } from '../../support/group-by.js';
import { hasEnded, livePodsOf, type WorkloadLife } from '../history/lives.js';
import { RealTime } from '../history/real-time.js';
import type { Timeline } from '../history/timeline.js';
import { shortfallsOf } from '../rules/budgets/shortfalls.js';
import { round, type WorkloadSummary } from '../verdict.js';
import { availabilityOf, missingFrom } from './availability.js';
import { outagesOf } from './outages.js';
import { describePendingCause } from './pending-words.js';
import { type PendingCause, pendingCauseFinder } from './pending.js';
import { disturbs, readyCountsOf } from './ready-counts.js';
import { whyRefused } from './refusals.js';

const MOST_NAMES = 3;

/** What happened to each workload. A watch leaves out those to which nothing did. */
export function summariesOf(timeline: Timeline): WorkloadSummary[] {
  const isWatch = timeline.start.mode === 'watch';
  const shortfalls = shortfallsOf(timeline);
  const causeOf = pendingCauseFinder(timeline);
  const realTime = new RealTime(timeline);
  const disturbances = timeline.actionEntries.filter(disturbs).map(({ at }) => at);

  return timeline.workloads.all
    .filter((workload) => !isWatch || hasChanged(workload))
    .map((workload) => {
      const { kind, name, namespace, pods } = workload;
      const live = livePodsOf(workload);
      const pending = live.filter(({ phase }) => phase === 'Pending');
      const terminating = pods.filter(({ deletedAt, goneAt }) => deletedAt !== undefined && goneAt === undefined);
      const endedIn = (phase: string) => pods.filter((pod) => (pod.phaseWhenDeleted ?? pod.phase) === phase).length;
      const summary: WorkloadSummary = {
        kind,
        name,
        namespace: timeline.namespaces.written(namespace),
        wanted: availabilityOf(workload, timeline).wanted,
        ready: readyCountsOf(workload, disturbances),
        pending: pending.length,
        terminating: terminating.length,
        ...downtimeOf(workload, realTime, timeline),
      };
      const count = (field: 'missing' | 'succeeded' | 'failed' | 'onDeletedNode', pods: number) => {
        if (pods > 0) summary[field] = pods;
      };
      count('missing', missingFrom(workload, timeline));
      count('succeeded', endedIn('Succeeded'));
      count('failed', endedIn('Failed'));
      count('onDeletedNode', live.filter(({ node }) => timeline.nodes.get(node?.name ?? '')?.gone).length);
      if (pending.length > 0) summary.pendingCauses = countedCauses(pending.map(causeOf));
      if (terminating.length > 0) summary.terminatingPods = terminating.slice(0, MOST_NAMES).map((pod) => pod.name);
      const [refusal, below] = [whyRefused(workload, timeline), shortfalls.get(workload)];
      if (refusal) summary.refusal = refusal;
      if (below) summary.belowBudgetMs = round(realTime.lengthFor(pods, below));
      if (below?.at(-1)?.to === timeline.now) summary.stillBelowBudget = true;
      if (pods.some(({ node }) => node?.simulated)) summary.simulated = true;
      return summary;
    });
}

function downtimeOf(workload: WorkloadLife, realTime: RealTime, timeline: Timeline): Partial<WorkloadSummary> {
  const outages = outagesOf(workload, timeline);
  if (outages.length === 0) return { downSeconds: 0 };
  const seen = outages.map(({ from, to }) => ({ from, to: Math.min(to, timeline.now) }));
  return {
    // However short an outage was, it is not rounded to none.
    downSeconds: Math.max(1, Math.round(realTime.lengthFor(workload.pods, seen) / 10)) / 100,
    ...(outages.at(-1)?.to === Infinity && { stillDown: true }),
  };
}

function hasChanged({ pods }: WorkloadLife): boolean {
  return pods.some(
    (pod) => !pod.initial || pod.readiness.some(({ at }) => at > 0) || ((pod.deletedAt ?? 0) > 0 && !hasEnded(pod)),
  );
}

function countedCauses(causes: PendingCause[]): NonNullable<WorkloadSummary['pendingCauses']> {
  return [...groupBy(causes, (cause) => describePendingCause(cause)).values()]
    .sort((a, b) => b.length - a.length)
    .map((alike) => ({ pods: alike.length, message: describePendingCause(alike[0], alike.length) }));
}
