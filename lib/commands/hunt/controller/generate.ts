import type { Step } from '../../../steps/schema.js';
import * as moves from '../moves.js';
import { Random } from '../random.js';
import type { Offer } from '../target.js';
import { ControllerDraft, KEYS } from './draft.js';
import { faultOnWatch, swapDuringEviction, tolerate } from './moves.js';

const MOST_MOVES = 5;
const MOST_STEPS = 12;
const SWAP_PERCENT = 4;
/** A longer history finds little that two short ones would not, and takes longer to shrink. */
const LONGEST_MS = 7000;

export function generate(seed: number, number: number, offer: Offer): Step[] {
  const random = new Random(seed, number);
  const nodes = Math.min(offer.nodes, random.pick([1, 1, 1, 1, 2, 2, 3]));
  const keys = KEYS.slice(0, random.pick([1, 2, 2, 2, 3]));

  // Each history goes without some kinds of step. A pod is evicted only once, so a bug that a common step sets off would
  // otherwise get to every pod first, and hide the rest.
  const sometimes = (percent: number, weight: number) => (random.chance(percent) ? weight : 0);
  const faulty = offer.faults && random.chance(50);
  const draft = new ControllerDraft(random, nodes, keys, !faulty && random.chance(85));
  const repertoire = [
    [2, moves.taint],
    [1, moves.pause],
    [sometimes(40, 2), moves.run],
    [faulty ? sometimes(50, 4) : sometimes(90, 8), moves.untaint],
    [sometimes(30, 2), moves.retaint],
    [sometimes(40, 3), moves.nearDeadline],
    [sometimes(faulty ? 85 : 25, 6), moves.recreate],
    [sometimes(15, 1), moves.remove],
    [sometimes(25, 3), tolerate],
    [sometimes(faulty ? 75 : 0, 10), moves.faultOnDelete],
    [sometimes(faulty ? 40 : 0, 4), faultOnWatch],
  ] as const;

  moves.run(draft);
  // Drawn apart from the rest, so that stored replay commands still give the other histories.
  if (new Random(seed, -number).chance(SWAP_PERCENT)) swapDuringEviction(draft);
  if (random.chance(faulty ? 40 : 90)) moves.taint(draft);
  if (!faulty && random.chance(50)) moves.taint(draft);
  // Some histories rush, for the races between steps. Others leave the timers time to run.
  const leisure = random.pick([0, 30, 60]);
  let last: moves.Move<ControllerDraft> | undefined;
  for (
    let left = random.between(1, faulty || random.chance(50) ? MOST_MOVES : 2);
    left > 0 || last === moves.faultOnDelete;
    left -= 1
  ) {
    if (draft.forecast.now > LONGEST_MS || draft.steps.length >= MOST_STEPS) break;
    if (!draft.endsInWait && random.chance(leisure)) moves.pause(draft);
    last = random.weighted(repertoire.filter(([, move]) => move !== last));
    last(draft);
  }
  if (!draft.steps.some((step) => 'taint' in step)) moves.taint(draft);
  return draft.finish();
}
