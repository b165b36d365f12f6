import { type Deadline, isBinding, mustGoBy, permitted } from '../rules/deadlines/deadlines.js';
import type { PodOutcome } from '../rules/deadlines/pod-outcome.js';
import type { LagBudget } from '../rules/deadlines/lag-budget.js';
import { shift, type Span, within } from '../history/span.js';

/** Steps closer than this can reach the controller as one, or out of order. No race struck after a longer pause. */
export const RACE_MS = 500;

const NEVER: Span = { from: Infinity, to: Infinity };

export interface Timer {
  /** The earliest that it can have been set. */
  setAt: number;
  window: Span;
  /** When the last deadline that keeps it alive was withdrawn. */
  cancelledAt: number;
}

/** A timer that the controller would set and then leave alone. */
export interface KeptTimer extends Timer {
  setBy: Deadline;
}

/**
 * The timers of a controller that sets one when a pod first has a deadline, and drops it only when the pod has
 * none. `keepers` are the deadlines that keep a timer alive.
 */
export function keptTimers(keepers: readonly Deadline[], lagBudget: LagBudget): KeptTimer[] {
  const soonAfter = (at: number) => lagBudget.reactBy(at, RACE_MS);
  const cancelledAt = endsOfRuns(keepers, 'to', soonAfter);

  /** Whether the controller surely had a timer for `other` when it came to `deadline`, or preferred it. */
  const overrides = (other: Deadline, { since, seconds, interval }: Deadline) => {
    const { withdrawn = NEVER } = other;
    if (soonAfter(other.since.to) < since.from) return withdrawn.from > since.to || same(withdrawn, since);
    const seenTogether =
      other.interval.arrivedIn <= interval.arrivedIn || soonAfter(other.interval.arrived.to) < since.from;
    return same(other.since, since) && seenTogether && other.seconds < seconds && withdrawn.from > soonAfter(since.to);
  };

  const timers: KeptTimer[] = [];
  let standing: Deadline[] = [];
  for (const setBy of timed(keepers).sort((a, b) => a.since.to - b.since.to || a.seconds - b.seconds)) {
    const { since, seconds } = setBy;
    standing = standing.filter(({ withdrawn = NEVER }) => withdrawn.to >= since.to);
    if (!standing.some((other) => overrides(other, setBy))) {
      const window = lagBudget.windowOf(since, shift(since, seconds * 1000));
      timers.push({ setBy, setAt: since.from, window, cancelledAt: cancelledAt.get(setBy) ?? Infinity });
    }
    standing.push(setBy);
  }
  return timers;
}

/** For each deadline, when its unbroken run of deadlines ended. A gap up to `bridged` does not break a run. */
function endsOfRuns(
  deadlines: readonly Deadline[],
  edge: keyof Span,
  bridged = (at: number) => at,
): Map<Deadline, number> {
  const runs: { members: Deadline[]; end: number }[] = [];
  for (const deadline of deadlines.toSorted((a, b) => a.since.from - b.since.from || 0)) {
    let run = runs.at(-1);
    if (!run || deadline.since.from > bridged(run.end)) runs.push((run = { members: [], end: -Infinity }));
    run.members.push(deadline);
    run.end = Math.max(run.end, (deadline.withdrawn ?? NEVER)[edge]);
  }
  return new Map(runs.flatMap(({ members, end }) => members.map((member) => [member, end])));
}

function same(a: Span, b: Span): boolean {
  return a.from === b.from && a.to === b.to;
}

/**
 * Whether these timers account for the pod's whole stay: for every deadline that it outlived, and for when it went.
 * Part of that may be down to the timers that any controller keeps, but not all.
 */
export function explains(suspects: readonly Timer[], fate: PodOutcome, now: number): boolean {
  if (suspects.length === 0) return false;
  const { evictedAt, lagBudget, pod, deadlines } = fate;
  const leftAt = pod.deletedByUsAt ?? pod.deletedAt ?? now;
  const timers = [...suspects, ...keptTimers(timed(deadlines), lagBudget)];
  const reprievedAt = endsOfRuns(timed(deadlines), 'from');
  const outlived = deadlines.filter((deadline) => isBinding(deadline) && mustGoBy(deadline) < leftAt);

  const fired = ({ window, cancelledAt }: Timer) =>
    evictedAt !== undefined && within(window, evictedAt) && window.from <= lagBudget.reactBy(cancelledAt);
  const heldUp = (deadline: Deadline) => {
    const by = mustGoBy(deadline);
    const waitedUntil = Math.min(leftAt, reprievedAt.get(deadline) ?? Infinity);
    return ({ setAt, window, cancelledAt }: Timer) =>
      setAt <= by && by <= cancelledAt && Math.min(cancelledAt, waitedUntil) <= window.to;
  };
  // A pod that does not tolerate a taint is deleted whatever timer is running.
  const wentAtOnce = (deadline: Deadline) =>
    !deadline.tolerated && permitted(deadline, lagBudget).some(({ window }) => within(window, leftAt));

  return (
    (evictedAt === undefined || timers.some(fired) || deadlines.some(wentAtOnce)) &&
    outlived.every((deadline) => deadline.tolerated && timers.some(heldUp(deadline))) &&
    (suspects.some(fired) || outlived.some((deadline) => suspects.some(heldUp(deadline))))
  );
}

export function timed(deadlines: readonly Deadline[]): Deadline[] {
  return deadlines.filter(({ seconds }) => seconds !== Infinity);
}
