import { isAccepted } from './claims.js';
import type { Judgement, Violation } from './judgement.js';

export type * from './judgement.js';

export function violationFrom({ kind, ...rest }: Omit<Violation, 'message'>): Violation {
  return { kind, message: `expected ${rest.expected}; ${rest.observed}`, ...rest };
}

/** Results give times to a tenth of a millisecond. */
export function round(ms: number): number {
  return Math.round(ms * 10) / 10;
}

type Outcome = Pick<Judgement, 'verdict' | 'provoked' | 'knownIssue' | 'accepted'>;

/** Whether this verdict by itself makes the exit status 1. */
export function isRed({ verdict, provoked, knownIssue, accepted }: Outcome, strict = false): boolean {
  if (verdict === 'known') return strict || !(provoked || isAccepted(knownIssue, accepted));
  return verdict === 'fail' || (verdict === 'skipped' && strict);
}

export function exitStatusOf(outcomes: readonly Outcome[], strict = false): 0 | 1 | 2 | 3 {
  if (outcomes.some((outcome) => isRed(outcome, strict))) return 1;
  if (outcomes.some(({ verdict }) => verdict === 'error')) return 2;
  if (outcomes.every(({ verdict }) => verdict === 'skipped')) return 2;
  return outcomes.some(({ verdict }) => verdict === 'inconclusive') ? 3 : 0;
}
