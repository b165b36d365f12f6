import { type Deadline, deadlinesOf } from '../rules/deadlines/deadlines.js';
import type { PodOutcome } from '../rules/deadlines/pod-outcome.js';
import type { PodLife } from '../history/lives.js';
import type { LagBudget } from '../rules/deadlines/lag-budget.js';
import { later, shift, type Span, within } from '../history/span.js';
import type { Timeline } from '../history/timeline.js';
import { secondsUnder } from '../kubernetes/toleration.js';
import { type Departed, heldCalls, IN_FLIGHT_MS, nameBusyUntil, namesakesOf, wasEvicted } from './flights.js';
import type { Signature } from './known-issue.js';
import { timerNeverRescheduled, wrongTimers } from './timer-signatures.js';
import { keptTimers, RACE_MS, timed, type Timer } from './timers.js';

/** Each of these makes the controller look at the pod again. */
function changesOf({ pod, deadlines }: PodOutcome): Span[] {
  const edits = pod.tolerations.slice(1).map(({ since }) => since);
  return [...edits, ...deadlines.flatMap(({ since, withdrawn }) => (withdrawn ? [since, withdrawn] : [since]))];
}

/** Due by a toleration, and not evicted by that deadline at all. An untolerated taint clears the controller's entry. */
function timerLost(fate: PodOutcome): boolean {
  const { kind, deadline, evictedAt, deadlines, lagBudget } = fate;
  if (!deadline?.tolerated || (kind !== 'never' && kind !== 'late')) return false;
  if (evictedAt === undefined) return true;
  // Gone in the end, but counted from a later change, which gave the controller cause to look at the pod again.
  const first = Math.min(...timed(deadlines).map(({ since }) => since.to));
  return changesOf(fate).some(
    (change) =>
      change.to > first &&
      timed(deadlines).some(
        ({ since, withdrawn, seconds }) =>
          since.from <= lagBudget.reactBy(change.to, RACE_MS) &&
          (withdrawn?.from ?? Infinity) > change.from &&
          within(lagBudget.windowOf(change, shift(change, seconds * 1000)), evictedAt),
      ),
  );
}

function bornDuringDelete(fate: PodOutcome, timeline: Timeline): boolean {
  return (fate.pod.bound?.from ?? Infinity) < nameBusyUntil(fate, timeline);
}

/** Whether the controller tried to delete this pod while its calls were being failed. */
function wasRefused(fate: PodOutcome, timeline: Timeline): boolean {
  const { pod, deadline, at } = fate;
  // Another bug's timer may be the one that ran into the fault, after the pod was due.
  const byWrongTimer = (firedAt: number) =>
    [timerNeverRescheduled, staleTaint, namesakesTimer].some(({ predicts }) =>
      predicts?.(fate, timeline).some((window) => within(window, firedAt)),
    );
  const [bornAt, dueAt] = [pod.bound?.from ?? 0, deadline?.windows[0]?.due.from ?? Infinity];
  return [...timeline.faults.values()].some(({ kind, firedAt = Infinity, endedAt = Infinity, target }) => {
    if (kind !== 'fail' || !target.endsWith(` ${pod.name}`) || endedAt < bornAt) return false;
    if (firedAt > at) return byWrongTimer(firedAt);
    // A fault follows the name, so one that a namesake set off may still be in force.
    return firedAt >= bornAt || dueAt <= endedAt || (pod.deleteCallAt ?? Infinity) <= endedAt;
  });
}

/** Seeing a pod go clears the entry under its name, but the controller may miss one that is replaced at once. */
function followsAnEviction({ pod, lagBudget }: PodOutcome): boolean {
  let heir = pod;
  for (const previous of namesakesOf(pod)) {
    if (wasEvicted(previous, lagBudget)) return true;
    if (heir.created.from > lagBudget.reactBy(previous.goneAt ?? previous.deletedAt, IN_FLIGHT_MS)) break;
    heir = previous;
  }
  return false;
}

export const spentEntryBlocksNamesake: Signature = {
  matches: ({ fate, timeline }) => {
    if (!fate || !timerLost(fate) || !followsAnEviction(fate)) return false;
    // While a DELETE was held the entry was live, not spent: that is the next signature's bug.
    return !wasRefused(fate, timeline) && (heldCalls(timeline).length === 0 || !bornDuringDelete(fate, timeline));
  },
};

export const liveEntryBlocksNamesake: Signature = {
  matches: ({ fate, timeline }) =>
    !!fate && timerLost(fate) && bornDuringDelete(fate, timeline) && !wasRefused(fate, timeline),
};

export const deleteGivenUp: Signature = {
  matches: ({ fate, timeline }) => {
    if (!fate?.deadline || (fate.kind !== 'never' && fate.kind !== 'late')) return false;
    const { deadline, evictedAt } = fate;
    const retried = changesOf(fate).some(({ to }) => to > deadline.since.to);
    return wasRefused(fate, timeline) && (evictedAt === undefined || retried);
  },
};

