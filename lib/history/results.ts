import type { VendorClaims } from '../model/claims.js';
import type { StartEntry } from '../model/history/entry.js';
import type { Judgement, Verdict } from '../model/verdict.js';

export const RESULTS_FORMAT = 1;

/** Another try than the one whose verdict counts. It was inconclusive, or it met only some of the workloads. */
export interface Attempt {
  /** Of its history by itself. */
  verdict: Verdict;
  /** It was made, or followed by another, because the scheduler had put some workloads on other nodes. */
  missedByChance?: true;
  reason: string | null;
  seconds: number;
  history: string;
}

/** One scenario, on one version, once. Paths are relative to the run's folder. The first release counted no checks. */
export interface Result extends Omit<Judgement, 'checks' | 'checked'>, Partial<Pick<Judgement, 'checks' | 'checked'>> {
  id: string;
  title: string;
  /** What made it. Its id and its suite are only names, and say nothing about that. */
  mode: StartEntry['mode'];
  /** Names the JUnit file. */
  suite: string;
  cluster: string;
  kubernetes: string;
  /** From 1. */
  repetition: number;
  /** From getting its nodes to the verdict. */
  seconds: number;
  attempts: Attempt[];
  history: string;
  /** A command that works from the run's folder. If the run has sources and no copies of them, from its working folder. */
  replay: string;
  /** For a hunt's finding, its shrunk step file. For an incident, the replay of its first violation. */
  steps: string | null;
  /** Unless it passed: what the controller manager logged about its pods. */
  controllerLog?: string[];
  /** Unless it passed: each operator's log, and the lines of it that are about this scenario's objects. */
  operatorLogs?: { name: string; file: string; lines: string[] }[];
  /** Unless it passed: its nodes and pods as they were at the end. */
  dump?: string;
}

/** One cause that a hunt met. */
export interface HuntFinding {
  /** A known issue's id, or `unexplained-<kind of violation>`. */
  cause: string;
  kubernetes: string;
  /** Its step file, from the run's folder. */
  steps: string;
  /** How often those steps showed it when they were run again. */
  reproduced?: { shown: number; runs: number };
}

/** A file of the user's that a run read. */
export interface Source {
  /** From the working folder. */
  path: string;
  sha256: string;
  /** What was checked out in the git repository around it. */
  commit?: string;
}

/** The content of results.json. */
export interface RunResults extends VendorClaims {
  format: typeof RESULTS_FORMAT;
  command: 'run' | 'hunt' | 'watch' | 'judge' | 'explain' | 'report';
  /** By the wall clock, in ISO 8601. */
  startedAt: string;
  seconds: number;
  strict: boolean;
  shard: { index: number; count: number } | null;
  interrupted: boolean;
  /** What went wrong outside any scenario, such as a cluster that did not start. Any makes the exit status 2 at best. */
  errors: string[];
  /** The user's scenarios, manifests and settings. */
  sources?: Source[];
  /** The copies of those in the run's folder, if they were asked for. */
  inputs?: string[];
  findings?: HuntFinding[];
  results: Result[];
}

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
  const results = run.results.map((result) => ({
    ...result,
    remarks: result.remarks.map(({ text }) => text),
    remarkTopics: result.remarks.map(({ topic, measured }) => ({ ...(topic && { topic }), measured })),
  }));
  return `${JSON.stringify({ ...run, results }, null, 2)}\n`;
}
