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

/** Steps take time that no scale shortens. So a time stays this many lag budgets from a gap: the first that is possible. */
const MARGINS = [3, 2, 1];
/** From the step that follows at once. */
const MARGIN_TO_NEXT_STEP = 0.5;

export function factorsFor(times: readonly PodTime[], gaps: readonly Gap[], budgetMs: number, range: Factors): Factors {
  let found = range;
  for (const budgets of MARGINS) {
    found = narrowed(range, times, gaps, (gap) => budgetMs * (gap.ms > 0 ? budgets : MARGIN_TO_NEXT_STEP));
    if (!found.flaw) break;
  }
  return found;
}

/** What was closer than the margin as written keeps its distance. */
function narrowed(
  { least, most }: Factors,
  times: readonly PodTime[],
  gaps: readonly Gap[],
  marginMsOf: (gap: Gap) => number,
): Factors {
  for (const { fixedMs, scaledMs, what } of times)
    for (const gap of gaps) {
      const overMs = fixedMs + scaledMs - gap.ms;
      // The fixed part of a start outlasts the next step by itself.
      if (scaledMs === 0 || overMs === 0 || (gap.ms === 0 && fixedMs > 0 && scaledMs > 0)) continue;
      const wantedMs = gap.shortMs + Math.sign(overMs) * Math.min(Math.abs(overMs), marginMsOf(gap));
      const bound = (wantedMs - fixedMs) / scaledMs;
      if (overMs * scaledMs > 0) least = Math.max(least, bound);
      else most = Math.min(most, bound);
      if (least <= most + 1e-9) continue;
      const flaw =
        gap.ms > 0
          ? `${what} would no longer take ${overMs > 0 ? 'longer' : 'less'} than ${formatDuration(gap.ms)}`
          : `${what} would be too short to tell what comes first`;
      return { least, most, flaw };
    }
  return { least, most };
}
