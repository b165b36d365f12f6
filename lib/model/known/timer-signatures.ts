import type { PodOutcome } from '../rules/deadlines/pod-outcome.js';
import { delayOf } from '../history/lives.js';
import { overlap, shift, type Span } from '../history/span.js';
import type { Timeline } from '../history/timeline.js';
import type { Signature } from './known-issue.js';
import { explains, keptTimers, timed, type Timer } from './timers.js';

/** The signature of a bug that leaves the controller with these timers instead of the right one. */
export function wrongTimers(timersOf: (fate: PodOutcome, timeline: Timeline) => Timer[]): Signature {
  return {
    matches: ({ fate, timeline }) => !!fate && explains(timersOf(fate, timeline), fate, timeline.now),
    predicts: (fate, timeline) =>
      timersOf(fate, timeline)
        .filter(({ window, cancelledAt }) => window.from <= cancelledAt)
        .map(({ window }) => window),
  };
}

export const timerNeverRescheduled = wrongTimers(({ deadlines, lagBudget }) => {
  const keepers = timed(deadlines);
  return keepers.length > 1 ? keptTimers(keepers, lagBudget) : [];
});

export const timerOutlivesLimit = wrongTimers(({ deadlines, lagBudget }) =>
  deadlines.some(({ seconds }) => seconds === Infinity) ? keptTimers(deadlines, lagBudget) : [],
);

export const timerRestarted = wrongTimers(({ deadlines, lagBudget }, timeline) =>
  [...timeline.faults.values()].flatMap((fault) => {
    const down = fault.kind === 'restart' && delayOf(fault, timeline.now);
    if (!down) return [];
    const running = timed(deadlines).filter(({ since, withdrawn }) =>
      overlap({ from: since.from, to: withdrawn?.to ?? Infinity }, down),
    );
    return running.map(({ seconds }) => ({
      setAt: down.from,
      window: lagBudget.windowOf(down, shift(down, seconds * 1000)),
      cancelledAt: keptTimers(timed(deadlines), lagBudget).reduce(
        (last, { cancelledAt }) => Math.max(last, cancelledAt),
        0,
      ),
    }));
  }),
);

/** The controller multiplies the seconds into a signed 64-bit count of nanoseconds. */
export const secondsOverflow = wrongTimers(({ deadlines, lagBudget }) =>
  timed(deadlines).flatMap(({ seconds, since, withdrawn }) => {
    const nanoseconds = BigInt(Math.round(seconds)) * 1_000_000_000n;
    const wrapped = BigInt.asIntN(64, nanoseconds);
    if (wrapped === nanoseconds || wrapped < 0n) return [];
    const due: Span = shift(since, Number(wrapped) / 1e6);
    return [{ setAt: since.from, window: lagBudget.windowOf(since, due), cancelledAt: withdrawn?.to ?? Infinity }];
  }),
);
