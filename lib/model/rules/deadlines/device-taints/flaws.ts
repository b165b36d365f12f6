import type { Delays } from '../../../history/delays.js';
import type { DeviceUse } from '../../../history/device-lives.js';
import type { CallLife, PodLife } from '../../../history/lives.js';
import { isFromLogs } from '../../../history/modes.js';
import { exactly, overlap, type Span } from '../../../history/span.js';
import type { Timeline } from '../../../history/timeline.js';
import { type Toleration, wrappedSeconds } from '../../../kubernetes/toleration.js';
import { holdsWatch } from '../node-taints/behaviour.js';
import { TRIES, withLostDeletes } from '../node-taints/deletions.js';
import { RACE_MS } from '../node-taints/watches.js';
import { refusedAmong } from './back-off.js';
import { behaviour, ownCallsAbout, termsWith } from './behaviour.js';
import type { Exposure } from './exposures.js';
import type { DeviceBug } from './known-issues.js';
import { type CopyCase, oldCopiesOf } from './old-copies.js';

/** What the controller takes to be true of one pod. */
export interface Belief {
  uses: readonly DeviceUse[];
  exposures: (Exposure & { reaches: boolean })[];
}

interface Case extends CopyCase {
  pod: PodLife;
}

/** How a bug changes that belief. Where the history lacks the bug's trigger on this pod, it changes nothing. */
export type Flaw = (belief: Belief, found: Case) => Belief;

type Believed = Belief['exposures'][number];

const ofTolerations =
  (read: (use: DeviceUse) => Toleration[]): Flaw =>
  (belief) => ({ ...belief, uses: belief.uses.map((use) => ({ ...use, tolerations: read(use) })) });

const ofExposures =
  (change: (exposure: Believed, found: Case) => Believed | Believed[]): Flaw =>
  (belief, found) => ({ ...belief, exposures: belief.exposures.flatMap((exposure) => change(exposure, found)) });

/** It may have no timer for this taint. */
const missed = (exposure: Believed): Believed => ({ ...exposure, optional: true });

/** The taint is as it was, and a timer for it may also run on until then. */
function keptUntil(exposure: Believed, until: number): Believed[] {
  const removed = until === Infinity ? undefined : exactly(until);
  return exposure.removed && until > Math.max(exposure.removed.to, exposure.arrived.from)
    ? [exposure, { ...exposure, removed, optional: true, reaches: true }]
    : [exposure];
}

/**
 * It has no timer for a taint until some time. While that taint stands, a later one does not move the claim's
 * first deadline, and so sets no timer either.
 */
const withoutTimer =
  (untilOf: (exposure: Believed, found: Case) => number): Flaw =>
  (belief, found) => {
    const [terms = {}] = termsWith(found.pod, belief.uses);
    const evicting = belief.exposures.filter(
      ({ taint, reaches }) => reaches && behaviour.stayUnder(terms, taint).seconds !== Infinity,
    );
    return ofExposures((exposure) => {
      const { arrived, arrivedIn } = exposure;
      const behind = evicting
        .filter((earlier) => earlier.arrivedIn < arrivedIn)
        .map((earlier) => Math.min(untilOf(earlier, found), earlier.removed?.to ?? Infinity));
      const until = Math.max(untilOf(exposure, found), ...behind);
      if (until === Infinity) return missed(exposure);
      return until > arrived.to ? { ...exposure, arrived: { from: arrived.from, to: until } } : exposure;
    })(belief, found);
  };

