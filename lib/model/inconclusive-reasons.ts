import { inSeconds, inWords } from '../support/duration.js';
import type { AssertionEntry } from './history/entry.js';
import type { PodOutcome } from './rules/deadlines/pod-outcome.js';
import { labelOf, type TaintInterval } from './history/lives.js';
import { LagBudget } from './rules/deadlines/lag-budget.js';
import { union } from './history/span.js';
import { formatTaint } from './kubernetes/taint.js';
import type { Timeline } from './history/timeline.js';

/** A reason not to pass. Violations after `from` are not to be trusted either; earlier ones stand. */
export interface InconclusiveReason {
  from: number;
  reason: string;
}

/** Whether the relay saw the controller manager write to the node just before this taint went. */
export function erasedByController(timeline: Timeline, node: string, { removed }: TaintInterval): boolean {
  const lagBudget = LagBudget.strict(timeline);
  return timeline.nodeCalls.some(
    ({ name, at }) => name === node && !!removed && at <= removed.to && removed.to <= lagBudget.reactBy(at),
  );
}

/** What kept the harness from seeing or acting, in order of time. */
export function doubtsOf(timeline: Timeline): InconclusiveReason[] {
  const { start, end } = timeline;
  const doubts: InconclusiveReason[] = timeline.doubts.map(({ from, reason }) => ({ from, reason }));

  if (start.mode !== 'watch') {
    for (const { node, at } of timeline.nodeFailures) {
      doubts.push({
        from: at - start.lagBudgetMs,
        reason: `node ${node} failed or was deleted at ${inSeconds(at)}, not by the scenario`,
      });
    }
    for (const node of timeline.nodes.values()) {
      for (const interval of node.removed) {
        if (
          !interval.ours ||
          interval.removedByUs ||
          !interval.removed ||
          erasedByController(timeline, node.name, interval)
        )
          continue;
        const reason = `someone else removed the taint ${formatTaint(interval.taint)} from ${node.name} at ${inSeconds(interval.removed.to)}`;
        doubts.push({ from: interval.removed.from, reason });
      }
    }
  }
  for (const { firedAt, kind, target } of timeline.faults.values()) {
    if (firedAt === undefined) doubts.push({ from: Infinity, reason: `the fault never fired: ${kind}, ${target}` });
  }
  if (!end) doubts.push({ from: Infinity, reason: 'the history breaks off before its end' });
  if (end?.outcome === 'interrupted') doubts.push({ from: Infinity, reason: 'interrupted' });
  return doubts.sort((a, b) => a.from - b.from || 0);
}

/** An eviction first seen as the harness came out of a stall may have been early, had we been looking. */
export function blindSpotOf(
  { pod, kind, allowed, deadline, evictedAt = 0 }: PodOutcome,
  timeline: Timeline,
): InconclusiveReason | undefined {
  if (kind !== 'on-time' || !allowed || !deadline?.seconds) return undefined;
  const slack = timeline.start.lagBudgetMs / 4;
  const stall = timeline.stalls.find(({ source, from, at }) => {
    return source !== 'api' && from < allowed.due.from - slack && at >= allowed.due.from && evictedAt <= at + slack;
  });
  if (!stall) return undefined;
  const reason = `the ${stall.source} stalled for ${inWords(stall.at - stall.from)} across the deadline of pod ${labelOf(pod)}`;
  return { from: Infinity, reason };
}

/** Whether the stalls before a failed assertion add up to as much as it missed by. */
export function stallExcuses({ claim, at }: AssertionEntry, fate: PodOutcome | undefined, timeline: Timeline): boolean {
  if (!claim || !fate) return false;
  const { evictedAt, deadline, lagBudget } = fate;
  const stalledMs = union(
    timeline.stalls.filter(({ from }) => from <= at).map(({ from, at: to }) => ({ from, to })),
  ).reduce((sum, { from, to }) => sum + to - from, 0);
  if (stalledMs === 0) return false;

  if (claim.outcome === 'evicted') {
    if (evictedAt === undefined) return false;
    // Gone before the step that was to cause it, by an earlier deadline that a prompt step would have withdrawn.
    if (evictedAt < claim.window.from) {
      return !!deadline?.withdrawn && deadline.withdrawn.to + lagBudget.budgetMs - evictedAt <= stalledMs;
    }
    return evictedAt - claim.window.to <= stalledMs;
  }
  const safeFrom = Math.min(claim.window.to, (deadline?.withdrawn?.to ?? Infinity) + lagBudget.budgetMs);
  return fate.kind === 'on-time' && safeFrom - (evictedAt ?? 0) <= stalledMs;
}
