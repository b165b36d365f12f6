import { formatTaint, type Taint } from '../../../model/kubernetes/taint.js';
import { secondsUnder } from '../../../model/kubernetes/toleration.js';
import { nodeOf } from '../draft.js';
import { holdNodeWatch, holdPodWatch, type Move } from '../moves.js';
import { type ControllerDraft, taintsOf } from './draft.js';

/** No generated toleration names it. */
export const UNTOLERATED_KEY = 'z';

/** One taint evicts a pod immediately. While that is under way, it gives way to one that the pod tolerates for a time. */
export const swapDuringEviction: Move<ControllerDraft> = (draft) => {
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

export const tolerate: Move<ControllerDraft> = (draft) => {
  const { remaining } = draft.forecast;
  if (remaining.length > 0)
    draft.add({ tolerate: draft.someToleration(draft.random.pick(draft.keys)), pod: draft.somePod(remaining).name });
};

export const faultOnWatch: Move = (draft) => {
  const hold = { for: draft.random.pick(['300ms', '1500ms']) };
  if (draft.random.chance(50)) holdPodWatch(draft, draft.somePod(), hold);
  else holdNodeWatch(draft, hold);
};
