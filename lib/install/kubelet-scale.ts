import type { PodTime } from '../input/own-times.js';
import { formatDuration } from '../support/duration.js';

// How far the waits of a simulated kubelet can be shortened, so that each still ends between the same two moments.

/** The time from one moment of a scenario to a later one: as written, and at the time scale. */
export interface Gap {
  ms: number;
  shortMs: number;
}

/** The factors for the scaled part of every time that keep its order with every gap. */
export interface Factors {
  least: number;
  most: number;
  /** A time that no such factor suits, if there is one. It continues the words "at --time-scale 0.1,". */
  flaw?: string;
}

/** `marginMs` is how far apart two things must stay, unless they were closer as written. */
export function factorsFor(
  times: readonly PodTime[],
  gaps: readonly Gap[],
  marginMs: number,
  { least, most }: Factors,
): Factors {
  for (const { fixedMs, scaledMs, what } of times)
    for (const { ms, shortMs } of gaps) {
      const overMs = fixedMs + scaledMs - ms;
      if (scaledMs === 0 || overMs === 0) continue;
      const bound = (shortMs + Math.sign(overMs) * Math.min(Math.abs(overMs), marginMs) - fixedMs) / scaledMs;
      if (overMs * scaledMs > 0) least = Math.max(least, bound);
      else most = Math.min(most, bound);
      if (least <= most + 1e-9) continue;
      const order = overMs > 0 ? 'longer' : 'less';
      const flaw =
        ms > 0
          ? `${what} would no longer take ${order} than ${formatDuration(ms)}`
          : `${what} would be too short to tell what comes first`;
      return { least, most, flaw };
    }
  return { least, most };
}
