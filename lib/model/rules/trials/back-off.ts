import type { Span } from '../../history/span.js';
import type { Timeline } from '../../history/timeline.js';
import { firedFaultsOf } from './program.js';

/** The Eviction API tells a caller to wait for 10 s, and many operators try again after a fixed 5 to 15 s. */
const BACK_OFF_BUDGETS = 8;

/** How long an operator may take to pick up its work: its own timer or polling period, and a back-off. */
export function patienceMs({ start: { trial, lagBudgetMs } }: Pick<Timeline, 'start'>): number {
  return trial?.operator === undefined ? 0 : (trial.clean?.reactionMs ?? 0) + BACK_OFF_BUDGETS * lagBudgetMs;
}

/** In a trial, each fault with the time after it in which an operator need not have caught up. A back-off may double. */
export function backOffsOf(timeline: Timeline): Span[] {
  const ms = patienceMs(timeline);
  return firedFaultsOf(timeline).flatMap(({ kind, firedAt: from, endedAt = timeline.now }) =>
    ms === 0 ? [] : { from, to: endedAt + (kind === 'fail' ? endedAt - from : 0) + ms },
  );
}
