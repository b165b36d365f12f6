import { z } from 'zod';
import { ENTRIES, type StartEntry } from '../model/history/entry.js';
import { flag, number, text, VENDOR_CLAIMS } from '../model/history/fields.js';
import {
  JUDGEMENT,
  type Judgement,
  listOf,
  numberOrZero,
  stored,
  textOrEmpty,
  textOrNull,
  VERDICT,
  type Violation,
} from '../model/judgement.js';
import { REHEARSAL } from './rehearsal.js';

export const RESULTS_FORMAT = 1;

/** Another try than the one whose verdict counts. It was inconclusive, or it met only some of the workloads. */
const ATTEMPT = stored({
  /** Of its history by itself. */
  verdict: VERDICT,
  /** It was made, or followed by another, because the scheduler had put some workloads on other nodes. */
  missedByChance: flag,
  reason: textOrNull,
  seconds: numberOrZero,
  history: textOrEmpty,
});
export type Attempt = z.infer<typeof ATTEMPT>;

/** One scenario, on one version, once. Paths are relative to the run's folder. */
export const RESULT = stored({
  id: text,
  title: textOrEmpty,
  /** What made it. Its id and its suite are only names, and say nothing about that. */
  mode: ENTRIES.start.shape.mode,
  /** Names the JUnit file. */
  suite: text.default('scenario'),
  cluster: text,
  kubernetes: text,
  /** From 1. */
  repetition: number.default(1),
  ...JUDGEMENT.shape,
  /** It was stored with no counts of its checks, so those are all 0 here, and are not written. */
  isUncounted: flag,
  /** From getting its nodes to the verdict. */
  seconds: numberOrZero,
  attempts: listOf(ATTEMPT),
  history: textOrEmpty,
  /** A command that works from the run's folder. If the run has sources and no copies of them, from its working folder. */
  replay: textOrEmpty,
  /** For a hunt's finding, its shrunk step file. For an incident, the replay of its first violation. */
  steps: textOrNull,
  /** Unless it passed: what the controller manager logged about its pods. */
  controllerLog: z.array(text).optional(),
  /** Unless it passed: each operator's log, and the lines of it about this scenario's objects, and its panics and repeated errors. */
  operatorLogs: z
    .array(stored({ name: text, file: text, lines: z.array(text), troubles: z.array(text).optional() }))
    .optional(),
  /** Unless it passed: its nodes and pods as they were at the end. */
  dump: text.optional(),
});
export type Result = z.infer<typeof RESULT>;

/** One cause that a hunt met. */
const HUNT_FINDING = stored({
  /** A known issue's id, or `unexplained-<kind of violation>`. */
  cause: text,
  kubernetes: textOrEmpty,
  /** Of generated histories: its step file, from the run's folder. */
  steps: text.optional(),
  /** The command that shows it again. It works where a result's does. */
  replay: text.optional(),
  /** Around a file: the fault of that command, and the history of its trial. */
  fault: text.optional(),
  history: text.optional(),
  /** How many histories showed it. */
  count: number.optional(),
  /** How often that command showed it when it was run again. */
  reproduced: stored({ shown: numberOrZero, runs: numberOrZero }).optional(),
});
export type HuntFinding = z.infer<typeof HUNT_FINDING>;

/** What the hunt around one scenario covered. */
const COVERED = stored({
  id: text,
  kubernetes: textOrEmpty,
  /** The program under test. Without this, it is Kubernetes' eviction controllers. */
  operator: text.optional(),
  /** Each point, with how many faults fit it in this shard, and how many of those have a verdict. */
  points: listOf(stored({ name: text, trials: numberOrZero, tried: numberOrZero })),
  /** The faults that did not take place as their names say. They do not count as tried. */
  neverFired: listOf(text),
  /** The points that only one clean run had. No fault was aimed at them. */
  irregular: listOf(text),
});
export type Covered = z.infer<typeof COVERED>;

export function causeOf({ knownIssue, kind, about }: Violation): HuntFinding['cause'] {
  return knownIssue ?? `unexplained-${kind}${about ? `-${about.replaceAll(/\W+/g, '-')}` : ''}`;
}

/** A file of the user's that a run read. */
const SOURCE = stored({
  /** From the working folder. */
  path: text,
  sha256: text,
  /** What was checked out in the git repository around it. */
  commit: text.optional(),
});
export type Source = z.infer<typeof SOURCE>;

/** The content of results.json. */
export const RUN_RESULTS = stored({
  format: z.literal(RESULTS_FORMAT),
  command: z.enum(['run', 'hunt', 'watch', 'judge', 'explain', 'report', 'rehearse']).default('run'),
  /** By the wall clock. */
  startedAt: z.iso.datetime({ offset: true }),
  seconds: numberOrZero,
  strict: z.boolean().default(false),
  shard: z
    .object({ index: z.int().min(1), count: z.int().max(10_000) })
    .refine(({ index, count }) => index <= count, 'the index is above the count')
    .nullable()
    .default(null),
  interrupted: z.boolean().default(false),
  ...VENDOR_CLAIMS,
  /** What went wrong outside any scenario, such as a cluster that did not start. Any makes the exit status 2 at best. */
  errors: listOf(text),
  /** The user's scenarios, manifests and settings. */
  sources: z.array(SOURCE).optional(),
  /** The copies of those in the run's folder, if they were asked for. */
  inputs: z.array(text).optional(),
  findings: z.array(HUNT_FINDING).optional(),
  covered: z.array(COVERED).optional(),
  ...REHEARSAL,
  results: z.array(RESULT),
});
export type RunResults = z.infer<typeof RUN_RESULTS>;

export function resultOf(start: StartEntry, judgement: Judgement, lengthMs: number, history: string): Result {
  const { id, title, mode, cluster, kubernetes, replay, suite = mode, repetition = 1 } = start;
  const seconds = Math.round(lengthMs / 10) / 100;
  return {
    id,
    title,
    mode,
    suite,
    cluster,
    kubernetes,
    repetition,
    ...judgement,
    seconds,
    attempts: [],
    history,
    replay,
    steps: null,
  };
}

/** The text of results.json. There, a result's remarks are plain texts, and their topics are a list beside them. */
export function resultsFileOf(run: RunResults): string {
  const results = run.results.map(({ isUncounted, ...result }) => ({
    ...result,
    ...(isUncounted && { checks: undefined, checked: undefined }),
    remarks: result.remarks.map(({ text }) => text),
    remarkTopics: result.remarks.map((remark) => ({ ...remark, text: undefined })),
  }));
  return `${JSON.stringify({ ...run, results }, null, 2)}\n`;
}
