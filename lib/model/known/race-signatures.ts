import { type Deadline, deadlinesOf } from '../deadlines.js';
import type { Fate } from '../fate.js';
import { type PodLife, tolerationsOf } from '../lives.js';
import type { Patience } from '../patience.js';
import { shift, within } from '../span.js';
import type { Timeline } from '../timeline.js';
import { secondsUnder } from '../toleration.js';
import { type Departed, heldCalls, IN_FLIGHT_MS, nameBusyUntil, namesakesOf, wasEvicted } from './flights.js';
import type { Signature } from './known-issue.js';
import { wrongTimers } from './timer-signatures.js';
import { keptTimers, RACE_MS, timed, type Timer } from './timers.js';

/** Due by a toleration, and not evicted by that deadline at all. An untolerated taint clears the controller's entry. */
function timerLost({ outcome, deadline, evictedAt, deadlines, patience }: Fate): boolean {
  if (!deadline?.tolerated || (outcome !== 'never' && outcome !== 'late')) return false;
  if (evictedAt === undefined) return true;
  // Gone in the end, but counted from a later change, which gave the controller cause to look at the pod again.
  const first = Math.min(...timed(deadlines).map(({ since }) => since.to));
  const changes = deadlines.flatMap(({ since, withdrawn }) => (withdrawn ? [since, withdrawn] : [since]));
  return changes.some(
    (change) =>
      change.to > first &&
      timed(deadlines).some(
        ({ since, withdrawn, seconds }) =>
          since.from <= patience.reactBy(change.to, RACE_MS) &&
          (withdrawn?.from ?? Infinity) > change.from &&
          within(patience.windowOf(change, shift(change, seconds * 1000)), evictedAt),
      ),
  );
}

function bornDuringDelete(fate: Fate, timeline: Timeline): boolean {
  return (fate.pod.bound?.from ?? Infinity) < nameBusyUntil(fate, timeline);
}

/** Whether the controller tried to delete this pod while its calls were being failed. */
function wasRefused({ pod, deadline, at }: Fate, timeline: Timeline): boolean {
  const [bornAt, dueAt] = [pod.bound?.from ?? 0, deadline?.readings[0]?.due.from ?? Infinity];
  return [...timeline.faults.values()].some(({ kind, firedAt = Infinity, endedAt = Infinity, target }) => {
    if (kind !== 'fail' || !target.endsWith(` ${pod.name}`) || firedAt > at || endedAt < bornAt) return false;
    // A fault follows the name, so one that a namesake set off may still be in force.
    return firedAt >= bornAt || dueAt <= endedAt || (pod.deleteCallAt ?? Infinity) <= endedAt;
  });
}

/** Seeing a pod go clears the entry under its name, but the controller may miss one that is replaced at once. */
function followsAnEviction({ pod, patience }: Fate): boolean {
  let heir = pod;
  for (const namesake of namesakesOf(pod)) {
    if (wasEvicted(namesake, patience)) return true;
    if (heir.created.from > patience.reactBy(namesake.goneAt ?? namesake.deletedAt, IN_FLIGHT_MS)) break;
    heir = namesake;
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
    if (!fate?.deadline || (fate.outcome !== 'never' && fate.outcome !== 'late')) return false;
    const { deadline, evictedAt, deadlines } = fate;
    // Any later change of taints or tolerations makes the controller try again.
    const retried = deadlines.some(
      ({ since, withdrawn }) => Math.max(since.to, withdrawn?.to ?? 0) > deadline.since.to,
    );
    return wasRefused(fate, timeline) && (evictedAt === undefined || retried);
  },
};

