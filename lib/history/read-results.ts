import { readFileSync, statSync } from 'node:fs';
import { z } from 'zod';
import { InputError, messageOf } from '../support/input-error.js';
import { DELETERS } from '../model/history/deleters.js';
import { VERDICTS, VIOLATION_KINDS } from '../model/verdict.js';
import { type Result, RESULTS_FORMAT, type RunResults } from './results.js';
import { modeOfStoredResult, topicOfStoredRemark } from './upgrade.js';

const MOST_BYTES = 400 * 2 ** 20;

/** A result that remembers, through any number of merges, when its run began. */
export interface DatedResult extends Result {
  runStartedAt: string;
}

export interface StoredRun extends RunResults {
  results: DatedResult[];
}

// Objects are loose, and what the format does not promise has a default: a newer or older evictest may be the writer.
const text = z.string().default('');
const maybeText = z.string().nullable().default(null);
const number = z.number().default(0);
const maybeNumber = z.number().optional();
const flag = z.boolean().default(false);
const time = z.iso.datetime({ offset: true });
const list = <Item extends z.ZodType>(item: Item) => z.array(item).default([]);

const ACCEPTANCES = z
  .array(z.object({ issue: z.string(), reason: text, until: z.iso.date(), expired: z.literal(true).optional() }))
  .optional();

const VIOLATION = z
  .looseObject({
    kind: z.enum(VIOLATION_KINDS),
    message: text,
    expected: text,
    observed: z.string().optional(),
    atMs: number,
    uid: z.string().optional(),
    knownIssue: z.string().optional(),
  })
  .transform((violation) => ({ ...violation, observed: violation.observed ?? violation.message }));

const WORKLOAD = z.looseObject({
  kind: text,
  name: text,
  namespace: z.string().optional(),
  wanted: z.number().nullable().default(null),
  ready: z.looseObject({ first: number, least: number, last: number }),
  pending: number,
  terminating: number,
  missing: maybeNumber,
  succeeded: maybeNumber,
  failed: maybeNumber,
  onDeletedNode: maybeNumber,
  pendingCauses: z.array(z.looseObject({ pods: number, message: text })).optional(),
  terminatingPods: z.array(z.string()).optional(),
  belowBudgetMs: maybeNumber,
});

const RESULT = z.looseObject({
  id: z.string(),
  cluster: z.string(),
  kubernetes: z.string(),
  verdict: z.enum(VERDICTS),
  title: text,
  mode: z.enum(['scenario', 'hunt', 'watch', 'explain']).optional(),
  suite: z.string().default('scenario'),
  repetition: z.number().default(1),
  seconds: number,
  reason: maybeText,
  knownIssue: maybeText,
  provoked: flag,
  accepted: ACCEPTANCES,
  checks: z.looseObject({ met: number, violated: number, unobserved: number }).optional(),
  checked: z
    .looseObject({
      evicted: number,
      stayed: number,
      closeCall: number,
      expectation: number,
      drained: maybeNumber,
      budget: maybeNumber,
    })
    .optional(),
  violations: list(VIOLATION),
  evictions: list(
    z.looseObject({
      pod: text,
      uid: text,
      node: text,
      atMs: number,
      lagMs: z.number().nullable(),
      goneAfterMs: z.number().nullable().default(null),
    }),
  ),
  closeCalls: list(z.looseObject({ pod: text, offsetMs: z.number(), evicted: z.boolean() })),
  workloads: z.array(WORKLOAD).optional(),
  deletions: z
    .array(z.looseObject({ namespace: text, pod: text, uid: text, by: z.enum(DELETERS), user: maybeText }))
    .optional(),
  remarks: list(z.string()),
  remarkTopics: z
    .array(z.looseObject({ topic: z.string().optional(), measured: z.literal(true).optional() }))
    .optional(),
  attempts: list(
    z.looseObject({
      verdict: z.enum(VERDICTS),
      missedByChance: z.literal(true).optional(),
      reason: maybeText,
      seconds: number,
      history: text,
    }),
  ),
  history: text,
  replay: text,
  steps: maybeText,
  controllerLog: z.array(z.string()).optional(),
  operatorLogs: z.array(z.object({ name: z.string(), file: z.string(), lines: z.array(z.string()) })).optional(),
  dump: z.string().optional(),
  runStartedAt: time.optional(),
});

const FINDING = z.looseObject({
  cause: z.string(),
  kubernetes: text,
  steps: z.string(),
  reproduced: z.object({ shown: number, runs: number }).optional(),
});

const RUN = z.looseObject({
  format: z.literal(RESULTS_FORMAT),
  command: z.enum(['run', 'hunt', 'watch', 'judge', 'explain', 'report']).default('run'),
  startedAt: time.optional(),
  seconds: number,
  strict: flag,
  shard: z
    .object({ index: z.int().min(1), count: z.int().max(10_000) })
    .refine(({ index, count }) => index <= count, 'the index is above the count')
    .nullable()
    .default(null),
  interrupted: flag,
  accept: ACCEPTANCES,
  backported: z.array(z.string()).optional(),
  errors: list(z.string()),
  sources: z.array(z.looseObject({ path: z.string(), sha256: z.string(), commit: z.string().optional() })).optional(),
  inputs: z.array(z.string()).optional(),
  findings: z.array(FINDING).optional(),
  results: z.array(RESULT),
});

function load(path: string): { value: unknown; savedAt: Date } {
  try {
    const { size, mtime } = statSync(path);
    if (size > MOST_BYTES) throw new Error('it is larger than 400 MiB');
    return { value: JSON.parse(new TextDecoder().decode(readFileSync(path))), savedAt: mtime };
  } catch (error) {
    throw new InputError(
      `${path}: cannot read these results: ${messageOf(error)}. Fetch the file again, or leave its run out.`,
    );
  }
}

/** Reads a results.json. */
export function readResults(path: string): StoredRun {
  const { value, savedAt } = load(path);
  const { format } = (value ?? {}) as { format?: unknown };
  if (typeof format !== 'number') {
    throw new InputError(`${path}: these are not evictest's results. Name the folder that a run wrote with --out.`);
  }
  if (format !== RESULTS_FORMAT) {
    throw new InputError(
      `${path}: these results have format ${format}, and this evictest reads format ${RESULTS_FORMAT}. Upgrade evictest.`,
    );
  }
  const { data, error } = RUN.safeParse(value);
  if (error) {
    const [flaw] = error.issues.map((issue) => `${z.core.toDotPath(issue.path)}: ${issue.message}`);
    throw new InputError(`${path}: ${flaw ?? error.message}. Fetch the file again, or leave its run out.`);
  }
  const startedAt = new Date(data.startedAt ?? savedAt).toISOString();
  return {
    ...data,
    startedAt,
    results: data.results.map(({ remarkTopics, ...result }) => ({
      ...result,
      mode: result.mode ?? modeOfStoredResult(result),
      remarks: result.remarks.map((text, index) => ({
        ...(remarkTopics ? remarkTopics[index] : topicOfStoredRemark(text)),
        text,
      })),
      runStartedAt: result.runStartedAt ?? startedAt,
    })),
  };
}
