import { z } from 'zod';
import { FAILURE_KEYS } from '../../model/kubernetes/default-tolerations.js';
import { isPressure, type Pressure, PRESSURE_NAMES, PRESSURES } from '../../model/kubernetes/pressure.js';
import {
  CORDON,
  formatTaint,
  isRemoval,
  NOT_READY,
  parseTaint,
  parseTaintSelector,
  selects,
  type TaintSelector,
  UNREACHABLE,
} from '../../model/kubernetes/taint.js';
import { InputError } from '../../support/input-error.js';
import { didYouMean } from '../../support/suggest.js';
import { needsWholeCluster } from '../../script/needs.js';
import { checkNode } from '../../script/node-pools.js';
import { failNodes } from '../../script/verbs/fail-nodes.js';
import { checkApplicable, type TestNode } from '../../script/verbs/node.js';
import { defineStep, noAim } from '../define-step.js';
import { NODE_TRAITS, nodeChoice, nodes, oneOf, taintsIn, texts } from '../fields.js';
import type { NodeChoice } from '../../script/node-choice.js';
import type { KubectlOptions } from '../pasted/kubectl-options.js';
import type { Plan } from '../plan.js';
import { at, eachAt, FieldError } from '../../input/field-error.js';
import type { StepRuntime } from '../step-runtime.js';
import { ORPHANS_STAY_MS } from '../../model/kubernetes/pod-collector.js';
import { checkLimit, MOST } from '../limits.js';

const taints = texts('a taint as for kubectl, such as key=value:NoExecute, or a list of them');

