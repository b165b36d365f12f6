import { formatTaint } from '../../model/kubernetes/taint.js';
import type { ForecastObject } from '../../steps/forecast.js';
import { compile } from '../../steps/operation.js';
import { FAULT_VERBS } from '../../steps/table/faults.js';
import { type StepDraft, nodeOf, oneOrAll } from './draft.js';

/** Adds a step or a few, or none where it makes no sense. */
export type Move<Own extends StepDraft = StepDraft> = (draft: Own) => void;

/** A kind of thing that has taints, such as nodes or devices. */
export interface Taintable<Own extends StepDraft = StepDraft> {
  /** Of the step that taints one. */
  verb: 'taint' | 'taintDevice';
  taint: Move<Own>;
  /** Removes a taint, if it finds one, and returns the way to put it back. */
  untaint: (draft: Own) => (() => void) | undefined;
}

/** The fields of a `holdWatch` step that do not say what it holds. */
interface WatchHold {
  for: string;
  of?: string;
}

export const MOST_PODS = 3;
const AROUND_A_DEADLINE = ['-500ms', '-20ms', '', '+20ms', '+500ms'];

/** With this chance, one of these moves. */
export function maybe<Own extends StepDraft>(percent: number, ...moves: Move<Own>[]): Move<Own> {
  return (draft) => {
    if (draft.random.chance(percent)) draft.random.pick(moves)(draft);
  };
}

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
function addTaints(draft: StepDraft, node: number, count: number): void {
  const standing = draft.forecast.taintsOn(node).map(formatTaint);
  const fresh = Array.from({ length: 3 * count }, () => draft.someTaint())
    .filter((one, index, all) => all.findIndex(({ key }) => key === one.key) === index)
    .map(formatTaint)
    .filter((text) => !standing.includes(text));
  if (fresh.length > 0) draft.add({ taint: oneOrAll(fresh.slice(0, count)), node });
}

function removeTaint(draft: StepDraft, node: number): (() => void) | undefined {
  const standing = draft.forecast.taintsOn(node);
  if (standing.length === 0) return undefined;
  const taint = draft.random.pick(standing);
  draft.add({ untaint: `${taint.key}:${taint.effect}`, node });
  return () => draft.add({ taint: formatTaint(taint), node });
}

export const NODES: Taintable = {
  verb: 'taint',
  taint: (draft) => addTaints(draft, draft.someNode(), draft.random.chance(50) ? 2 : 1),
  untaint: (draft) => removeTaint(draft, draft.someNode()),
};

export const pause: Move = (draft) => draft.add({ wait: draft.somePause() });

export function retaint<Own extends StepDraft>({ untaint }: Taintable<Own>): Move<Own> {
  return (draft) => {
    const putBack = untaint(draft);
    if (!putBack) return;
    if (draft.random.chance(60)) pause(draft);
    putBack();
  };
}

export const nearDeadline: Move = (draft) => {
  const due = draft.pods.filter((pod) => draft.isDue(pod));
  if (due.length > 0)
    draft.add({ wait: `deadline${draft.random.pick(AROUND_A_DEADLINE)}`, pod: draft.somePod(due).name });
};

function renew(draft: StepDraft, { name, nodes }: ForecastObject): void {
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
  const earlier = draft.steps
    .map(compile)
    .flatMap(({ verb }) => FAULT_VERBS.filter((fault) => fault === verb && fault !== 'holdWatch'))
    .at(-1);
  if (earlier) draft.add({ wait: 'released', fault: earlier });
  if (!fresh) draft.add({ delete: pod.name, gracePeriodSeconds: 0 });
  draft.add(draft.someFaultOnDelete(pod.name));
  if (!fresh) draft.add({ recreate: pod.name });
  const target = forecast.objects.find(pod.name);
  if (draft.isSurelyThere(target)) draft.add({ taint: formatTaint(random.pick(threats)), node: nodeOf(target) });
  draft.add({ wait: random.pick(['fired', 'released+500ms']) });
};

export function holdPodWatch(draft: StepDraft, pod: ForecastObject, hold: WatchHold): void {
  draft.add({ holdWatch: 'pod', pod: pod.name, ...hold });
  renew(draft, pod);
}

export function holdNodeWatch(draft: StepDraft, hold: WatchHold): void {
  const node = draft.someNode();
  draft.add({ holdWatch: 'node', node, ...hold });
  if (!removeTaint(draft, node)) addTaints(draft, node, 1);
}
