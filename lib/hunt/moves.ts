import { formatTaint, type Taint } from '../model/kubernetes/taint.js';
import { secondsUnder } from '../model/kubernetes/toleration.js';
import type { ForecastObject } from '../scenario/steps/forecast.js';
import { faultVerbOf, isFault } from '../scenario/steps/table/faults.js';
import { type Draft, nodeOf, VALUES } from './draft.js';

/** Adds a step or a few, or none where it makes no sense. */
export type Move = (draft: Draft) => void;

const MOST_PODS = 3;
const PAUSES = ['100ms', '500ms', '1s', '2500ms'];
const AROUND_A_DEADLINE = ['-500ms', '-20ms', '', '+20ms', '+500ms'];

/** No generated toleration names it. */
const UNTOLERATED_KEY = 'z';

const taintsOf = (keys: readonly string[]) =>
  keys.flatMap((key) => VALUES.map((value): Taint => ({ key, value, effect: 'NoExecute' })));
const oneOrAll = (texts: string[]) => (texts.length === 1 ? (texts[0] as string) : texts);

export const run: Move = (draft) => {
  const { random, pods } = draft;
  if (pods.length >= MOST_PODS) return;
  const tolerations = draft.someTolerations();
  draft.add({
    run: `p${pods.length + 1}`,
    node: draft.someNode(),
    tolerates: tolerations.length > 0 ? oneOrAll(tolerations) : undefined,
    gracePeriodSeconds: random.chance(50) ? 0 : undefined,
  });
};

/** One that the node has not got, so that the step always changes something. */
function addTaints(draft: Draft, node: number, count: number): void {
  const standing = draft.forecast.taintsOn(node).map(formatTaint);
  const fresh = Array.from({ length: 3 * count }, () => draft.someTaint())
    .filter((one, index, all) => all.findIndex(({ key }) => key === one.key) === index)
    .map(formatTaint)
    .filter((text) => !standing.includes(text));
  if (fresh.length > 0) draft.add({ taint: oneOrAll(fresh.slice(0, count)), node });
}

export const taint: Move = (draft) => addTaints(draft, draft.someNode(), draft.random.chance(50) ? 2 : 1);

function lift(draft: Draft, node: number): Taint | undefined {
  const standing = draft.forecast.taintsOn(node);
  if (standing.length === 0) return undefined;
  const lifted = draft.random.pick(standing);
  draft.add({ untaint: `${lifted.key}:${lifted.effect}`, node });
  return lifted;
}

export const untaint: Move = (draft) => void lift(draft, draft.someNode());

export const pause: Move = (draft) => draft.add({ wait: draft.random.pick(PAUSES) });

export const retaint: Move = (draft) => {
  const node = draft.someNode();
  const lifted = lift(draft, node);
  if (!lifted) return;
  if (draft.random.chance(60)) pause(draft);
  draft.add({ taint: formatTaint(lifted), node });
};

/** One taint evicts a pod immediately. While that is under way, it gives way to one that the pod tolerates for a time. */
export const swapDuringEviction: Move = (draft) => {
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

export const nearDeadline: Move = (draft) => {
  const due = draft.pods.filter((pod) => draft.isDue(pod));
  if (due.length > 0)
    draft.add({ wait: `deadline${draft.random.pick(AROUND_A_DEADLINE)}`, pod: draft.somePod(due).name });
};

function renew(draft: Draft, { name, nodes }: ForecastObject): void {
  const { random } = draft;
  const node = random.chance(30) ? random.between(1, draft.nodes) : undefined;
  draft.add({
    recreate: name,
    node: node === nodes[0] ? undefined : node,
    tolerates: random.chance(30) ? oneOrAll(draft.someTolerations()) : undefined,
  });
}

export const recreate: Move = (draft) => renew(draft, draft.somePod());

export const remove: Move = (draft) => {
  const { remaining } = draft.forecast;
  if (remaining.length > 0) draft.add({ delete: draft.somePod(remaining).name });
};

export const tolerate: Move = (draft) => {
  const { remaining } = draft.forecast;
  if (remaining.length > 0)
    draft.add({ tolerate: draft.someToleration(draft.random.pick(draft.keys)), pod: draft.somePod(remaining).name });
};

// A fault that never fires leaves its history inconclusive, so each comes with the step that sets it off.

export const faultOnDelete: Move = (draft) => {
  const { random, forecast, keys } = draft;
  const pod = draft.somePod();
  const fresh = draft.isSurelyThere(pod);
  const threats = taintsOf(keys).filter(
    (threat) => secondsUnder((fresh ? pod.tolerations : pod.written) ?? [], threat) !== Infinity,
  );
  if (threats.length === 0) return;

  const aim = { pod: pod.name, for: random.pick(['300ms', '1s']) };
  // Of two faults on one call, only the first would fire.
  const earlier = draft.steps.findLast((step) => isFault(step) && !('holdWatch' in step));
  if (earlier && isFault(earlier)) draft.add({ wait: 'released', fault: faultVerbOf(earlier) });
  if (!fresh) draft.add({ delete: pod.name, gracePeriodSeconds: 0 });
  draft.add(
    random.weighted([
      [4, { holdReply: 'DELETE', ...aim }],
      [2, { holdRequest: 'DELETE', ...aim }],
      [1, { failRequest: 'DELETE', ...aim }],
    ] as const),
  );
  if (!fresh) draft.add({ recreate: pod.name });
  const target = forecast.objects.find(pod.name);
  if (draft.isSurelyThere(target)) draft.add({ taint: formatTaint(random.pick(threats)), node: nodeOf(target) });
  draft.add({ wait: random.pick(['fired', 'released+500ms']) });
};

export const faultOnWatch: Move = (draft) => {
  const { random } = draft;
  const length = random.pick(['300ms', '1500ms']);
  if (random.chance(50)) {
    const pod = draft.somePod();
    draft.add({ holdWatch: 'pod', pod: pod.name, for: length });
    renew(draft, pod);
    return;
  }
  const node = draft.someNode();
  draft.add({ holdWatch: 'node', node, for: length });
  if (!lift(draft, node)) addTaints(draft, node, 1);
};