export const FLAWS: Record<DeviceBug, Flaw> = {
  extendedResource: ofExposures((exposure) => (exposure.use.forExtendedResource ? [] : exposure)),

  deletedRule: ofExposures((exposure, found) => {
    const { arrivedIn, removedIn = Infinity } = exposure.source;
    const copies = oldCopiesOf(exposure.use.device, found);
    const holding = copies.filter(({ madeIn }) => arrivedIn <= madeIn && madeIn < removedIn);
    return keptUntil(exposure, Math.max(...holding.map(({ until }) => until)));
  }),

  hiddenTaint: ofExposures((exposure, found) => {
    const copies = oldCopiesOf(exposure.use.device, found);
    const { arrivedIn, arrived } = exposure;
    const isHidden = copies.some(
      ({ madeIn, endedIn, until }) => madeIn < arrivedIn && arrivedIn < endedIn && arrived.from < until,
    );
    return isHidden ? missed(exposure) : exposure;
  }),

  deleteGivenUp: withoutTimer(({ arrived }, { pod, timeline }) => {
    const refused = refusedAmong(callsAbout(pod, timeline), pod);
    return refused.length >= TRIES && refused.some(({ at }) => at >= arrived.from) ? Infinity : -Infinity;
  }),

  orphanedTimer: ofExposures((exposure, found) => {
    const isOrphaned = exposure.reaches && earlierEvictionReturnsBy(found) >= exposure.arrived.from;
    return isOrphaned ? keptUntil(exposure, Infinity) : exposure;
  }),

  sharerSkipped: (belief, found) => {
    const unset = withoutTimer(({ use, arrived }) => skippedUntil(use, arrived, found));
    const uncancelled = ofExposures((one) => keptUntil(one, skippedUntil(one.use, one.removed, found)));
    return uncancelled(unset(belief, found), found);
  },

  watchesOutOfOrder: ofExposures((exposure, found) => {
    const { source, arrived } = exposure;
    const isStillSeen =
      source.removed && seeingOf(found).after(source.removed.to, found.unseenMs ?? RACE_MS) >= arrived.from;
    return !exposure.reaches && isStillSeen ? { ...exposure, optional: true, reaches: true } : exposure;
  }),

  tolerationsNotCopied: ofTolerations(({ tolerations, allocatedTolerations }) => allocatedTolerations ?? tolerations),

  emptyEffect: ofTolerations(({ tolerations }) => tolerations.filter(({ effect }) => effect)),

  secondsOverflow: ofTolerations(({ tolerations }) =>
    tolerations.map((one) =>
      one.tolerationSeconds ? { ...one, tolerationSeconds: wrappedSeconds(one.tolerationSeconds) } : one,
    ),
  ),
};

function seeingOf({ pod, timeline, stalls }: Case): Delays {
  return behaviour.delaysOf('seeing', pod, timeline, stalls);
}

function callsAbout(pod: PodLife, timeline: Timeline): CallLife[] {
  const calls = ownCallsAbout(pod, timeline);
  return isFromLogs(timeline.start) ? withLostDeletes(calls, timeline.now - timeline.start.lagBudgetMs) : calls;
}

/** By when the controller was done with evicting the last pod of this name, if it tried that. */
function earlierEvictionReturnsBy({ pod, timeline, stalls, unseenMs }: Case): number {
  const { previous, created } = pod;
  if (!previous) return -Infinity;
  if (timeline.start.callsRecorded) {
    // Its later calls are about this pod.
    const last = callsAbout(pod, timeline).findLast(({ at }) => at >= previous.created.from && at <= created.to);
    return last ? stalls.after(last.repliedAt ?? Infinity, unseenMs ?? RACE_MS / 10) : -Infinity;
  }
  const wasEvicted = behaviour.attribute(previous, timeline).by === 'evictor';
  return wasEvicted ? stalls.after(previous.deletedAt ?? -Infinity, RACE_MS) : -Infinity;
}

/** Until when the controller may have passed over this pod for a change of its claim's taints. */
function skippedUntil(use: DeviceUse, change: Span | undefined, found: Case): number {
  const handled = change && { from: change.from, to: seeingOf(found).after(change.to, RACE_MS) };
  const gaps = absencesBefore(use, found).filter((gap) => handled && overlap(gap, handled));
  return Math.max(...gaps.map(({ mendedAt }) => mendedAt));
}

/**
 * The times in which the controller may not have found a pod that stands before this one in its claim's list: that pod
 * was gone, or its watch was held. It goes through the list again at the next change of the claim.
 */
function absencesBefore(use: DeviceUse, { pod, timeline }: Case): (Span & { mendedAt: number })[] {
  const changes = timeline.devices.entries.flatMap((entry) =>
    entry.type === 'claim' && `${entry.namespace}/${entry.name}` === use.claim ? entry : [],
  );
  const earlier = new Set(
    changes.flatMap(({ reservedFor }) => reservedFor.slice(0, Math.max(0, reservedFor.indexOf(pod.uid)))),
  );
  return [...earlier].flatMap((uid) => {
    const { name, created, deletedAt, goneAt } = timeline.pods.get(uid) ?? { deletedAt: -Infinity, goneAt: 0 };
    const listedUntil =
      timeline.devices.usesOf({ uid }).find(({ claim }) => claim === use.claim)?.until?.to ?? Infinity;
    const gone = goneAt === undefined ? [] : [{ from: deletedAt ?? goneAt, to: listedUntil, mendedAt: listedUntil }];
    const unseen = [...timeline.faults.values()].flatMap((fault) => {
      const held = { from: fault.armedAt, to: fault.endedAt ?? Infinity };
      if (!created || fault.kind !== 'hold-watch' || !holdsWatch(fault, 'pods', name) || !overlap(held, created))
        return [];
      return { ...held, mendedAt: changes.find(({ at }) => at > held.to + RACE_MS)?.at ?? Infinity };
    });
    return [...gone, ...unseen];
  });
}
