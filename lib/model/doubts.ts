import { inSeconds, inWords } from './duration.js';
import type { AssertionEntry } from './entry.js';
import type { Fate } from './fate.js';
import { labelOf, type Spell } from './lives.js';
import { Patience } from './patience.js';
import { union } from './span.js';
import { formatTaint } from './taint.js';
import type { Timeline } from './timeline.js';

/** A reason not to pass. Violations after `from` are not to be trusted either; earlier ones stand. */
export interface Doubt {
  from: number;
  reason: string;
}

/** Whether the relay saw the controller manager write to the node just before this taint went. */
export function erasedByController(timeline: Timeline, node: string, { removed }: Spell): boolean {
  const patience = Patience.strict(timeline);
  return timeline.nodeCalls.some(
    ({ name, at }) => name === node && !!removed && at <= removed.to && removed.to <= patience.reactBy(at),
  );
}

/** What kept the harness from seeing or acting, in order of time. */
export function doubtsOf(timeline: Timeline): Doubt[] {
  const { start, end } = timeline;
  const doubts: Doubt[] = timeline.doubts.map(({ from, reason }) => ({ from, reason }));

  if (start.mode !== 'watch') {
    for (const { node, at } of timeline.nodeFailures) {
      doubts.push({
        from: at - start.lagBudgetMs,
        reason: `node ${node} failed or was deleted at ${inSeconds(at)}, not by the scenario`,
      });
    }
    for (const node of timeline.nodes.values()) {
      for (const spell of node.removed) {
        if (!spell.ours || spell.removedByUs || !spell.removed || erasedByController(timeline, node.name, spell))
          continue;
        const reason = `someone else removed the taint ${formatTaint(spell.taint)} from ${node.name} at ${inSeconds(spell.removed.to)}`;
        doubts.push({ from: spell.removed.from, reason });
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
  { pod, outcome, reading, deadline, evictedAt = 0 }: Fate,
  timeline: Timeline,
): Doubt | undefined {
  if (outcome !== 'on-time' || !reading || !deadline?.seconds) return undefined;
  const slack = timeline.start.lagBudgetMs / 4;
  const stall = timeline.stalls.find(({ source, from, at }) => {
    return source !== 'api' && from < reading.due.from - slack && at >= reading.due.from && evictedAt <= at + slack;
  });
  if (!stall) return undefined;
  const reason = `the ${stall.source} stalled for ${inWords(stall.at - stall.from)} across the deadline of pod ${labelOf(pod)}`;
  return { from: Infinity, reason };
}

/** Whether the stalls before a failed assertion add up to as much as it missed by. */
export function stallExcuses({ claim, at }: AssertionEntry, fate: Fate | undefined, timeline: Timeline): boolean {
  if (!claim || !fate) return false;
  const { evictedAt, deadline, patience } = fate;
  const stalledMs = union(
    timeline.stalls.filter(({ from }) => from <= at).map(({ from, at: to }) => ({ from, to })),
  ).reduce((sum, { from, to }) => sum + to - from, 0);
  if (stalledMs === 0) return false;

  if (claim.outcome === 'evicted') {
    if (evictedAt === undefined) return false;
    // Gone before the step that was to cause it, by an earlier deadline that a prompt step would have withdrawn.
    if (evictedAt < claim.window.from) {
      return !!deadline?.withdrawn && deadline.withdrawn.to + patience.budgetMs - evictedAt <= stalledMs;
    }
    return evictedAt - claim.window.to <= stalledMs;
  }
  const safeFrom = Math.min(claim.window.to, (deadline?.withdrawn?.to ?? Infinity) + patience.budgetMs);
  return fate.outcome === 'on-time' && safeFrom - (evictedAt ?? 0) <= stalledMs;
}
