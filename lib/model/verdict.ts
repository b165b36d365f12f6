import { type Acceptance, isAccepted } from './claims.js';
import type { Deleter } from './history/deleters.js';
import type { TimerKind } from './rules/deadlines/deadlines.js';

export const VERDICTS = ['pass', 'fail', 'known', 'inconclusive', 'skipped', 'error'] as const;
export type Verdict = (typeof VERDICTS)[number];

export const VIOLATION_KINDS = [
  'early',
  'late',
  'never',
  'spurious',
  'erased',
  'forced',
  'budget',
  'assertion',
] as const;

export interface Violation {
  kind: (typeof VIOLATION_KINDS)[number];
  message: string;
  expected: string;
  observed: string;
  atMs: number;
  pod?: string;
  uid?: string;
  /** The operator that did wrong, unless that was Kubernetes. */
  operator?: string;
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
/** `drained` is a pod that stayed until the Eviction API took it. These two are counted only where there are some. */
type RareMetKind = 'drained' | 'budget';
export type MetKind = (typeof MET_KINDS)[number] | RareMetKind;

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
  /** The operator whose deadline it is measured against, unless that is Kubernetes'. */
  operator?: string;
  /** The device whose taint set that deadline, as `driver/pool/device`. */
  device?: string;
  /** Which timer it went by, where the rule allows several. */
  timer?: TimerKind;
  /** How long the object outlived the eviction: the kubelet's business. Null if it was still there. */
  goneAfterMs: number | null;
  /** Its node was simulated, so `goneAfterMs` says nothing about a real kubelet. */
  simulated?: true;
}

/** What happened to one workload. A bare pod is one too, of kind `Pod`. The counts of pods are those at the end. */
export interface WorkloadSummary {
  kind: string;
  name: string;
  /** Given in a `watch`. */
  namespace?: string;
  /** Null if its object was not recorded. */
  wanted: number | null;
  /** Its ready pods when the disturbance began, at the worst moment from then on, and at the end. */
  ready: { first: number; least: number; last: number };
  pending: number;
  terminating: number;
  // Each of the rest is left out where there is nothing to say.
  /** The wanted pods that do not exist in any form. */
  missing?: number;
  /** The pods that ended by themselves. */
  succeeded?: number;
  failed?: number;
  /** The pods that still wait to be collected from a node that was deleted. */
  onDeletedNode?: number;
  /** `message` follows the word "Pending". */
  pendingCauses?: { pods: number; message: string }[];
  /** The first few names. */
  terminatingPods?: string[];
  /** For how long in all a disruption budget over its pods had too few ready pods, whatever the cause. */
  belowBudgetMs?: number;
  /** It had too few when the history ended. */
  stillBelowBudget?: true;
  /** That time was measured on simulated nodes, where a pod is ready as soon as it is scheduled. */
  simulated?: true;
}

/** Who deleted a pod. */
export interface PodDeletion extends Deleter {
  namespace: string;
  pod: string;
  uid: string;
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
  /** The user's acceptances of the bugs that it showed. Absent if there is none. */
  accepted?: Acceptance[];
  checks: { met: number; violated: number; unobserved: number };
  /** The checks that were met, by kind. */
  checked: Record<Exclude<MetKind, RareMetKind>, number> & Partial<Record<RareMetKind, number>>;
  violations: Violation[];
  evictions: Eviction[];
  closeCalls: CloseCall[];
  /** Absent if the history is of a release that did not record them. A watch lists only those that changed. */
  workloads?: WorkloadSummary[];
  /** Of a watch or an incident: every pod that was seen to be deleted. */
  deletions?: PodDeletion[];
  remarks: Remark[];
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
