import { FAILURE_KEYS } from '../../../model/kubernetes/default-tolerations.js';
import {
  CORDON,
  formatTaint,
  isRemoval,
  NOT_READY,
  parseTaint,
  parseTaintSelector,
  type TaintSelector,
  UNREACHABLE,
} from '../../../model/kubernetes/taint.js';
import { InputError } from '../../../support/input-error.js';
import { didYouMean } from '../../../support/suggest.js';
import { checkApplicable } from '../../node.js';
import { defineStep } from '../define-step.js';
import { node, nodeNumber, oneOf, texts } from '../fields.js';
import type { Forecast } from '../forecast.js';
import type { Plan } from '../plan.js';
import { eachAt, StepError } from '../step-error.js';

const taints = texts('a taint as for kubectl, such as key=value:NoExecute, or a list of them');

/** The steps that act on a node. */
export const NODE_STEPS = {
  taint: defineStep(
    { taint: taints.describe('Applies taints in one update. A trailing dash removes.'), node },
    {
      validate: (step, plan) => planTaints(plan, 'taint', step.taint, plan.node(step.node)),
      run: (step, runtime) => runtime.node(step.node).taint(taintsIn(step.taint)),
    },
  ),

  untaint: defineStep(
    { untaint: taints.describe('Removes taints in one update: key, or key:Effect.'), node },
    {
      validate: (step, plan) => planTaints(plan, 'untaint', step.untaint, plan.node(step.node)),
      run: (step, runtime) => runtime.node(step.node).untaint(taintsIn(step.untaint)),
    },
  ),

  cordon: defineStep(
    { cordon: nodeNumber.describe('Cordons the node of this number.') },
    {
      validate: (step, plan) => plan.forecast.updateTaints(plan.node(step.cordon), { add: [CORDON] }),
      run: (step, runtime) => runtime.node(step.cordon).cordon(),
    },
  ),

  uncordon: defineStep(
    { uncordon: nodeNumber.describe('Uncordons the node of this number.') },
    {
      validate: (step, plan) => plan.forecast.updateTaints(plan.node(step.uncordon), { remove: [CORDON] }),
      run: (step, runtime) => runtime.node(step.uncordon).uncordon(),
    },
  ),

  failNode: defineStep(
    { failNode: oneOf('silent', 'not-ready').describe("Makes a node's kubelet fail, and waits for the taint."), node },
    {
      validate: (step, plan) =>
        planHealth(plan, plan.node(step.node), step.failNode === 'silent' ? UNREACHABLE : NOT_READY),
      run: (step, runtime) => runtime.node(step.node).fail(step.failNode),
    },
  ),

  recoverNode: defineStep(
    { recoverNode: nodeNumber.describe('Makes the node of this number well again.') },
    {
      validate: (step, plan) => planHealth(plan, plan.node(step.recoverNode)),
      run: (step, runtime) => runtime.node(step.recoverNode).recover(),
    },
  ),
};

/** kubectl takes several taints with spaces between them. */
function taintsIn(given: string | string[]): string[] {
  return [given].flat().flatMap((text) => text.trim().split(/\s+/));
}

function planTaints(plan: Plan, verb: 'taint' | 'untaint', given: string | string[], number: number): void {
  const changes = eachAt(verb, given, (line) =>
    taintsIn(line).map((text) => {
      if (verb === 'untaint' || isRemoval(text)) {
        const selector = parseTaintSelector(text);
        checkPresent(plan.forecast, number, selector);
        return { selector };
      }
      const taint = parseTaint(text);
      checkApplicable(taint);
      plan.addTaint(taint);
      return { taint };
    }),
  ).flat();
  if (changes.length === 0) throw new StepError([verb], 'this list is empty. Name a taint.');
  const add = changes.flatMap(({ taint }) => taint ?? []);
  const slots = new Set<string>();
  for (const taint of add) {
    const slot = formatTaint({ key: taint.key, effect: taint.effect });
    if (slots.has(slot)) throw new StepError([verb], `${slot} is here twice, and a node can have it once. Remove one.`);
    slots.add(slot);
  }
  plan.forecast.updateTaints(number, { remove: changes.flatMap(({ selector }) => selector ?? []), add });
}

function checkPresent(forecast: Forecast, number: number, selector: TaintSelector): void {
  if (forecast.hasTaint(number, selector)) return;
  const present = forecast.taintsOn(number);
  const spelt = present.map(({ key, effect }) => formatTaint({ key, effect: selector.effect && effect }));
  const fix =
    didYouMean(formatTaint(selector), spelt) ||
    (spelt.length > 0 ? ` It has ${present.slice(0, 10).map(formatTaint).join(', ')}.` : ' Apply it first.');
  throw new InputError(`node ${number} has no taint ${formatTaint(selector)} at this step.${fix}`);
}

/** `key` is that of the failure. With none, the node is healthy. */
function planHealth(plan: Plan, number: number, key?: string): void {
  plan.needs.nodeFailure = true;
  plan.forecast.updateTaints(number, {
    remove: FAILURE_KEYS.filter((other) => other !== key).map((other) => ({ key: other })),
    add: key ? (['NoSchedule', 'NoExecute'] as const).map((effect) => ({ key, effect })) : [],
  });
}
