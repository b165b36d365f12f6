import { join } from 'node:path';
import { readHistory } from '../history/read-history.js';
import type { Result } from '../history/results.js';
import type { Entry } from '../model/history/entry.js';
import type { PodOutcome } from '../model/rules/deadlines/pod-outcome.js';
import { InputError } from '../support/input-error.js';
import { outcomesOf } from '../model/checks.js';
import { Timeline } from '../model/history/timeline.js';

// A million entries take seconds to read and to fold, and several reports may want the same ones.
const folded = new WeakMap<readonly Entry[], { timeline: Timeline; outcomes: PodOutcome[] }>();
let atHand: { result: Result; entries: Entry[] } | undefined;

export function fold(entries: readonly Entry[]): { timeline: Timeline; outcomes: PodOutcome[] } {
  let found = folded.get(entries);
  if (!found) {
    const timeline = Timeline.of(entries);
    folded.set(entries, (found = { timeline, outcomes: outcomesOf(timeline) }));
  }
  return found;
}

/** Spares the reports from reading a history that the caller has just read. Only the latest is held. */
export function keepAtHand(result: Result, entries: Entry[]): void {
  atHand = { result, entries };
}

/** A result's history, or none if it is missing or damaged: the verdict is worth reporting without it. */
export function historyOf(folder: string, result: Result): Entry[] {
  return atHand?.result === result ? atHand.entries : entriesIn(folder, result.history);
}

/** The same for the clean run that a trial was compared with. A trial that passed needs no comparison. */
export function cleanHistoryOf(folder: string, { trial, violations }: Result): Entry[] {
  return trial?.cleanHistory && violations.length > 0 ? entriesIn(folder, trial.cleanHistory) : [];
}

function entriesIn(folder: string, history: string): Entry[] {
  try {
    return readHistory(join(folder, history));
  } catch (error) {
    if (error instanceof InputError) return [];
    throw error;
  }
}
