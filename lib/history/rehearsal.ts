import { z } from 'zod';
import { ACCEPTANCE, flag, text } from '../model/history/fields.js';
import { listOf, numberOrZero, stored, textOrEmpty } from '../model/judgement.js';

// What `rehearse` adds to results.json.

export const DISRUPTIONS = ['upgrade', 'node-loss', 'zone-loss', 'taint'] as const;
const DISRUPTION = z.enum(DISRUPTIONS);
export type Disruption = z.infer<typeof DISRUPTION>;

/** The worst comes first. */
export const OUTCOMES = ['stuck', 'blocks', 'down'] as const;

const WORKLOAD = { namespace: textOrEmpty, kind: textOrEmpty, name: textOrEmpty };
export type WorkloadName = Record<keyof typeof WORKLOAD, string>;

/** Where it is written, unless it was read from a cluster. */
const PLACE = { file: text.optional(), line: z.number().optional() };
export type Place = z.infer<z.ZodObject<typeof PLACE>>;

const FIX = stored({
  /** In words. */
  advice: textOrEmpty,
  /** A merge patch with the kind and name of its object, or a whole new object, or a List of those. */
  patch: z.record(z.string(), z.unknown()),
  /** The same as YAML, from the run's folder. */
  file: text.optional(),
  /** The trials were run again with it, and the problem was gone. */
  proved: z.boolean(),
});
export type Fix = z.infer<typeof FIX>;

/** What one kind of disruption does to one workload, at its worst. */
const PROBLEM = stored({
  ...WORKLOAD,
  ...PLACE,
  disruption: DISRUPTION,
  outcome: z.enum(OUTCOMES),
  cause: textOrEmpty,
  /** As on a real cluster. */
  downSeconds: numberOrZero,
  /** It had no ready pod when the trial ended, so `downSeconds` is only the time until then. */
  stillDown: flag,
  /** The id of the result that showed it. */
  trial: textOrEmpty,
  fix: FIX.optional(),
  /** Its step file, from the run's folder. */
  steps: text.optional(),
  accepted: ACCEPTANCE.optional(),
});
export type Problem = z.infer<typeof PROBLEM>;

/** Something of which the rehearsal cannot say what happens to it. With no name, it is a whole kind. */
const UNKNOWN = stored({
  ...WORKLOAD,
  ...PLACE,
  /** Without this, it is about all. */
  disruption: DISRUPTION.optional(),
  reason: textOrEmpty,
  accepted: ACCEPTANCE.optional(),
});
export type Unknown = z.infer<typeof UNKNOWN>;

export const REHEARSAL = {
  problems: z.array(PROBLEM).optional(),
  unknown: z.array(UNKNOWN).optional(),
  rehearsed: stored({
    workloads: listOf(stored(WORKLOAD)),
    /** Each that was tried, with the ids of its results. */
    disruptions: listOf(stored({ disruption: DISRUPTION, trials: listOf(text) })),
    remarks: listOf(text),
  }).optional(),
};
export type Rehearsal = z.infer<z.ZodObject<typeof REHEARSAL>>;

/** As `accept` spells it: `shop/Deployment/web`. */
export function keyOf({ namespace, kind, name }: WorkloadName): string {
  return `${namespace}/${kind}/${name}`;
}

/** Whether it keeps the run from being green. */
export function isOpen({ accepted }: Pick<Problem, 'accepted'>): boolean {
  return !accepted || !!accepted.expired;
}
