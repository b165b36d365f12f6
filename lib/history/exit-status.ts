import { exitStatusOf } from '../model/verdict.js';
import { isOpen } from './rehearsal.js';
import type { RunResults } from './results.js';

/** A run that was cut short, or lacks a part, is never green: what it did not run might have failed. */
export function exitStatusOfRun({ results, strict, errors, interrupted, problems, unknown }: RunResults): number {
  const status = problems?.some(isOpen) ? 1 : exitStatusOf(results, strict);
  if (status !== 1 && (errors.length > 0 || interrupted)) return 2;
  return status === 0 && unknown?.some(isOpen) ? 3 : status;
}
