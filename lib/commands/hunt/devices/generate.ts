import type { Step } from '../../../steps/schema.js';
import { KEYS } from '../controller/draft.js';
import * as common from '../moves.js';
import { Random } from '../random.js';
import type { Offer } from '../target.js';
import { DeviceDraft } from './draft.js';
import * as moves from './moves.js';

const MOST_MOVES = 5;
const MOST_STEPS = 12;
/** A longer history finds little that two short ones would not, and takes longer to shrink. */
const LONGEST_MS = 7000;
/** A history with one of these waits for the cluster to be free, so they are rare. */
const FELT_BY_ALL_PERCENT = 4;

export function generate(seed: number, number: number, offer: Offer): Step[] {
  const random = new Random(seed, number);
  const keys = KEYS.slice(0, random.pick([1, 2, 2, 3]));
  const sources = random.pick([['rule'], ['rule'], ['driver'], ['rule', 'driver']] as const);
  const faulty = offer.faults && random.chance(35);
  const draft = new DeviceDraft(random, keys, random.chance(80), sources);

  // Each history goes without some kinds of step, so that a bug that a common step sets off does not hide the rest.
  // A touched rule can hide the taint that a fault waits for, so those two are kept apart.
  const sometimes = (percent: number, weight: number) => (random.chance(percent) ? weight : 0);
  const repertoire = [
    [4, moves.taint],
    [1, common.pause],
    [sometimes(50, 3), moves.run],
    [sometimes(30, 3), moves.share],
    [sometimes(80, 5), moves.untaint],
    [sometimes(30, 2), moves.retaint],
    [sometimes(25, 2), common.nearDeadline],
    [sometimes(30, 3), moves.recreate],
    [sometimes(20, 2), common.remove],
    [sometimes(faulty ? 0 : 60, 8), moves.touch],
    [sometimes(faulty ? 50 : 0, 6), moves.holdTaintWatch],
    [sometimes(faulty ? 50 : 0, 6), moves.holdPodWatch],
  ] as const;

  moves.run(draft);
  if (random.chance(35)) random.pick([moves.run, moves.run, moves.share])(draft);
  if (faulty && random.chance(45)) moves.faultOnDelete(draft);
  else if (random.chance(faulty ? 50 : 95)) moves.taint(draft);
  if (!faulty && random.chance(FELT_BY_ALL_PERCENT)) {
    const faults: Step[] = offer.faults ? [{ restart: 'controller' }, { cutWatch: 'devicetaintrules' }] : [];
    draft.add(random.pick([{ touch: 'class' }, ...faults]));
  }
  const leisure = random.pick([0, 30, 60]);
  for (let left = random.between(1, MOST_MOVES); left > 0; left -= 1) {
    if (draft.forecast.now > LONGEST_MS || draft.steps.length >= MOST_STEPS) break;
    if (!draft.endsInWait && random.chance(leisure)) common.pause(draft);
    random.weighted(repertoire)(draft);
  }
  if (!draft.steps.some((step) => 'taintDevice' in step)) moves.taint(draft);
  // A pod under both kinds of taint. It comes last, as no pod can start on a node whose taint it does not tolerate.
  if (random.chance(12)) common.taint(draft);
  return draft.finish();
}
