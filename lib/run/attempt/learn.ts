import { join } from 'node:path';
import { readHistory } from '../../history/read-history.js';
import type { Result } from '../../history/results.js';
import { Timeline } from '../../model/history/timeline.js';
import type { Trial } from '../../model/history/trial-entries.js';
import { cleanOutcomeOf } from '../../model/rules/trials/clean-outcome.js';
import { isRed } from '../../model/verdict.js';

const CLEAN_RUNS = 3;

/** What the runs of a scenario with no fault have shown. */
export type Learned = { results: Result[] } & (
  | { notGreen: Result }
  | {
      notGreen?: undefined;
      timelines: Timeline[];
      /** For the first entry of each trial. */
      trial: Trial;
    }
);

interface Learning {
  /** The run's output folder. */
  folder: string;
  /** Each run needs the cluster to itself, so none follows one that is not green. */
  isAlone: boolean;
  run: (repetition: number) => Promise<Result>;
}

/** Runs a scenario three times with no fault, and works out what those runs agree on. */
export async function learn({ folder, isAlone, run }: Learning): Promise<Learned> {
  const runs: Promise<Result>[] = [];
  for (let repetition = 1; repetition <= CLEAN_RUNS; repetition++) {
    const running = run(repetition);
    runs.push(running);
    if (isAlone && !isGreen(await running)) break;
  }
  const results = await Promise.all(runs);
  const notGreen = results.find((result) => !isGreen(result));
  if (notGreen) return { results, notGreen };
  const timelines = results.map(({ history }) => Timeline.of(readHistory(join(folder, history))));
  return { results, timelines, trial: { clean: cleanOutcomeOf(timelines), cleanHistory: results[0]?.history } };
}

function isGreen(result: Result): boolean {
  return (result.verdict === 'pass' || result.knownIssue !== null) && !isRed(result);
}
