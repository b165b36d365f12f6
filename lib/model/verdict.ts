import type { TimerKind } from './rules/deadlines/deadlines.js';

export const VERDICTS = ['pass', 'fail', 'known', 'inconclusive', 'skipped', 'error'] as const;
export type Verdict = (typeof VERDICTS)[number];

export interface Violation {
  kind: 'early' | 'late' | 'never' | 'spurious' | 'assertion';
  message: string;
  expected: string;
  observed: string;
  atMs: number;
  pod?: string;
  uid?: string;
  /** The known issue whose signature it matches, on a version that has it. */
  knownIssue?: string;
}

export interface Eviction {
  pod: string;
  uid: string;
  node: string;
  atMs: number;
  /** Seen minus due: negative if early, null if no deadline stood or its start was not seen. */
  lagMs: number | null;
  /** Which timer it went by, where the rule allows several. */
  timer?: TimerKind;
  /** How long the object outlived the eviction: the kubelet's business. Null if it was still there. */
  goneAfterMs: number | null;
}

/** A deadline withdrawn within the budget of falling due, which may go either way. */
export interface CloseCall {
  pod: string;
  /** Withdrawn minus due. */
  offsetMs: number;
  evicted: boolean;
}

export interface Judgement {
  verdict: Verdict;
  /** Why it is `inconclusive`, `skipped` or `error`. */
  reason: string | null;
  knownIssue: string | null;
  /** Whether a `known` was provoked or hunted, and so leaves the run green. */
  provoked: boolean;
  violations: Violation[];
  evictions: Eviction[];
  closeCalls: CloseCall[];
  remarks: string[];
}

type Outcome = Pick<Judgement, 'verdict' | 'provoked'>;

/** Whether this verdict by itself makes the exit status 1. */
export function isRed({ verdict, provoked }: Outcome, strict = false): boolean {
  return verdict === 'fail' || (verdict === 'known' && (strict || !provoked)) || (verdict === 'skipped' && strict);
}

export function exitStatusOf(outcomes: readonly Outcome[], strict = false): 0 | 1 | 2 | 3 {
  if (outcomes.some((outcome) => isRed(outcome, strict))) return 1;
  if (outcomes.some(({ verdict }) => verdict === 'error')) return 2;
  if (outcomes.every(({ verdict }) => verdict === 'skipped')) return 2;
  return outcomes.some(({ verdict }) => verdict === 'inconclusive') ? 3 : 0;
}
