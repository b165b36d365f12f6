import { z } from 'zod';
import { DELETER } from './history/call-entries.js';
import { ACCEPTANCE, flag, number, text } from './history/fields.js';
import type { TimerKind } from './rules/deadlines/deadlines.js';
import { BREACHES } from './rules/trials/breach.js';

// What the judge answers with, as results.json stores it. Another release may have written that file, so a field
// that the format does not promise has a default, and a field that this release does not know is kept.

/** It keeps unknown fields, and its type does not allow them. */
export const stored = z.looseObject as <Fields extends z.ZodRawShape>(fields: Fields) => z.ZodObject<Fields>;
export const textOrEmpty = text.default('');
export const textOrNull = text.nullable().default(null);
export const numberOrZero = number.default(0);
export const listOf = <Item extends z.ZodType>(item: Item) => z.array(item).default([]);

export const VERDICT = z.enum(['pass', 'fail', 'known', 'inconclusive', 'skipped', 'error']);
export type Verdict = z.infer<typeof VERDICT>;

const VIOLATION = stored({
  kind: z.enum(['early', 'late', 'never', 'spurious', 'erased', 'forced', 'budget', 'assertion', ...BREACHES]),
  /** In a trial: what tells its cause from others of its kind, such as `evict pods`. */
  about: text.optional(),
  message: textOrEmpty,
  expected: textOrEmpty,
  observed: textOrEmpty,
  atMs: numberOrZero,
  pod: text.optional(),
  uid: text.optional(),
  /** The operator that did wrong, unless that was Kubernetes. */
  operator: text.optional(),
  /** The known issue that explains it, on a version that has it. */
  knownIssue: text.optional(),
});
export type Violation = z.infer<typeof VIOLATION>;

/** A remark's `topic` is the same wherever it says the same thing about other pods or with other figures. */
export const REMARK = stored({
  text,
  /** Absent if it says nothing by itself, and so is left out of a summary. */
  topic: text.optional(),
  /** It gives a figure that was measured in this run, which is news again in another scenario or version. */
  measured: flag,
  /** It is about one workload or disruption budget of the user's, and is shown with its result even for a pass. */
  ofWorkload: flag,
});
export type Remark = z.infer<typeof REMARK>;

const EVICTION = stored({
  pod: textOrEmpty,
  uid: textOrEmpty,
  node: textOrEmpty,
  atMs: numberOrZero,
  /** Seen minus due: negative if early, null if no deadline stood or its start was not seen. */
  lagMs: number.nullable(),
  /** The operator whose deadline it is measured against, unless that is Kubernetes'. */
  operator: text.optional(),
  /** The device whose taint set that deadline, as `driver/pool/device`. */
  device: text.optional(),
  /** Which timer it went by, where the rule allows several. */
  timer: z
    .toZod<TimerKind>()(z.enum(['own', 'old', 'edit', 'restart']))
    .optional(),
  /** How long the object outlived the eviction: the kubelet's business. Null if it was still there. */
  goneAfterMs: number.nullable().default(null),
  /** Its node was simulated, so `goneAfterMs` says nothing about a real kubelet. */
  simulated: flag,
});
export type Eviction = z.infer<typeof EVICTION>;

/** What happened to one workload. A bare pod is one too, of kind `Pod`. The counts of pods are those at the end. */
const WORKLOAD_SUMMARY = stored({
  kind: textOrEmpty,
  name: textOrEmpty,
  /** As the manifests spell it. The scenario's own is `default`. */
  namespace: text.optional(),
  /** Null if its object was not recorded. */
  wanted: number.nullable().default(null),
  /** Its ready pods when the disturbance began, at the worst moment from then on, and at the end. */
  ready: stored({ first: numberOrZero, least: numberOrZero, last: numberOrZero }),
  pending: numberOrZero,
  terminating: numberOrZero,
  /** For how long in all it had no ready pod, as on a real cluster. Absent in results that did not measure it. */
  downSeconds: number.optional(),
  // Each of the rest is left out where there is nothing to say.
  /** It had no ready pod when the history ended, so `downSeconds` is only the time until then. */
  stillDown: flag,
  /** The wanted pods that do not exist in any form. */
  missing: number.optional(),
  /** Why admission does not let its controller make them. */
  refusal: text.optional(),
  /** The pods that ended by themselves. */
  succeeded: number.optional(),
  failed: number.optional(),
  /** The pods that still wait to be collected from a node that was deleted. */
  onDeletedNode: number.optional(),
  /** `message` follows the word "Pending". */
  pendingCauses: z.array(stored({ pods: numberOrZero, message: textOrEmpty })).optional(),
  /** The first few names. */
  terminatingPods: z.array(text).optional(),
  /** For how long in all a disruption budget over its pods had too few ready pods, as on a real cluster. */
  belowBudgetMs: number.optional(),
  /** It had too few when the history ended. */
  stillBelowBudget: flag,
  /** Its pods were on simulated nodes, which run no containers. */
  simulated: flag,
});
export type WorkloadSummary = z.infer<typeof WORKLOAD_SUMMARY>;

/** Who deleted a pod. */
const POD_DELETION = stored({
  namespace: textOrEmpty,
  pod: textOrEmpty,
  uid: textOrEmpty,
  ...DELETER.shape,
  user: textOrNull,
});
export type PodDeletion = z.infer<typeof POD_DELETION>;

/** A deadline withdrawn within the budget of falling due, which may go either way. */
const CLOSE_CALL = stored({
  pod: textOrEmpty,
  /** Withdrawn minus due. */
  offsetMs: number,
  evicted: z.boolean(),
});
export type CloseCall = z.infer<typeof CLOSE_CALL>;

export const JUDGEMENT = stored({
  verdict: VERDICT,
  /** Why it is `inconclusive`, `skipped` or `error`. */
  reason: textOrNull,
  knownIssue: textOrNull,
  /** Whether a `known` was provoked or hunted, and so leaves the run green. */
  provoked: z.boolean().default(false),
  /** The user's acceptances of the bugs that it showed. Absent if there is none. */
  accepted: z.array(ACCEPTANCE).optional(),
  checks: stored({ met: numberOrZero, violated: numberOrZero, unobserved: numberOrZero }),
  /** The checks that were met, by kind. */
  checked: stored({
    evicted: numberOrZero,
    stayed: numberOrZero,
    /** The taint or the pod was removed too near the deadline for either outcome to be wrong. */
    closeCall: numberOrZero,
    expectation: numberOrZero,
    // The rest are counted only where there are some.
    /** The pod stayed until the Eviction API took it. */
    drained: number.optional(),
    budget: number.optional(),
    /** The rules for a trial, as one check. */
    trial: number.optional(),
  }),
  violations: listOf(VIOLATION),
  evictions: listOf(EVICTION),
  closeCalls: listOf(CLOSE_CALL),
  /** How often evictest, the API server or a watch was seen to be slow, if ever. */
  stalls: number.optional(),
  /** Absent if the history lacks readiness. A watch lists only those that changed. */
  workloads: z.array(WORKLOAD_SUMMARY).optional(),
  /** Of a watch or an incident: every pod that was seen to be deleted. */
  deletions: z.array(POD_DELETION).optional(),
  /** Of a run under a fault with a name. */
  trial: stored({
    fault: text,
    /** That fault, in words. */
    done: textOrEmpty,
    /** What the clean runs did, in words. */
    clean: text.optional(),
    cleanHistory: text.optional(),
  }).optional(),
  remarks: listOf(REMARK),
});
export type Judgement = z.infer<typeof JUDGEMENT>;
export type MetKind = keyof Judgement['checked'];
