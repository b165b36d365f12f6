import type { Fate } from '../fate.js';
import { delayOf } from '../lives.js';
import { overlap, shift, type Span } from '../span.js';
import type { Timeline } from '../timeline.js';
import type { Signature } from './known-issue.js';
import { explains, keptTimers, timed, type Timer } from './timers.js';

/** The signature of a bug that leaves the controller with these timers instead of the right one. */
export function wrongTimers(timersOf: (fate: Fate, timeline: Timeline) => Timer[]): Signature {
  return {
    matches: ({ fate, timeline }) => !!fate && explains(timersOf(fate, timeline), fate, timeline.now),
    predicts: (fate, timeline) =>
      timersOf(fate, timeline)
        .filter(({ window, cancelledAt }) => window.from <= cancelledAt)
        .map(({ window }) => window),
  };
}

export const timerNeverRescheduled = wrongTimers(({ deadlines, patience }) => {
  const keepers = timed(deadlines);
  return keepers.length > 1 ? keptTimers(keepers, patience) : [];
});

export const timerOutlivesLimit = wrongTimers(({ deadlines, patience }) =>
  deadlines.some(({ seconds }) => seconds === Infinity) ? keptTimers(deadlines, patience) : [],
);

export const timerRestarted = wrongTimers(({ deadlines, patience }, timeline) =>
  [...timeline.faults.values()].flatMap((fault) => {
    const down = fault.kind === 'restart' && delayOf(fault, timeline.now);
    if (!down) return [];
    const running = timed(deadlines).filter(({ since, withdrawn }) =>
      overlap({ from: since.from, to: withdrawn?.to ?? Infinity }, down),
    );
    return running.map(({ seconds }) => ({
      setAt: down.from,
      window: patience.windowOf(down, shift(down, seconds * 1000)),
      cancelledAt: keptTimers(timed(deadlines), patience).reduce(
        (last, { cancelledAt }) => Math.max(last, cancelledAt),
        0,
      ),
    }));
  }),
);

/** The controller multiplies the seconds into a signed 64-bit count of nanoseconds. */
export const secondsOverflow = wrongTimers(({ deadlines, patience }) =>
  timed(deadlines).flatMap(({ seconds, since, withdrawn }) => {
    const nanoseconds = BigInt(Math.round(seconds)) * 1_000_000_000n;
    const wrapped = BigInt.asIntN(64, nanoseconds);
    if (wrapped === nanoseconds || wrapped < 0n) return [];
    const due: Span = shift(since, Number(wrapped) / 1e6);
    return [{ setAt: since.from, window: patience.windowOf(since, due), cancelledAt: withdrawn?.to ?? Infinity }];
  }),
);
