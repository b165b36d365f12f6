import { inSeconds } from '../support/duration.js';
import { isPassive } from './history/modes.js';
import type { Timeline } from './history/timeline.js';
import { formatTaint } from './kubernetes/taint.js';
import { lostTaintsOf } from './rules/taints.js';
import { misplacedPod } from './workloads/scheduling.js';

/** From `from` on, the history cannot be trusted to be the scenario's own, or whole. What came before stands. */
export interface InconclusiveReason {
  from: number;
  reason: string;
}

/** The first thing that kept the harness from seeing or acting, if anything did. */
export function firstInconclusiveReason(timeline: Timeline): InconclusiveReason | undefined {
  const { start, doubts, nodeFailures } = timeline;
  const reasons: InconclusiveReason[] = [...doubts];
  if (!isPassive(start)) {
    reasons.push(...[misplacedPod(timeline) ?? []].flat());
    for (const { node, at } of nodeFailures) {
      const reason = `node ${node} failed or was deleted at ${inSeconds(at)}, not by the scenario`;
      reasons.push({ from: at - start.lagBudgetMs, reason });
    }
  }
  for (const { node, taint, removed, erased, operator } of lostTaintsOf(timeline)) {
    const reason = `${operator ? `operator ${operator}` : 'someone else'} removed the taint ${formatTaint(taint)} from ${node} at ${inSeconds(removed.to)}`;
    if (!erased) reasons.push({ from: removed.from, reason });
  }
  return reasons.sort((a, b) => a.from - b.from)[0];
}

export function trustedUntil(timeline: Timeline): number {
  return firstInconclusiveReason(timeline)?.from ?? Infinity;
}
