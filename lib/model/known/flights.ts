import { deadlinesOf } from '../rules/deadlines/deadlines.js';
import type { PodOutcome } from '../rules/deadlines/pod-outcome.js';
import { delayOf, type FaultLife, type PodLife } from '../history/lives.js';
import type { LagBudget } from '../rules/deadlines/lag-budget.js';
import { overlap } from '../history/span.js';
import type { Timeline } from '../history/timeline.js';
import { RACE_MS, timed } from './timers.js';

/** An unhindered DELETE is answered within milliseconds of the watch showing it. */
export const IN_FLIGHT_MS = 50;
/** A looping workload has one pod after another under a name, and no fault of the controller's lasts that many. */
const MOST_NAMESAKES = 8;

export type Departed = PodLife & { deletedAt: number };

/** The earlier pods of its name, the latest first. */
export function namesakesOf(pod: PodLife): Departed[] {
  const earlier: Departed[] = [];
  for (let next = pod.previous; next?.deletedAt !== undefined && earlier.length < MOST_NAMESAKES; next = next.previous)
    earlier.push(next as Departed);
  return earlier;
}

/** Whether the controller's DELETE of it went through. */
export function wasEvicted(pod: Departed, lagBudget: LagBudget): boolean {
  if (pod.deletedByUsAt !== undefined) return false;
  return pod.deleteCallAt !== undefined || timed(deadlinesOf(pod, lagBudget)).length > 0;
}

export function heldCalls(timeline: Timeline): FaultLife[] {
  return [...timeline.faults.values()].filter(({ kind }) => kind === 'hold-reply' || kind === 'hold-request');
}

/** Until when the controller may have been at work on deleting this pod. -Infinity if it never set about it. */
function flightEndOf(pod: Departed, lagBudget: LagBudget, timeline: Timeline): number {
  const { deletedAt } = pod;
  const evicted = wasEvicted(pod, lagBudget);
  // One that the scenario deleted first is not found, and the controller tries four times more.
  const end = deletedAt + (evicted ? IN_FLIGHT_MS : RACE_MS);
  const fellDue = deadlinesOf(pod, lagBudget).some(({ windows }) => windows.some(({ due }) => due.from <= end));
  if (!evicted && !fellDue && pod.deleteCallAt === undefined) return -Infinity;
  const held = heldCalls(timeline)
    .flatMap((fault) => delayOf(fault, timeline.now) ?? [])
    .filter((delay) => overlap(delay, { from: deletedAt - RACE_MS, to: deletedAt + RACE_MS }));
  // A slow server holds the reply as surely as a fault does.
  const slow = timeline.stalls.filter(({ from, at }) => from <= deletedAt && deletedAt <= at);
  return Math.max(end, ...held.map(({ to }) => to), ...slow.map(({ at }) => at));
}

/** Until when the deletion of an earlier pod of this name may have been in flight. */
export function nameBusyUntil({ pod, lagBudget }: Pick<PodOutcome, 'pod' | 'lagBudget'>, timeline: Timeline): number {
  return Math.max(-Infinity, ...namesakesOf(pod).map((previous) => flightEndOf(previous, lagBudget, timeline)));
}
