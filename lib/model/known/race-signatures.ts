import { deadlinesOf } from '../deadlines.js';
import type { Fate } from '../fate.js';
import { delayOf, type FaultLife, type PodLife, tolerationsOf } from '../lives.js';
import { overlap, shift, within } from '../span.js';
import type { Timeline } from '../timeline.js';
import { secondsUnder } from '../toleration.js';
import type { Signature } from './known-issue.js';
import { wrongTimers } from './timer-signatures.js';
import { keptTimers, RACE_MS, timed } from './timers.js';

/** An unhindered DELETE is answered within milliseconds of the watch showing it. */
const IN_FLIGHT_MS = 50;

/** Due by a toleration, and not evicted by that deadline at all. An untolerated taint clears the controller's entry. */
function timerLost({ outcome, deadline, evictedAt, deadlines }: Fate): boolean {
  if (!deadline?.tolerated || (outcome !== 'never' && outcome !== 'late')) return false;
  if (evictedAt === undefined) return true;
  // Gone in the end, but by a later deadline, which gave the controller cause to look at the pod again.
  return deadlines.some(
    (other) => other.since.to > deadline.since.to && other.readings.some(({ window }) => within(window, evictedAt)),
  );
}

/** The earlier pod of this name, if the controller set about deleting it. */
function evictedNamesake({ pod: { namesake }, patience }: Fate): (PodLife & { deletedAt: number }) | undefined {
  const deletedAt = namesake?.deletedAt;
  if (!namesake || deletedAt === undefined) return undefined;
  const byController = namesake.deletedByUsAt === undefined || namesake.deleteCallAt !== undefined;
  const fellDue = deadlinesOf(namesake, patience).some(({ readings }) =>
    readings.some(({ due }) => due.from <= deletedAt),
  );
  const hadDeadline = timed(deadlinesOf(namesake, patience)).length > 0;
  return (byController && hadDeadline) || fellDue ? { ...namesake, deletedAt } : undefined;
}

function heldCalls(timeline: Timeline): FaultLife[] {
  return [...timeline.faults.values()].filter(({ kind }) => kind === 'hold-reply' || kind === 'hold-request');
}

function bornDuringDelete(fate: Fate, timeline: Timeline): boolean {
  const namesake = evictedNamesake(fate);
  const bornAt = fate.pod.bound?.from ?? Infinity;
  if (!namesake) return false;
  const held = heldCalls(timeline)
    .flatMap((fault) => delayOf(fault, timeline.now) ?? [])
    .find((delay) => overlap(delay, { from: namesake.deletedAt - RACE_MS, to: namesake.deletedAt + RACE_MS }));
  return bornAt < (held ? held.to : namesake.deletedAt + IN_FLIGHT_MS);
}

export const spentEntryBlocksNamesake: Signature = {
  matches: ({ fate, timeline }) => {
    if (!fate || !timerLost(fate) || !evictedNamesake(fate)) return false;
    // While a DELETE was held the entry was live, not spent: that is the next signature's bug.
    return heldCalls(timeline).length === 0 || !bornDuringDelete(fate, timeline);
  },
};

export const liveEntryBlocksNamesake: Signature = {
  matches: ({ fate, timeline }) => !!fate && timerLost(fate) && bornDuringDelete(fate, timeline),
};

export const deleteGivenUp: Signature = {
  matches: ({ fate, timeline }) => {
    if (!fate?.deadline || (fate.outcome !== 'never' && fate.outcome !== 'late')) return false;
    const { pod, deadline, evictedAt, deadlines } = fate;
    const refused = [...timeline.faults.values()].some(
      ({ kind, firedAt, target }) =>
        kind === 'fail' &&
        firedAt !== undefined &&
        target.endsWith(` ${pod.name}`) &&
        firedAt >= (pod.bound?.from ?? 0) &&
        firedAt <= fate.at,
    );
    // Any later change of taints or tolerations makes the controller try again.
    const retried = deadlines.some(
      ({ since, withdrawn }) => Math.max(since.to, withdrawn?.to ?? 0) > deadline.since.to,
    );
    return refused && (evictedAt === undefined || retried);
  },
};

/** A pod bound just after a taint went, and treated as if the taint still stood. */
export const staleTaint = wrongTimers(({ pod, patience, deadlines }) => {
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
});

/** The timer of an earlier pod of the same name, which the controller had not yet seen go. */
export const namesakesTimer = wrongTimers(({ pod, patience, deadlines }) => {
  const inherited = [];
  for (let heir = pod; heir.namesake?.deletedAt !== undefined; heir = heir.namesake) {
    const { deletedAt, deletedByUsAt = deletedAt } = heir.namesake;
    if (heir.created.from > patience.reactBy(deletedAt, RACE_MS)) break;
    const left = { from: deletedByUsAt, to: patience.reactBy(deletedAt, RACE_MS) };
    for (const deadline of timed(deadlinesOf(heir.namesake, patience))) {
      inherited.push({
        ...deadline,
        withdrawn: deadline.withdrawn && deadline.withdrawn.to < left.to ? deadline.withdrawn : left,
      });
    }
  }
  const theirs = new Set<unknown>(inherited);
  return keptTimers([...inherited, ...timed(deadlines)], patience).filter(({ setBy }) => theirs.has(setBy));
});
