import { exitStatusOf } from '../model/verdict.js';
import type { RunResults } from './results.js';

/** A run that was cut short, or lacks a part, is never green: what it did not run might have failed. */
export function exitStatusOfRun({ results, strict, errors, interrupted }: RunResults): number {
  const status = exitStatusOf(results, strict);
  return status !== 1 && (errors.length > 0 || interrupted) ? 2 : status;
}