/** The timers of a pod bound just after a taint went, and treated as if the taint still stood. */
function phantomTimers(pod: PodLife, deadlines: readonly Deadline[], patience: Patience): Timer[] {
  const { bound, node } = pod;
  if (!bound || !node) return [];
  return node.removed.flatMap(({ taint, removed }) => {
    const seconds = secondsUnder(pod.tolerations[0]?.list ?? tolerationsOf(pod), taint);
    if (!removed || seconds === Infinity || removed.to > bound.to) return [];
    const caughtUpAt = patience.reactBy(removed.to, RACE_MS);
    if (bound.from > caughtUpAt) return [];
    // The phantom timer is dropped when the controller catches up, unless a real deadline keeps it alive.
    const keepers = keptTimers(timed(deadlines), patience).filter(({ setBy }) => setBy.since.from <= caughtUpAt);
    const cancelledAt = Math.max(caughtUpAt - patience.budgetMs, ...keepers.map((keeper) => keeper.cancelledAt));
    return [{ setAt: bound.from, window: patience.windowOf(bound, shift(bound, seconds * 1000)), cancelledAt }];
  });
}

export const staleTaint = wrongTimers(({ pod, patience, deadlines }) => phantomTimers(pod, deadlines, patience));

/** Its deadlines in the eyes of a controller that has not seen it go, and so holds it to later taints too. */
function deadlinesOfGhost(ghost: Departed, seenGoneBy: number, patience: Patience): Deadline[] {
  const later = (ghost.node?.spells ?? []).filter(
    (spell) =>
      spell.taint.effect === 'NoExecute' &&
      spell.arrived.to >= ghost.deletedAt &&
      spell.arrived.from <= seenGoneBy &&
      !ghost.spells.includes(spell),
  );
  return timed(deadlinesOf({ ...ghost, spells: [...ghost.spells, ...later] }, patience));
}

/** The timer of an earlier pod of the same name, which the controller had not yet seen go. */
export const namesakesTimer = wrongTimers(({ pod, patience, deadlines }) => {
  const [inherited, phantoms] = [[] as Deadline[], [] as Timer[]];
  let [heir, moved] = [pod, false];
  for (const ghost of namesakesOf(pod)) {
    const goneAt = Math.min(ghost.goneAt ?? ghost.deletedAt, heir.created.to);
    const seenGoneBy = patience.reactBy(goneAt, RACE_MS);
    if (heir.created.from > seenGoneBy) break;
    // The controller drops the news of a deletion if it finds the name on another node, so nothing stops the timer.
    moved ||= heir.node !== ghost.node && heir.created.from <= patience.reactBy(goneAt, IN_FLIGHT_MS);
    const left = moved ? undefined : { from: ghost.deletedByUsAt ?? ghost.deletedAt, to: seenGoneBy };
    const own = deadlinesOfGhost(ghost, seenGoneBy, patience);
    for (const deadline of own) {
      const lifted = deadline.withdrawn && deadline.withdrawn.to < (moved ? ghost.deletedAt - RACE_MS : seenGoneBy);
      inherited.push({ ...deadline, withdrawn: lifted ? deadline.withdrawn : left });
    }
    phantoms.push(...phantomTimers(ghost, [...own, ...deadlines], patience));
    heir = ghost;
  }
  const theirs = new Set<unknown>(inherited);
  const kept = keptTimers([...inherited, ...timed(deadlines)], patience);
  return [...kept.filter(({ setBy }) => theirs.has(setBy)), ...phantoms];
});

/** A timer that was set while a namesake's deletion was in flight. Nothing can cancel it, not even its pod's going. */
export const orphanedTimer = wrongTimers(({ pod, patience }, timeline) =>
  [pod, ...namesakesOf(pod)].flatMap((owner) => {
    const busyUntil = nameBusyUntil({ pod: owner, patience }, timeline);
    if (busyUntil === -Infinity) return [];
    return keptTimers(timed(deadlinesOf(owner, patience)), patience)
      .filter(({ setAt, setBy }) => setAt < busyUntil && setBy.seconds > 0)
      .map((timer) => ({ ...timer, cancelledAt: Infinity }));
  }),
);
