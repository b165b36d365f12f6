import { formatTaint } from '../../../model/kubernetes/taint.js';
import type { ForecastObject } from '../../../steps/forecast.js';
import type { Step } from '../../../steps/schema.js';
import { formatDuration } from '../../../support/duration.js';
import { nodeOf } from '../draft.js';
import * as moves from '../moves.js';
import { PLAIN_TIMING } from '../target.js';
import { type OperatorDraft, UNRELATED } from './draft.js';

// Each of these opens a history: the first pod is running, and no node has a taint.

type Race = moves.Move<OperatorDraft>;

const firstPod = ({ pods }: OperatorDraft) => pods[0] as ForecastObject;

/** Applies the taint of the history's timer to the first pod's node. */
export const startTimer: Race = (draft) =>
  draft.add({ taint: formatTaint(draft.timer.taint), node: nodeOf(firstPod(draft)) });

function maybeWait(draft: OperatorDraft, waits: readonly (string | undefined)[]): void {
  const wait = draft.random.pick(waits);
  if (wait) draft.add({ wait });
}

/** Soon, because an eviction is allowed if the taint was removed within the lag budget of the deadline. */
export const cancelTimer: Race = (draft) => {
  const { key, effect } = draft.timer.taint;
  startTimer(draft);
  maybeWait(draft, [undefined, '100ms', '100ms', '300ms']);
  draft.add({ untaint: `${key}:${effect}`, node: nodeOf(firstPod(draft)) });
};

/** After a gap shorter than the lag budget, the old timer is allowed too. The longest gap outlasts the old timer's window. */
export const startTimerAgain: Race = (draft) => {
  const longest = formatDuration(draft.timer.afterMs + PLAIN_TIMING.lagBudgetMs + 500);
  cancelTimer(draft);
  maybeWait(draft, [undefined, '300ms', 'budget+200ms', 'budget+200ms', 'budget+200ms', longest, longest]);
  startTimer(draft);
};

/** While the timer runs, the name goes to a pod that is due later, or not at all. */
export const reuseName: Race = (draft) => {
  const pod = firstPod(draft);
  const [name, node] = [pod.name, nodeOf(pod)];
  startTimer(draft);
  maybeWait(draft, [undefined, '300ms', draft.partOfTimer(0.5)]);
  if (draft.nodes > 1 && draft.random.chance(60)) draft.add({ recreate: name, node: (node % draft.nodes) + 1 });
  else if (draft.random.chance(70)) draft.add({ recreate: name });
  else {
    draft.add({ delete: name, gracePeriodSeconds: 0 });
    draft.add({ run: name, node, ...draft.bystanderFields() });
  }
};

export const changeNearDeadline: Race = (draft) => {
  startTimer(draft);
  moves.nearDeadline(draft);
  draft.random.pick([moves.NODES.untaint, moves.retaint(moves.NODES), moves.recreate])(draft);
};

/** Late, because a timer that this starts anew shows only if it then ends more than the lag budget later. */
export const changeSomethingElse: Race = (draft) => {
  startTimer(draft);
  draft.add({ wait: draft.partOfTimer(0.9) });
  draft.add({ taint: formatTaint(UNRELATED), node: nodeOf(firstPod(draft)) });
};

export const arriveUnderTaint: Race = (draft) => {
  startTimer(draft);
  moves.pause(draft);
  moves.run(draft);
};

/** A restart or a cut watch, mostly while a timer runs. */
export function interrupt(draft: OperatorDraft, fault: Step): void {
  const { random } = draft;
  const waitAWhile = () => maybeWait(draft, [undefined, '300ms', draft.partOfTimer(0.5)]);
  const before = random.weighted([
    [6, [startTimer, waitAWhile]],
    [1, [cancelTimer]],
    [1, [reuseName]],
    [1, [moves.faultOnDelete]],
    [1, []],
  ]);
  for (const move of before) move(draft);
  draft.add(fault);
  // An operator that has lost its watch does not see this.
  if ('cutWatch' in fault) random.pick([moves.NODES.untaint, moves.recreate])(draft);
}

/** The same, always while a timer runs. */
export function interruptTimer(draft: OperatorDraft, fault: Step): void {
  startTimer(draft);
  maybeWait(draft, [undefined, '300ms', draft.partOfTimer(0.5)]);
  draft.add(fault);
}
