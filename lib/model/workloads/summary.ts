import { groupBy } from '../../support/group-by.js';
import { hasEnded, type WorkloadLife } from '../history/lives.js';
import type { Span } from '../history/span.js';
import type { Timeline } from '../history/timeline.js';
import { shortfallsOf } from '../rules/budgets/shortfalls.js';
import { round, type WorkloadSummary } from '../verdict.js';
import { availabilityOf, livePodsOf, missingFrom } from './availability.js';
import { describePendingCause } from './pending-words.js';
import { type PendingCause, pendingCauseFinder } from './pending.js';
import { disturbs, readyCountsOf } from './ready-counts.js';

const MOST_NAMES = 3;

/** What happened to each workload. A watch leaves out those to which nothing did. */
export function summariesOf(timeline: Timeline): WorkloadSummary[] {
  const isWatch = timeline.start.mode === 'watch';
  const shortfalls = shortfallsOf(timeline);
  const causeOf = pendingCauseFinder(timeline);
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
      const below = shortfalls.get(workload);
      return below ? { ...summary, ...belowBudget(workload, below, timeline.now) } : summary;
    });
}

function belowBudget({ pods }: WorkloadLife, spans: Span[], now: number): Partial<WorkloadSummary> {
  return {
    belowBudgetMs: round(spans.reduce((sum, { from, to }) => sum + to - from, 0)),
    ...(spans.at(-1)?.to === now && { stillBelowBudget: true }),
    ...(pods.some(({ node }) => node?.simulated) && { simulated: true }),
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
