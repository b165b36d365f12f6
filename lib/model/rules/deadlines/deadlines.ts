import type { PodLife, TaintInterval } from '../../history/lives.js';
import type { LagBudget } from './lag-budget.js';
import { later, shift, type Span, within } from '../../history/span.js';
import type { Timeline } from '../../history/timeline.js';
import { isSetByNodeController } from '../../kubernetes/taint.js';
import { dueAfter, startOf } from './due.js';
import type { Evictor, PodTerms } from './evictor.js';

/**
 * `own`: from this taint's arrival. `old`: from a taint that went just before. `edit`: from when it got a limit.
 * `restart`: from when the evictor was started again.
 */
export type TimerKind = 'own' | 'old' | 'edit' | 'restart';

interface Start {
  at: Span;
  timer: TimerKind;
}

/** One allowed answer to "when is the pod due?" */
export interface AllowedWindow {
  due: Span;
  /** When the eviction may be seen. */
  window: Span;
  timer: TimerKind;
}

/** What one taint means for one pod, for as long as neither the taint nor the pod's terms for it change. */
export interface Deadline {
  interval: TaintInterval;
  /** 0 for at once; `Infinity` for never, with no windows. */
  seconds: number;
  tolerated: boolean;
  /** By how much its start may be rounded down. */
  precisionMs: number;
  /** When it began to stand. */
  since: Span;
  withdrawn?: Span;
  starts: Start[];
  /** The pod may go by any of them, and must have gone by the last. The first is the plain one. */
  windows: AllowedWindow[];
  /** It permits an eviction but demands none, because its node was deleted or the taint may not reach the pod. */
  optional: boolean;
}

/** Rules 1, 2, 4 and 5 of docs/verdicts.md. In the order in which the taints arrived. */
export function deadlinesOf(evictor: Evictor, pod: PodLife, timeline: Timeline, lagBudget: LagBudget): Deadline[] {
  const { bound } = pod;
  if (!bound) return [];
  const intervals = evictor.taintsOf(pod, (at) => lagBudget.seenBy(at), timeline);
  if (intervals.length === 0) return [];
  const versions = evictor.termsOf(pod, timeline);
  const holdsUntil = (changed: Span) => (evictor.mayUseOldTerms ? lagBudget.seenBy(changed.to) : changed.to);
  const deadlines: Deadline[] = [];
  const lastOfKey = new Map<string, Deadline>();
  const context = {
    evictor,
    lagBudget,
    seenGoingAt: pod.deletedAt ?? Infinity,
    limitVaries: limitVaries(evictor, versions, intervals),
    restarts: evictor.restartsIn(timeline),
  };

  for (const interval of intervals) {
    const met = startOf(interval.arrived, bound);
    const predecessors = [...lastOfKey.values()].filter((earlier) => mayCarryOver(earlier, interval, context));
    let previous: Deadline | undefined;

    for (const [index, terms] of versions.entries()) {
      const [{ since }, editedAway] = [terms, versions[index + 1]?.since];
      if (editedAway && holdsUntil(editedAway) < met.from) continue;
      if (previous && interval.removed && holdsUntil(interval.removed) < since.from) break;
      const {
        seconds,
        tolerated,
        fromTaint,
        precisionMs = evictor.precisionMs,
      } = evictor.stayUnder(terms, interval.taint);
      if (previous?.seconds === seconds && previous.tolerated === tolerated) continue;

      const deadline: Deadline = {
        interval,
        seconds,
        tolerated,
        precisionMs,
        since: later(met, since),
        withdrawn: interval.removed,
        starts: previous
          ? [...previous.starts]
          : [{ at: interval.countsFrom ?? (fromTaint ? interval.arrived : met), timer: 'own' }],
        windows: [],
        optional: false,
      };
      if (previous) {
        previous.withdrawn = interval.removed && interval.removed.from < since.from ? interval.removed : since;
        if (previous.seconds === Infinity) deadline.starts.push({ at: since, timer: 'edit' });
      }
      if (seconds !== Infinity) addWindows(deadline, previous || !tolerated ? [] : predecessors, context);
      const nodeGoneAt = pod.node?.gone?.from ?? Infinity;
      deadline.optional = interval.optional ?? nodeGoneAt <= mustGoBy(deadline);
      deadlines.push(deadline);
      previous = deadline;
    }
    if (previous) lastOfKey.set(`${interval.taint.key}:${interval.taint.effect}`, previous);
  }
  return deadlines;
}

/** The controller reads the node's state, not each change, so it may never see a short gap between two taints. */
function mayCarryOver(
  { interval: earlier, windows }: Deadline,
  interval: TaintInterval,
  { evictor, lagBudget }: PodContext,
): boolean {
  if (!earlier.removed || windows.length === 0 || !evictor.mayKeepTimer(earlier.taint, interval.taint)) return false;
  // The node controller swaps not-ready for unreachable in two writes, the new taint first.
  const mayBeSwap = interval.appliedBy
    ? isSetByNodeController(interval.taint) && earlier.removed.to <= lagBudget.seenBy(interval.arrived.to)
    : !interval.ours && earlier.removed.from <= interval.arrived.to;
  const swapped = mayBeSwap && earlier.arrivedIn < interval.arrivedIn;
  if ((earlier.removedIn ?? 0) > interval.arrivedIn && !swapped) return false;
  return interval.arrived.from < lagBudget.seenBy(earlier.removed.to);
}

