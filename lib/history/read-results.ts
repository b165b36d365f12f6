import { readFileSync, statSync } from 'node:fs';
import { z } from 'zod';
import { InputError, messageOf } from '../support/input-error.js';
import { type Result, RESULTS_FORMAT, RUN_RESULTS, type RunResults } from './results.js';
import { STORED_RESULT, upgradeHunt, upgradeResult } from './upgrade.js';

const MOST_BYTES = 400 * 2 ** 20;

/** A result that remembers, through any number of merges, when its run began. */
export interface DatedResult extends Result {
  runStartedAt: string;
}

export interface StoredRun extends RunResults {
  results: DatedResult[];
  /** Its replay commands work only in its own folder, though it has no `inputs` there. */
  replaysFromItsFolder?: true;
}

const TIME = RUN_RESULTS.shape.startedAt.optional();
const STORED_RUN = RUN_RESULTS.extend({
  startedAt: TIME,
  results: z.array(STORED_RESULT.extend({ runStartedAt: TIME })),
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
  const { data, error } = STORED_RUN.safeParse(value);
  if (error) {
    const [flaw] = error.issues.map((issue) => `${z.core.toDotPath(issue.path)}: ${issue.message}`);
    throw new InputError(`${path}: ${flaw ?? error.message}. Fetch the file again, or leave its run out.`);
  }
  const startedAt = new Date(data.startedAt ?? savedAt).toISOString();
  const results = data.results.map((result) => ({
    ...upgradeResult(result),
    runStartedAt: result.runStartedAt ?? startedAt,
  }));
  return { ...data, startedAt, results, ...upgradeHunt({ ...data, results }) };
}
