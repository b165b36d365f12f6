import { formatTaint, type Taint } from '../../model/kubernetes/taint.js';
import type { ForecastObject } from '../../steps/forecast.js';
import { faultVerbOf, isFault } from '../../steps/table/faults.js';
import { type Draft, nodeOf, oneOrAll } from './draft.js';

/** Adds a step or a few, or none where it makes no sense. */
export type Move<Own extends Draft = Draft> = (draft: Own) => void;

/** The fields of a `holdWatch` step that do not say what it holds. */
interface Hold {
  for: string;
  of?: string;
}

export const MOST_PODS = 3;
const AROUND_A_DEADLINE = ['-500ms', '-20ms', '', '+20ms', '+500ms'];

export const run: Move = (draft) => {
  const { random, pods } = draft;
  if (pods.length >= MOST_PODS) return;
  const fields = draft.somePodFields();
  draft.add({
    run: `p${pods.length + 1}`,
    node: draft.someNode(),
    ...fields,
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

export const pause: Move = (draft) => draft.add({ wait: draft.somePause() });

export const retaint: Move = (draft) => {
  const node = draft.someNode();
  const lifted = lift(draft, node);
  if (!lifted) return;
  if (draft.random.chance(60)) pause(draft);
  draft.add({ taint: formatTaint(lifted), node });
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
    ...draft.someRenewal(),
  });
}

export const recreate: Move = (draft) => renew(draft, draft.somePod());

export const remove: Move = (draft) => {
  const { remaining } = draft.forecast;
  if (remaining.length > 0) draft.add({ delete: draft.somePod(remaining).name });
};

// A fault that never fires leaves its history inconclusive, so each comes with the step that sets it off.

export const faultOnDelete: Move = (draft) => {
  const { random, forecast } = draft;
  const pod = draft.somePod();
  const fresh = draft.isSurelyThere(pod);
  const threats = draft.threatsTo(pod);
  if (threats.length === 0) return;

  // Of two faults on one call, only the first would fire.
  const earlier = draft.steps.findLast((step) => isFault(step) && !('holdWatch' in step));
  if (earlier && isFault(earlier)) draft.add({ wait: 'released', fault: faultVerbOf(earlier) });
  if (!fresh) draft.add({ delete: pod.name, gracePeriodSeconds: 0 });
  draft.add(draft.someFaultOnDelete(pod.name));
  if (!fresh) draft.add({ recreate: pod.name });
  const target = forecast.objects.find(pod.name);
  if (draft.isSurelyThere(target)) draft.add({ taint: formatTaint(random.pick(threats)), node: nodeOf(target) });
  draft.add({ wait: random.pick(['fired', 'released+500ms']) });
};

export function holdPodWatch(draft: Draft, pod: ForecastObject, hold: Hold): void {
  draft.add({ holdWatch: 'pod', pod: pod.name, ...hold });
  renew(draft, pod);
}

export function holdNodeWatch(draft: Draft, hold: Hold): void {
  const node = draft.someNode();
  draft.add({ holdWatch: 'node', node, ...hold });
  if (!lift(draft, node)) addTaints(draft, node, 1);
}