interface PodContext {
  evictor: Evictor;
  lagBudget: LagBudget;
  restarts: readonly Span[];
  // These two limit what a deadline takes over. Without that, each of a long run of flaps would copy all before it.
  seenGoingAt: number;
  /** An old start gives a new window only under another number of seconds. */
  limitVaries: boolean;
}

const MOST_OLD_WINDOWS = 8;

function limitVaries(evictor: Evictor, versions: readonly PodTerms[], intervals: readonly TaintInterval[]): boolean {
  const limits = new Set(
    intervals
      .map(({ taint }) => evictor.stayUnder(versions[0] ?? {}, taint).seconds)
      .filter((seconds) => seconds !== Infinity),
  );
  return versions.length > 1 || limits.size > 1;
}

/** Of many timers that may be running, a verdict turns only on the last to end and those that hold the eviction. */
function decisive(running: AllowedWindow[], { seenGoingAt }: PodContext): AllowedWindow[] {
  if (running.length <= MOST_OLD_WINDOWS) return running;
  const last = running.reduce((a, b) => (b.window.to > a.window.to ? b : a));
  return running.filter((allowed) => allowed === last || within(allowed.window, seenGoingAt));
}

function addWindows(deadline: Deadline, predecessors: Deadline[], context: PodContext): void {
  const { interval, since, seconds, precisionMs, starts, windows } = deadline;
  const { lagBudget } = context;
  const notBefore = ({ at, timer }: Start): AllowedWindow => {
    const due = dueAfter(at, seconds, since);
    // A timer that is set for a fixed time loses nothing by being set late.
    if (interval.countsFrom) {
      const to = Math.max(lagBudget.deletedBy(due.to), lagBudget.windowOf(since, since).to);
      return { due, window: { from: due.from, to }, timer };
    }
    // An edit has to be seen too, also where the seconds count from before it.
    const to = Math.max(
      lagBudget.windowOf(at, due).to,
      at.to < since.to ? lagBudget.windowOf(since, since).to : -Infinity,
    );
    return { due, window: { from: dueAfter(shift(at, -precisionMs), seconds, since).from, to }, timer };
  };
  windows.push(...starts.map(notBefore));

  for (const earlier of predecessors) {
    const running = earlier.windows.filter(({ window }) => window.to >= since.from);
    windows.push(...decisive(running, context).map(asOld));
    if (!context.limitVaries) continue;
    const carried = earlier.starts
      .filter(({ at }) => lagBudget.seenBy(at.to + earlier.seconds * 1000) >= since.from)
      .map(asOld);
    starts.push(...carried);
    if (earlier.seconds !== seconds) windows.push(...carried.map(notBefore));
  }
  for (const restart of context.restarts) {
    const meetsTimer = since.from <= restart.from && restart.from <= mustGoBy(deadline);
    if (!meetsTimer || seconds === 0 || restart.from > (deadline.withdrawn?.to ?? Infinity)) continue;
    const start: Start = { at: restart, timer: 'restart' };
    starts.push(start);
    windows.push(notBefore(start));
  }
  // Taints that flap in turn inherit from each other, and would double these at every turn.
  if (predecessors.length > 1) {
    deadline.starts = distinct(starts, ({ at, timer }) => `${timer} ${at.from}`);
    deadline.windows = distinct(windows, ({ due, timer }) => `${timer} ${due.from} ${due.to}`);
  }
}

function asOld<T extends Start | AllowedWindow>(item: T): T {
  return item.timer === 'old' ? item : { ...item, timer: 'old' };
}

function distinct<T>(items: T[], keyOf: (item: T) => string): T[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}

/** The end of its last window. */
export function mustGoBy({ windows }: Deadline): number {
  return windows.length === 0 ? Infinity : windows.reduce((end, { window }) => Math.max(end, window.to), -Infinity);
}

/** The latest time at which it may fall due. */
export function lastDue({ windows }: Deadline): number {
  return windows.length === 0 ? Infinity : windows.reduce((last, { due }) => Math.max(last, due.to), -Infinity);
}

/** Whether it stood until its last window had closed, so that the pod had to go. */
function isBinding(deadline: Deadline): boolean {
  const by = mustGoBy(deadline);
  return !deadline.optional && by !== Infinity && (deadline.withdrawn?.from ?? Infinity) > by;
}

/**
 * The windows by which the pod may go: all of a standing deadline's, and those withdrawn too late to be sure. A timer
 * whose start was rounded down ends before it is due, and `endedBy` shows that.
 */
export function permitted({ windows, withdrawn }: Deadline, lagBudget: LagBudget, endedBy = Infinity): AllowedWindow[] {
  if (!withdrawn) return windows;
  return windows.filter(({ due }) => Math.min(due.from, endedBy) <= lagBudget.seenBy(withdrawn.to));
}

/** The binding deadline that falls due first. */
export function firstBinding(deadlines: readonly Deadline[]): Deadline | undefined {
  let first: Deadline | undefined;
  for (const deadline of deadlines) {
    if (isBinding(deadline) && (!first || mustGoBy(deadline) < mustGoBy(first))) first = deadline;
  }
  return first;
}