/** The steps that act on a node, or on several at once. */
export const NODE_STEPS = {
  taint: defineStep(
    {
      taint: taints.describe(
        'Applies a taint, or a list of them in one update. A new value overwrites the old. A trailing dash removes, as with kubectl taint and oc adm taint.',
      ),
      node: nodes,
    },
    {
      kind: 'action',
      logged: 'taints',
      example: 'key1=value1:NoExecute',
      traits: () => ({ startsTimers: true }),
      validate(step, plan) {
        const numbers = livingNodes(plan, step.node, 'node');
        for (const number of plan.others.mayTaint ? [] : numbers)
          refuseOverwriting(step, plan.titleOf(number), (one) => plan.forecast.hasTaint(number, one));
        planTaints(plan, 'taint', step.taint, numbers);
      },
      aim({ taint, node }) {
        const added = taintsIn(taint).flatMap((text) => (isRemoval(text) ? [] : parseTaint(text)));
        return added.length > 0 ? { disturbs: { nodes: node, taints: added } } : {};
      },
      run(step, runtime) {
        // The plan does not know the taints of a real node, or those that an operator changes.
        for (const { name, life } of runtime.nodes(step.node))
          refuseOverwriting(step, name, (one) => life.standing.some(({ taint }) => selects(one, taint)));
        return onEach(runtime, step.node, (node) => node.taint(taintsIn(step.taint)));
      },
    },
  ),

  untaint: defineStep(
    { untaint: taints.describe('Removes taints in one update: key:Effect, or key with any effect.'), node: nodes },
    {
      kind: 'action',
      logged: 'taints',
      example: 'key1',
      aim: noAim,
      validate: (step, plan) => planTaints(plan, 'untaint', step.untaint, livingNodes(plan, step.node, 'node')),
      run: (step, runtime) => onEach(runtime, step.node, (node) => node.untaint(taintsIn(step.untaint))),
    },
  ),

  cordon: defineStep(
    { cordon: nodeChoice.describe('Cordons these nodes.') },
    {
      kind: 'action',
      logged: 'cordon',
      example: '1',
      validate(step, plan) {
        for (const number of livingNodes(plan, step.cordon, 'cordon'))
          plan.forecast.updateTaints(number, { add: [CORDON] });
      },
      aim: ({ cordon }) => ({ disturbs: { nodes: cordon, taints: [] } }),
      run: (step, runtime) => onEach(runtime, step.cordon, (node) => node.cordon()),
    },
  ),

  uncordon: defineStep(
    { uncordon: nodeChoice.describe('Uncordons these nodes.') },
    {
      kind: 'action',
      logged: 'cordon',
      example: '1',
      aim: noAim,
      validate(step, plan) {
        for (const number of livingNodes(plan, step.uncordon, 'uncordon'))
          plan.forecast.updateTaints(number, { remove: [CORDON] });
      },
      run: (step, runtime) => onEach(runtime, step.uncordon, (node) => node.uncordon()),
    },
  ),

  failNode: defineStep(
    {
      failNode: oneOf('silent', 'not-ready', ...PRESSURE_NAMES).describe(
        "Makes a node's kubelet fall silent, report that it is not ready, or report a pressure and evict pods. It waits for the controller's taint.",
      ),
      node: nodes,
    },
    {
      kind: 'action',
      logged: 'unknown',
      example: 'silent',
      validate({ failNode, node }, plan) {
        const numbers = livingNodes(plan, node, 'node');
        if (isPressure(failNode)) planPressure(plan, numbers, failNode);
        else planHealth(plan, numbers, failNode === 'silent' ? UNREACHABLE : NOT_READY);
      },
      aim: ({ node }) => ({ disturbs: { nodes: node } }),
      run: (step, runtime) => failNodes(runtime.t.runtime, runtime.nodes(step.node), step.failNode),
    },
  ),

  recoverNode: defineStep(
    { recoverNode: nodeChoice.describe('Makes these nodes well again, and waits for the taint to go.') },
    {
      kind: 'action',
      logged: 'unknown',
      example: '1',
      aim: noAim,
      validate(step, plan) {
        const [{ forecast }, numbers] = [plan, livingNodes(plan, step.recoverNode, 'recoverNode')];
        const remove = Object.values(PRESSURES).map(({ taint }) => taint);
        const isUnderPressure = numbers.some((number) => remove.some((taint) => forecast.hasTaint(number, taint)));
        for (const number of numbers) forecast.updateTaints(number, { remove });
        if (!isUnderPressure || forecast.failedNodes.size > 0) planHealth(plan, numbers);
      },
      run: (step, runtime) => onEach(runtime, step.recoverNode, (node) => node.recover()),
    },
  ),

  addNode: defineStep(
    {
      addNode: z
        .strictObject(NODE_TRAITS, { error: 'a mapping of labels, taints, cpu, memory and pods, or {}' })
        .describe('Adds a node, which is born with these labels, taints and size. It gets the next number.'),
    },
    {
      kind: 'action',
      logged: 'unknown',
      example: "{ labels: { pool: web }, taints: ['agent-not-ready:NoSchedule'] }",
      guide: 'step-files.md#nodes',
      traits: ({ addNode }) => ({ startsTimers: addNode.taints !== undefined }),
      validate({ addNode }, plan) {
        at(['addNode'], () => checkNode('A new node', addNode));
        plan.needs.kubelet = 'simulated';
        plan.addNode(addNode);
      },
      aim: ({ addNode }) => ({ adds: addNode }),
      run: async ({ addNode }, { t, placing }) => placing.add(await t.addNode(addNode)),
    },
  ),

  deleteNode: defineStep(
    { deleteNode: nodeChoice.describe('Stops the kubelets of these nodes, and deletes their Node objects.') },
    {
      kind: 'action',
      logged: 'nothing',
      example: '1',
      guide: 'simulation.md#failed-nodes',
      traits: () => ({
        deletesNode: true,
        ownTime: { ms: ORPHANS_STAY_MS, what: 'the time that the pods of a deleted node stay' },
      }),
      validate(step, plan) {
        plan.needs.kubelet = 'simulated';
        const numbers = step.kubectl?.ignoresMissing
          ? plan.nodes(step.deleteNode, 'deleteNode')
          : livingNodes(plan, step.deleteNode, 'deleteNode');
        for (const number of numbers) {
          loseTrackOfPodsOn(number, plan);
          plan.forecast.deleteNode(number);
        }
      },
      aim: ({ deleteNode }) => ({ disturbs: { nodes: deleteNode } }),
      run: (step, runtime) => onEach(runtime, step.deleteNode, async (node) => node.life.gone ?? node.delete()),
    },
  ),
};

/** The numbers of the nodes that this field of a step names. */
export function livingNodes(plan: Plan, choice: NodeChoice | undefined, field: string): number[] {
  const numbers = plan.nodes(choice, field);
  const deleted = numbers.find((number) => plan.forecast.deletedNodes.has(number));
  if (deleted === undefined) return numbers;
  throw new FieldError(
    choice === undefined ? [] : [field],
    `an earlier step deleted ${plan.titleOf(deleted)}. Name another node.`,
  );
}

/** For a step that takes pods off a node. It may meet a bare pod that the scheduler placed, or leave one that is guarded. */
export function loseTrackOfPodsOn(number: number, { forecast }: Plan): void {
  for (const pod of forecast.podsOn(number)) if (pod.kind === 'Pod') pod.isUncertain = true;
}

function onEach(runtime: StepRuntime, choice: NodeChoice | undefined, verb: (node: TestNode) => Promise<unknown>) {
  return Promise.all(runtime.nodes(choice).map(verb));
}

