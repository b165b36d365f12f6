import { formatTaint, type Taint } from '../../../model/kubernetes/taint.js';
import { secondsUnder } from '../../../model/kubernetes/toleration.js';
import { nodeOf } from '../draft.js';
import { MOST_MOVES, type Moves } from '../generate.js';
import * as common from '../moves.js';
import { maybe, type Move, NODES } from '../moves.js';
import type { Random } from '../random.js';
import type { Offer } from '../target.js';
import { ControllerDraft, KEYS, taintsOf } from './draft.js';

/** No generated toleration names it. */
export const UNTOLERATED_KEY = 'z';

export function controllerMoves(random: Random, offer: Offer): Moves<ControllerDraft> {
  const nodes = Math.min(offer.nodes, random.pick([1, 1, 1, 1, 2, 2, 3]));
  const keys = KEYS.slice(0, random.pick([1, 2, 2, 2, 3]));
  const faulty = offer.faults && random.chance(50);
  return {
    draft: new ControllerDraft(random, nodes, keys, !faulty && random.chance(85)),
    taintable: NODES,
    opening: [
      common.run,
      maybe(4, swapDuringEviction),
      maybe(faulty ? 40 : 90, NODES.taint),
      maybe(faulty ? 0 : 50, NODES.taint),
    ],
    repertoire: [
      [2, NODES.taint],
      [1, common.pause],
      [2, common.run, 40],
      faulty ? [4, NODES.untaint, 50] : [8, NODES.untaint, 90],
      [2, common.retaint(NODES), 30],
      [3, common.nearDeadline, 40],
      [6, common.recreate, faulty ? 85 : 25],
      [1, common.remove, 15],
      [3, tolerate, 25],
      [10, common.faultOnDelete, faulty ? 75 : 0],
      [4, faultOnWatch, faulty ? 40 : 0],
    ],
    count: random.between(1, faulty || random.chance(50) ? MOST_MOVES : 2),
    mayRepeat: false,
  };
}

/** One taint evicts a pod immediately. While that is under way, it gives way to one that the pod tolerates for a time. */
const swapDuringEviction: Move<ControllerDraft> = (draft) => {
  const { random, forecast, keys } = draft;
  const pod = draft.somePod();
  const node = nodeOf(pod);
  if (!draft.isSurelyThere(pod) || forecast.taintsOn(node).length > 0) return;
  const secondsOf = (one: Taint) => secondsUnder(pod.tolerations ?? [], one);
  const timed = taintsOf(keys).filter((one) => secondsOf(one) > 0 && secondsOf(one) !== Infinity);
  const [sudden] = taintsOf([UNTOLERATED_KEY]);
  if (timed.length === 0 || !sudden || secondsOf(sudden) !== 0) return;

  draft.add({ taint: formatTaint(sudden), node });
  draft.add({ untaint: `${sudden.key}:${sudden.effect}`, node });
  draft.add({ taint: formatTaint(random.pick(timed)), node });
  // The next pod of that name shows whether the timer is still running.
  draft.add({ wait: '500ms' });
  draft.add({ recreate: pod.name, tolerates: '*:NoExecute' });
};

const tolerate: Move<ControllerDraft> = (draft) => {
  const { remaining } = draft.forecast;
  if (remaining.length > 0)
    draft.add({ tolerate: draft.someToleration(draft.random.pick(draft.keys)), pod: draft.somePod(remaining).name });
};

const faultOnWatch: Move = (draft) => {
  const hold = { for: draft.random.pick(['300ms', '1500ms']) };
  if (draft.random.chance(50)) common.holdPodWatch(draft, draft.somePod(), hold);
  else common.holdNodeWatch(draft, hold);
};
