import type { Deadline } from '../deadlines.js';
import type { Fate } from '../fate.js';
import type { Patience } from '../patience.js';
import { shift, type Span, within } from '../span.js';

/** Steps closer than this can reach the controller as one, or out of order. No race struck after a longer pause. */
export const RACE_MS = 500;

/** A timer that the controller would set and then leave alone. */
export interface KeptTimer {
  setBy: Deadline;
  window: Span;
  /** When the last deadline that keeps it alive was withdrawn. */
  cancelledAt: number;
}

/**
 * The timers of a controller that sets one when a pod first has a deadline, and drops it only when the pod has
 * none. `keepers` are the deadlines that keep a timer alive.
 */
export function keptTimers(keepers: readonly Deadline[], patience: Patience): KeptTimer[] {
  const ordered = keepers.toSorted((a, b) => a.since.to - b.since.to);
  const soonAfter = (at: number) => patience.reactBy(at, RACE_MS);
  const timed = ordered.filter(({ seconds }) => seconds !== Infinity);

  return timed.flatMap((setBy) => {
    // It sets no timer if the controller had surely set one before, and has surely not dropped it.
    const preceded = timed.some(
      ({ since, withdrawn }) =>
        soonAfter(since.to) < setBy.since.from && (withdrawn?.from ?? Infinity) > setBy.since.to,
    );
    if (preceded) return [];
    let cancelledAt = setBy.withdrawn?.to ?? Infinity;
    for (const { since, withdrawn } of ordered) {
      if (since.from <= soonAfter(cancelledAt)) cancelledAt = Math.max(cancelledAt, withdrawn?.to ?? Infinity);
    }
    return [{ setBy, window: patience.windowOf(setBy.since, shift(setBy.since, setBy.seconds * 1000)), cancelledAt }];
  });
}

/** Whether the pod went when this timer fired, or was still waiting for it when its wait ended. */
export function explains(
  { window, cancelledAt }: Pick<KeptTimer, 'window' | 'cancelledAt'>,
  fate: Fate,
  now: number,
): boolean {
  const { evictedAt, patience, outcome, pod, deadline } = fate;
  if (evictedAt !== undefined && within(window, evictedAt) && window.from <= patience.reactBy(cancelledAt)) return true;
  if (outcome !== 'late' && outcome !== 'never') return false;
  // A pod that does not tolerate a taint is deleted whatever timer is running.
  if (!deadline?.tolerated || cancelledAt < fate.at) return false;
  return Math.min(cancelledAt, pod.deletedByUsAt ?? pod.deletedAt ?? now) <= window.to && window.to > fate.at;
}

export function timed(deadlines: readonly Deadline[]): Deadline[] {
  return deadlines.filter(({ seconds }) => seconds !== Infinity);
}
