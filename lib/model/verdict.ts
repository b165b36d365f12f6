import type { TimerKind } from './rules/deadlines/deadlines.js';

export const VERDICTS = ['pass', 'fail', 'known', 'inconclusive', 'skipped', 'error'] as const;
export type Verdict = (typeof VERDICTS)[number];

export const VIOLATION_KINDS = ['early', 'late', 'never', 'spurious', 'erased', 'assertion'] as const;

export interface Violation {
  kind: (typeof VIOLATION_KINDS)[number];
  message: string;
  expected: string;
  observed: string;
  atMs: number;
  pod?: string;
  uid?: string;
  /** The known issue that explains it, on a version that has it. */
  knownIssue?: string;
}

export function violationFrom({ kind, ...rest }: Omit<Violation, 'message'>): Violation {
  return { kind, message: `expected ${rest.expected}; ${rest.observed}`, ...rest };
}

/** Results give times to a tenth of a millisecond. */
export function round(ms: number): number {
  return Math.round(ms * 10) / 10;
}

/** How a check was met. In a close call, the taint or the pod was removed too near the deadline for either to be wrong. */
export const MET_KINDS = ['evicted', 'stayed', 'closeCall', 'expectation'] as const;
export type MetKind = (typeof MET_KINDS)[number];

/** A remark's `topic` is the same wherever it says the same thing about other pods or with other figures. */
export interface Remark {
  text: string;
  /** Absent if it says nothing by itself, and so is left out of a summary. */
  topic?: string;
  /** It gives a figure that was measured in this run, which is news again in another scenario or version. */
  measured?: true;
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

export const DELETERS = [
  'taint-controller',
  'eviction-api',
  'preemption',
  'garbage-collector',
  'owner',
  'user',
  'unknown',
] as const;

/** Who deleted a pod. */
export interface PodDeletion {
  namespace: string;
  pod: string;
  uid: string;
  by: (typeof DELETERS)[number];
  /** The name that the API server knew the caller by. A watch does not show it. */
  user: string | null;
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
  checks: { met: number; violated: number; unobserved: number };
  /** The checks that were met, by kind. */
  checked: Record<MetKind, number>;
  violations: Violation[];
  evictions: Eviction[];
  closeCalls: CloseCall[];
  /** Of a watch: every pod that was seen to be deleted. */
  deletions?: PodDeletion[];
  remarks: string[];
  /** What each of `remarks` is about. */
  remarkTopics: Omit<Remark, 'text'>[];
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
