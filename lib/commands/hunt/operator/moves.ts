import type { Timing } from '../../../steps/plan.js';
import type { Step } from '../../../steps/schema.js';
import type { HistoryId, Moves } from '../generate.js';
import * as common from '../moves.js';
import { maybe, NODES } from '../moves.js';
import { Random } from '../random.js';
import type { Offer } from '../target.js';
import { type HuntedOperator, OperatorDraft } from './draft.js';
import * as races from './races.js';

interface OperatorOffer extends Offer {
  /** What the operator watches. A hold on any other watch would never fire. */
  watches: readonly ('pods' | 'nodes')[];
}

/** No move is added once this has passed since the history's timer could first end. */
const AFTERMATH_MS = 2000;
/** Of so many histories, the second has a fault that all would feel. It is a prime, so that each shard gets its part. */
const ROUND = 29;
/** Cuts of one watch can share a fault, so the watch changes only after so many histories. */
const HISTORIES_PER_WATCH = 2000;

/** Two restarts, and then a cut watch. */
function faultOnAll({ seed, number }: HistoryId, { faults, watches }: OperatorOffer, of: string): Step | undefined {
  if (!faults || number % ROUND !== 2) return undefined;
  const watch = watches.at((seed + Math.floor(number / HISTORIES_PER_WATCH)) % watches.length);
  return watch && Math.floor(number / ROUND) % 3 === 2 ? { cutWatch: watch, of } : { restart: 'operator', of };
}

/** Few histories have a restart, and most moves after it would hide a timer that was lost. So these have none. */
function isFirstOfThree(number: number): boolean {
  return Math.floor(number / ROUND) % 3 === 0;
}

/** For each timer, a pod that it selects and then its taint. */
export function simplestHistories({ name, evicts }: HuntedOperator, timing: Timing): Step[][] {
  return evicts.map((timer) => {
    const draft = new OperatorDraft(new Random(1, 1), 1, { name, evicts: [timer] }, timing);
    common.run(draft);
    races.startTimer(draft);
    return draft.finish();
  });
}

/** One race, and then a few moves that may disturb it. */
export function operatorMoves(
  random: Random,
  history: HistoryId,
  offer: OperatorOffer,
  operator: HuntedOperator,
  timing: Timing,
): Moves<OperatorDraft> {
  const draft = new OperatorDraft(random, Math.min(offer.nodes, random.pick([1, 2, 2])), operator, timing);
  const faultOnWatch = () => holdWatch(draft, offer);
  const faulty = (weight: number) => (offer.faults ? weight : 0);
  const race = random.weighted([
    [3, [races.cancelTimer]],
    [4, [races.startTimerAgain]],
    [4, [races.reuseName]],
    [2, [races.changeNearDeadline]],
    [1, [races.changeSomethingElse]],
    [1, [races.arriveUnderTaint]],
    [2, [NODES.taint, NODES.taint]],
    [faulty(4), [common.faultOnDelete]],
    [faulty(2), [races.startTimer, faultOnWatch]],
  ]);
  const fault = faultOnAll(history, offer, operator.name);
  const leavesTimerAlone = fault !== undefined && isFirstOfThree(history.number);
  const interrupt = leavesTimerAlone ? races.interruptTimer : races.interrupt;
  return {
    draft,
    taintable: { verb: NODES.verb, taint: races.startTimer },
    opening: [common.run, maybe(25, common.run), ...(fault ? [() => interrupt(draft, fault)] : race)],
    repertoire: [
      [3, NODES.taint],
      [4, NODES.untaint],
      [2, common.retaint(NODES)],
      [3, common.recreate],
      [1, common.run],
      [1, common.remove],
      [faulty(1), common.faultOnDelete],
      [faulty(2), faultOnWatch],
    ],
    // Half of the histories have the race alone. Those are the quickest to shrink.
    count: leavesTimerAlone ? 0 : random.pick([0, 0, 0, 1, 2, 3]),
    mayRepeat: true,
    longestMs: draft.timer.afterMs + AFTERMATH_MS,
    pause: maybe(40, common.pause, common.nearDeadline),
  };
}

function holdWatch(draft: OperatorDraft, { watches }: OperatorOffer): void {
  const { random, operator } = draft;
  const hold = { of: operator.name, for: random.pick(['300ms', '1500ms']) };
  // Its watch may leave out the pods that it does not select.
  const watched = watches.includes('pods') ? draft.pods.filter((pod) => draft.timersOf(pod).length > 0) : [];
  if (watched.length > 0 && random.chance(50)) common.holdPodWatch(draft, draft.somePod(watched), hold);
  else if (watches.includes('nodes')) common.holdNodeWatch(draft, hold);
}
