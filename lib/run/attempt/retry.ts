import { renameSync } from 'node:fs';
import { join } from 'node:path';
import type { Result } from '../../history/results.js';

const MOST_ATTEMPTS = 3;

interface Retrying {
  /** The run's output folder. */
  folder: string;
  /** No attempt begins once this has fired. */
  signal: AbortSignal;
  /** Where the history of an earlier attempt is kept, from the run's folder. */
  keepAs: (attempt: number) => string;
  /** Runs it once more. It answers with nothing if it could not, and then the last result stands. */
  again: (last: Result) => Promise<Result | undefined>;
}

/** Only `inconclusive` is tried again: retrying a failure would hide the races that we are looking for. */
export async function retryInconclusive(first: Result, { folder, signal, keepAs, again }: Retrying): Promise<Result> {
  let result = first;
  while (result.verdict === 'inconclusive' && result.attempts.length + 1 < MOST_ATTEMPTS && !signal.aborted) {
    const { verdict, reason, seconds, attempts } = result;
    const history = keepAs(attempts.length + 1);
    renameSync(join(folder, result.history), join(folder, history));
    const next = await again(result);
    if (!next) return { ...result, history };
    result = { ...next, attempts: [...attempts, { verdict, reason, seconds, history }] };
  }
  return result;
}
