import type { Step } from '../../steps/schema.js';
import type { StepDraft } from './draft.js';
import { faultOnDelete, maybe, type Move, pause, type Taintable } from './moves.js';
import { Random } from './random.js';
import type { Offer, StepSource } from './target.js';

export const MOST_MOVES = 5;
const MOST_STEPS = 12;
/** A longer history finds little that two short ones would not, and takes longer to shrink. */
const LONGEST_MS = 7000;

export interface HistoryId {
  seed: number;
  number: number;
}

/** What a target gives the generator, for one history. */
export interface Moves<Own extends StepDraft> {
  draft: Own;
  /** A history whose moves have tainted none gets a taint on one. */
  taintable: Pick<Taintable<Own>, 'verb' | 'taint'>;
  /** Made first, in this order. */
  opening: readonly Move<Own>[];
  /**
   * What follows is drawn from these. A move with a percentage is in only that share of the histories: a pod is evicted
   * only once, so a bug that a common step sets off would otherwise get to every pod first, and hide the rest.
   */
  repertoire: readonly (readonly [weight: number, move: Move<Own>, percent?: number])[];
  /** How many are drawn. */
  count: number;
  /** Whether one move may be drawn twice in a row. */
  mayRepeat: boolean;
  /** None is drawn once the steps take longer than this. */
  longestMs?: number;
  /** What comes before a drawn move, unless the last step is a wait. */
  pause?: Move<Own>;
  /** Made last, in this order. */
  ending?: readonly Move<Own>[];
}

export function stepSource<Own extends StepDraft>(
  offer: Offer,
  movesOf: (random: Random, history: HistoryId) => Moves<Own>,
): StepSource {
  return { offer, generate: (seed, number) => generate(movesOf(new Random(seed, number), { seed, number })) };
}

function generate<Own extends StepDraft>(moves: Moves<Own>): Step[] {
  const { draft, taintable, longestMs = LONGEST_MS } = moves;
  const { random } = draft;
  const repertoire = moves.repertoire
    .filter(([, , percent = 100]) => random.chance(percent))
    .map(([weight, move]) => [weight, move] as const);
  // Some histories rush, for the races between steps. Others leave the timers time to run.
  const maybePause = moves.pause ?? maybe(random.pick([0, 30, 60]), pause);

  for (const move of moves.opening) move(draft);
  let last: Move<Own> | undefined;
  // A fault on a DELETE makes a race only with the move that follows it.
  for (let left = moves.count; left > 0 || last === faultOnDelete; left -= 1) {
    if (draft.forecast.now > longestMs || draft.steps.length >= MOST_STEPS) break;
    if (!draft.endsInWait) maybePause(draft);
    last = random.weighted(repertoire.filter(([, move]) => moves.mayRepeat || move !== last));
    last(draft);
  }
  if (!draft.steps.some((step) => taintable.verb in step)) taintable.taint(draft);
  for (const move of moves.ending ?? []) move(draft);
  return draft.finish();
}
