import { join } from 'node:path';
import { readHistory } from '../history/read-history.js';
import type { Result } from '../history/results.js';
import type { Entry } from '../model/entry.js';
import { InputError } from '../model/input-error.js';

/** A result's history, or none if it is missing or damaged: the verdict is worth reporting without it. */
export function historyOf(folder: string, { history }: Result): Entry[] {
  try {
    return readHistory(join(folder, history));
  } catch (error) {
    if (error instanceof InputError) return [];
    throw error;
  }
}