/** What the controller may hold a pod to, and from when, if one of its two watches trails the other. */
function mismatches({ bound, node, tolerations, taintIntervals }: PodLife, lagBudget: LagBudget) {
  if (!bound || !node) return [];
  return tolerations.flatMap(({ since, list }, index) => {
    const seen = later(since, bound);
    const goneTaints = node.removed.flatMap(({ taint, removed }) =>
      removed && removed.to <= seen.to ? { at: seen, missed: removed, seconds: secondsUnder(list, taint) } : [],
    );
    const before = tolerations[index - 1]?.list;
    const unseenEdits = taintIntervals.flatMap(({ taint, arrived }) =>
      before && since.to <= arrived.to && secondsUnder(before, taint) !== secondsUnder(list, taint)
        ? { at: arrived, missed: since, seconds: secondsUnder(before, taint) }
        : [],
    );
    return [...goneTaints, ...unseenEdits]
      .map(({ at, missed, seconds }) => ({ at, seconds, caughtUpAt: lagBudget.reactBy(missed.to, RACE_MS) }))
      .filter(({ at, seconds, caughtUpAt }) => seconds !== Infinity && at.from <= caughtUpAt);
  });
}

/** The timers of a pod that is held to a taint that has just gone, or to a toleration that it has just changed. */
function phantomTimers(pod: PodLife, deadlines: readonly Deadline[], lagBudget: LagBudget): Timer[] {
  return mismatches(pod, lagBudget).map(({ at, seconds, caughtUpAt }) => {
    // The phantom timer is dropped when the controller catches up, unless a real deadline keeps it alive.
    const keepers = keptTimers(timed(deadlines), lagBudget).filter(({ setBy }) => setBy.since.from <= caughtUpAt);
    const cancelledAt = Math.max(caughtUpAt - lagBudget.budgetMs, ...keepers.map((keeper) => keeper.cancelledAt));
    return { setAt: at.from, window: lagBudget.windowOf(at, shift(at, seconds * 1000)), cancelledAt };
  });
}

export const staleTaint = wrongTimers(({ pod, lagBudget, deadlines }) => phantomTimers(pod, deadlines, lagBudget));

/** Its deadlines in the eyes of a controller that has not seen it go, and so holds it to later taints too. */
function deadlinesOfGhost(ghost: Departed, seenGoneBy: number, lagBudget: LagBudget): Deadline[] {
  const unseen = (ghost.node?.taintIntervals ?? []).filter(
    (interval) =>
      interval.taint.effect === 'NoExecute' &&
      interval.arrived.to >= ghost.deletedAt &&
      interval.arrived.from <= seenGoneBy &&
      !ghost.taintIntervals.includes(interval),
  );
  return timed(deadlinesOf({ ...ghost, taintIntervals: [...ghost.taintIntervals, ...unseen] }, lagBudget));
}

/** The timer of an earlier pod of the same name, which the controller had not yet seen go. */
export const namesakesTimer = wrongTimers(({ pod, lagBudget, deadlines }) => {
  const [inherited, posthumous, phantoms] = [[] as Deadline[], [] as Deadline[], [] as Timer[]];
  let [heir, moved] = [pod, false];
  for (const ghost of namesakesOf(pod)) {
    const goneAt = Math.min(ghost.goneAt ?? ghost.deletedAt, heir.created.to);
    const seenGoneBy = lagBudget.reactBy(goneAt, RACE_MS);
    if (heir.created.from > seenGoneBy) break;
    // The controller drops the news of a deletion if it finds the name on another node, so nothing stops the timer.
    moved ||= heir.node !== ghost.node && heir.created.from <= lagBudget.reactBy(goneAt, IN_FLIGHT_MS);
    const left = moved ? undefined : { from: ghost.deletedByUsAt ?? ghost.deletedAt, to: seenGoneBy };
    const own = deadlinesOfGhost(ghost, seenGoneBy, lagBudget);
    for (const deadline of own) {
      const lifted =
        deadline.withdrawn &&
        (moved ? lagBudget.reactBy(deadline.withdrawn.to, RACE_MS) < goneAt : deadline.withdrawn.to < seenGoneBy);
      inherited.push({ ...deadline, withdrawn: lifted ? deadline.withdrawn : left });
      if (deadline.since.to >= ghost.deletedAt) posthumous.push(deadline);
    }
    for (const timer of phantomTimers(ghost, [...own, ...deadlines], lagBudget))
      phantoms.push(moved ? { ...timer, cancelledAt: Infinity } : timer);
    heir = ghost;
  }
  const theirs = new Set<unknown>(inherited);
  const kept = keptTimers([...inherited, ...timed(deadlines)], lagBudget);
  // While the controller sees only the ghost, a new taint is timed by its tolerations, however short the heir's are.
  const unrivalled = posthumous.map(({ since, seconds }) => ({
    setAt: since.from,
    window: lagBudget.windowOf(since, shift(since, seconds * 1000)),
    cancelledAt: Math.max(...kept.filter(({ setAt }) => setAt <= since.to).map(({ cancelledAt }) => cancelledAt)),
  }));
  return [...kept.filter(({ setBy }) => theirs.has(setBy)), ...unrivalled, ...phantoms];
});

/** A timer that was set while a namesake's deletion was in flight. Nothing can cancel it, not even its pod's going. */
export const orphanedTimer = wrongTimers(({ pod, lagBudget }, timeline) =>
  [pod, ...namesakesOf(pod)].flatMap((owner) => {
    const busyUntil = nameBusyUntil({ pod: owner, lagBudget }, timeline);
    if (busyUntil === -Infinity) return [];
    const deadlines = deadlinesOf(owner, lagBudget);
    const own = keptTimers(timed(deadlines), lagBudget).filter(({ setBy }) => setBy.seconds > 0);
    return [...own, ...phantomTimers(owner, deadlines, lagBudget)]
      .filter(({ setAt }) => setAt < busyUntil)
      .map((timer) => ({ ...timer, cancelledAt: Infinity }));
  }),
);
