import type { RecordedOperator } from '../../../model/history/operators.js';
import type { Timing } from '../../../steps/plan.js';
import type { Step } from '../../../steps/schema.js';
import * as moves from '../moves.js';
import { Random } from '../random.js';
import type { Offer } from '../target.js';
import { OperatorDraft } from './draft.js';
import * as races from './races.js';

export interface OperatorOffer extends Offer {
  /** What the operator watches. A hold on any other watch would never fire. */
  watches: readonly ('pods' | 'nodes')[];
}

const MOST_STEPS = 12;
/** No move is added once this has passed since the history's timer could first end. */
const AFTERMATH_MS = 2000;
/** Of so many histories, the second has a fault that all would feel. It is a prime, so that each shard gets its part. */
const ROUND = 29;
/** Cuts of one watch can share a fault, so the watch changes only after so many histories. */
const HISTORIES_PER_WATCH = 2000;

/** Two restarts, and then a cut watch. */
function faultOnAll(seed: number, number: number, { faults, watches }: OperatorOffer, of: string): Step | undefined {
  if (!faults || number % ROUND !== 2) return undefined;
  const watch = watches.at((seed + Math.floor(number / HISTORIES_PER_WATCH)) % watches.length);
  return watch && Math.floor(number / ROUND) % 3 === 2 ? { cutWatch: watch, of } : { restart: 'operator', of };
}

/** Few histories have a restart, and most moves after it would hide a timer that was lost. So these have none. */
function isFirstOfThree(number: number): boolean {
  return Math.floor(number / ROUND) % 3 === 0;
}

/** One race, and then a few moves that may disturb it. */
export function generate(
  seed: number,
  number: number,
  offer: OperatorOffer,
  operator: RecordedOperator,
  timing: Timing,
): Step[] {
  const random = new Random(seed, number);
  const draft = new OperatorDraft(random, Math.min(offer.nodes, random.pick([1, 2, 2])), operator, timing);
  const faultOnWatch = () => holdWatch(draft, offer);
  const faulty = (weight: number) => (offer.faults ? weight : 0);

  moves.run(draft);
  if (random.chance(25)) moves.run(draft);
  const race = random.weighted([
    [3, [races.cancelTimer]],
    [4, [races.startTimerAgain]],
    [4, [races.reuseName]],
    [2, [races.changeNearDeadline]],
    [1, [races.changeSomethingElse]],
    [1, [races.arriveUnderTaint]],
    [2, [moves.taint, moves.taint]],
    [faulty(4), [moves.faultOnDelete]],
    [faulty(2), [races.startTimer, faultOnWatch]],
  ]);
  const interruption = faultOnAll(seed, number, offer, operator.name);
  if (interruption && isFirstOfThree(number)) {
    races.interruptTimer(draft, interruption);
    return draft.finish();
  }
  if (interruption) races.interrupt(draft, interruption);
  else for (const move of race) move(draft);

  const repertoire = [
    [3, moves.taint],
    [4, moves.untaint],
    [2, moves.retaint],
    [3, moves.recreate],
    [1, moves.run],
    [1, moves.remove],
    [faulty(1), moves.faultOnDelete],
    [faulty(2), faultOnWatch],
  ] as const;
  // Half of the histories have the race alone. Those are the quickest to shrink.
  for (let left = random.pick([0, 0, 0, 1, 2, 3]); left > 0; left -= 1) {
    if (draft.forecast.now > draft.timer.afterMs + AFTERMATH_MS || draft.steps.length >= MOST_STEPS) break;
    if (!draft.endsInWait && random.chance(40)) random.pick([moves.pause, moves.nearDeadline])(draft);
    random.weighted(repertoire)(draft);
  }
  if (!draft.steps.some((step) => 'taint' in step)) races.startTimer(draft);
  return draft.finish();
}

function holdWatch(draft: OperatorDraft, { watches }: OperatorOffer): void {
  const { random, operator } = draft;
  const hold = { of: operator.name, for: random.pick(['300ms', '1500ms']) };
  // Its watch may leave out the pods that it does not select.
  const watched = watches.includes('pods') ? draft.pods.filter((pod) => draft.timersOf(pod).length > 0) : [];
  if (watched.length > 0 && random.chance(50)) moves.holdPodWatch(draft, draft.somePod(watched), hold);
  else if (watches.includes('nodes')) moves.holdNodeWatch(draft, hold);
}
