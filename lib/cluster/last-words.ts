import { masked } from '../support/masking.js';

/** Enough to reach back over a whole page of usage. */
export const LAST_WORDS_BYTES = 128 * 1024;
/** How Kubernetes' programs, Go, Node and Java begin to say why they end. Python says it last. */
const CAUSE = /^(panic: |fatal error: |Exception in thread |[\w.]*(Error|Exception)( \[\w+\])?: )/;
const MOST_LOOKED_AT = 2000;

/**
 * The lines of a dead program's log to quote, indented. A long stack may follow the cause, and a refused flag may have
 * the usage before it or after it. `tail` lines of the very end are kept, for a program that may log errors and go on.
 */
export function lastWordsOf(log: string, { most = 4, tail = 0 } = {}): string {
  const lines = log
    .split('\n')
    .filter((line) => line.trim() !== '')
    .slice(-MOST_LOOKED_AT);
  const cause = lines.findLastIndex((line) => CAUSE.test(line));
  const usage = lines.indexOf('Usage:', cause);
  // Node prints the place of an error before the error.
  const isAtEnd = cause < 0 || (tail > 0 && cause >= lines.length - most);
  const told = isAtEnd ? lines.slice(-most) : lines.slice(cause, usage < 0 ? undefined : usage);
  const quoted = told.length <= most ? told : [...told.slice(0, most - tail), '…', ...told.slice(told.length - tail)];
  return quoted.map((line) => `  ${masked(line).slice(0, 400)}`).join('\n');
}

/** How a tethered program ended. It continues the program's name. */
export function describeExit(exitCode: number): string {
  return exitCode > 128 ? `was killed by signal ${exitCode - 128}` : `exited with status ${exitCode}`;
}