function planTaints(plan: Plan, verb: 'taint' | 'untaint', given: string | string[], numbers: number[]): void {
  const changes = eachAt(verb, given, (line) =>
    taintsIn(line).map((text) => {
      if (verb === 'untaint' || isRemoval(text)) {
        const selector = parseTaintSelector(text);
        for (const number of numbers) checkPresent(plan, number, selector);
        return { selector };
      }
      const taint = parseTaint(text);
      checkApplicable(taint);
      plan.addTaint(taint);
      return { taint };
    }),
  ).flat();
  if (changes.length === 0) throw new FieldError([verb], 'this list is empty. Name a taint.');
  const add = changes.flatMap(({ taint }) => taint ?? []);
  at([verb], () => checkLimit('taints', add.length));
  const slots = new Set<string>();
  for (const taint of add) {
    const slot = formatTaint({ key: taint.key, effect: taint.effect });
    if (slots.has(slot))
      throw new FieldError([verb], `${slot} is here twice, and a node can have it once. Remove one.`);
    slots.add(slot);
  }
  const remove = changes.flatMap(({ selector }) => selector ?? []);
  for (const number of numbers) {
    plan.forecast.updateTaints(number, { remove, add });
    at([verb], () => checkLimit('taints', plan.forecast.taintsOn(number).length));
  }
}

/** Without --overwrite, kubectl refuses a key and an effect that the node has, even with the same value. */
function refuseOverwriting(
  step: { taint: string | string[]; kubectl?: KubectlOptions },
  node: string,
  has: (selector: TaintSelector) => boolean,
): void {
  if (!step.kubectl || step.kubectl.overwrite) return;
  const added = taintsIn(step.taint).filter((text) => !isRemoval(text));
  const there = added.map(parseTaintSelector).find(has);
  if (there)
    throw new InputError(
      `${node} already has a taint ${formatTaint(there)}, so kubectl refuses this line. Add --overwrite, or remove the taint first.`,
    );
}

/** A taint that may be there is left to the step, which is an error if the node does not have it. */
function checkPresent(plan: Plan, number: number, selector: TaintSelector): void {
  const { forecast, timing } = plan;
  const has = (one: number) => forecast.hasTaint(one, selector);
  // A node that is named by its pods is one of the file's.
  if (has(number) || (number > MOST.nodes && plan.numbers.every(has))) return;
  const removesOnlyItsOwn = timing.cluster === 'existing' && !timing.simulatedNodes;
  if (plan.others.mayTaint && !removesOnlyItsOwn) return;
  const present = forecast.taintsOn(number);
  const spelt = present.map(({ key, effect }) => formatTaint({ key, effect: selector.effect && effect }));
  const fix =
    didYouMean(formatTaint(selector), spelt) ||
    (spelt.length > 0 ? ` It has ${present.slice(0, 10).map(formatTaint).join(', ')}.` : ' Apply it first.');
  const limit = removesOnlyItsOwn
    ? ' From a real node of an existing cluster, a step removes only the taints that the file applied.'
    : '';
  throw new InputError(`${plan.titleOf(number)} has no taint ${formatTaint(selector)} at this step.${fix}${limit}`);
}

function planPressure(plan: Plan, numbers: number[], pressure: Pressure): void {
  plan.needs.kubelet = 'simulated';
  for (const number of numbers) {
    if (plan.forecast.failedNodes.has(number))
      throw new InputError(
        `${plan.titleOf(number)} has failed, so its kubelet cannot act on ${pressure}. Recover it first.`,
      );
    plan.forecast.updateTaints(number, { add: [PRESSURES[pressure].taint] });
    loseTrackOfPodsOn(number, plan);
  }
}

/** `key` is that of the failure. With none, the nodes are healthy. */
function planHealth({ forecast, needs, numbers: all }: Plan, numbers: number[], key?: string): void {
  const { failedNodes } = forecast;
  needs.nodeFailure = true;
  for (const number of numbers) {
    const remove = FAILURE_KEYS.filter((other) => other !== key).map((other) => ({ key: other }));
    forecast.updateTaints(number, { remove, add: key ? [{ key, effect: 'NoSchedule' }] : [] });
    if (key) failedNodes.set(number, key);
    else failedNodes.delete(number);
  }
  // While every node of a cluster has failed, its controller evicts from none.
  const allFailed = needsWholeCluster(needs) && failedNodes.size + forecast.deletedNodes.size === all.length;
  for (const [number, failure] of failedNodes) {
    const taint = { key: failure, effect: 'NoExecute' } as const;
    if (allFailed) forecast.updateTaints(number, { remove: [taint] });
    else if (numbers.includes(number) || !key) forecast.updateTaints(number, { add: [taint] });
  }
}
