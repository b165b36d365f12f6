import { podSpecOf } from '../../../input/pod-spec.js';
import type { Taint } from '../../../model/kubernetes/taint.js';
import type { Toleration } from '../../../model/kubernetes/toleration.js';
import type { ForecastObject } from '../../../steps/forecast.js';
import { readSteps } from '../../../steps/load-steps.js';
import type { Step } from '../../../steps/schema.js';
import { itemsOf } from '../../../script/node-choice.js';
import { FieldError } from '../../../input/field-error.js';
import type { StepList } from '../../../steps/step-runner.js';
import { StepValidator } from '../../../steps/step-validator.js';
import { FAULT_VERBS } from '../../../steps/table/faults.js';
import { parseDuration } from '../../../support/duration.js';

/** A write that a step stands for. */
export type Act = {
  /** The file and line of its step. */
  place: string;
  /** How long the steps wait between the act before it and this one. */
  waitMs: number;
} & (NodeAct | PodAct);

export interface NodeAct {
  verb: 'taint' | 'cordon';
  node: number;
  /** All that the node then has. */
  taints: Taint[];
}

export interface PodAct {
  verb: 'create' | 'tolerate' | 'create-workload';
  name: string;
  /** Absent if the scheduler chooses among several. */
  node?: number;
  tolerations: Toleration[];
  gracePeriodSeconds?: number;
}

/** What a step file says was done. */
export interface Statement {
  file: string;
  acts: Act[];
  /** The taints of each node before the first step, from node 1. */
  nodes: Taint[][];
  /** It holds up the controller in a way that no log shows. */
  hasFaults: boolean;
}

/** What these lead to is written by a controller, so the steps do not say what those writes held. */
const UNPAIRABLE = ['failNode', 'recoverNode', 'drain', 'rollOut', 'patch', 'taintDevice'];
const YEAR_MS = 365 * 86_400_000;

export function statementOf(file: string, lagBudgetMs: number): Statement {
  return readSteps(file, (list) => ({ file, ...actsOf(list, lagBudgetMs) }));
}

function actsOf({ head, steps, manifests, placeOf }: StepList, lagBudgetMs: number): Omit<Statement, 'file'> {
  const plan = new StepValidator({ timeScale: 1, lagBudgetMs, timeoutMs: YEAR_MS }, manifests, head);
  const { forecast } = plan;
  const pooled = Array.from({ length: plan.needs.nodes }, (_, index) => forecast.taintsOn(index + 1));
  const acts: Act[] = [];
  const grace = new Map<string, number | undefined>();
  let waitMs = 0;

  for (const [index, step] of steps.entries()) {
    const unpairable = UNPAIRABLE.find((verb) => verb in step);
    if (unpairable)
      throw new FieldError(
        ['steps', index],
        `a log with no bodies does not show what "${unpairable}" led to, so this file cannot be paired with one. Use an audit log with bodies, and leave out --steps.`,
      );
    const before = new Map(forecast.objects.withPods.map((object) => [object, object.tolerations]));
    plan.add(step);
    const add = (act: NodeAct | PodAct) => {
      acts.push({ ...act, place: placeOf?.(index) ?? '', waitMs });
      waitMs = 0;
    };
    if ('wait' in step && /^[\d.]/.test(step.wait.trim())) waitMs += parseDuration(step.wait);

    if (
      itemsOf(nodesWrittenBy(step)?.choice ?? ('node' in step ? step.node : 1)).some((item) => typeof item === 'object')
    )
      throw new FieldError(
        ['steps', index],
        'a log with no bodies does not show where a pod ran. Name the node by a number.',
      );
    const written = nodesWrittenBy(step);
    if (written)
      for (const node of plan.nodes(written.choice)) add({ verb: written.verb, node, taints: forecast.taintsOn(node) });
    if ('run' in step) grace.set(step.run, step.gracePeriodSeconds ?? 1);
    for (const object of manifests?.get(step) ?? [])
      grace.set(object.metadata?.name ?? '', podSpecOf(object)?.terminationGracePeriodSeconds as number | undefined);
    for (const object of forecast.objects.withPods) {
      const { kind, name, tolerations = [] } = object;
      if (before.get(object) === tolerations || (kind !== 'Pod' && 'recreate' in step)) continue;
      if (before.has(object) && kind !== 'Pod')
        throw new FieldError(
          ['steps', index],
          "a log with no bodies does not show which of a workload's pods this edits. Use an audit log with bodies.",
        );
      const verb = before.has(object) ? 'tolerate' : kind === 'Pod' ? 'create' : 'create-workload';
      add({ verb, name, node: nodeOf(object), tolerations, gracePeriodSeconds: grace.get(name) });
    }
  }
  if (!acts.some((act) => 'name' in act))
    throw new FieldError(
      ['steps'],
      'no step creates a pod, so the steps say nothing about tolerations. Add "- create: FILE".',
    );
  const nodes = Array.from({ length: plan.needs.nodes }, (_, index) => pooled[index] ?? []);
  return { acts, nodes, hasFaults: steps.some((step) => FAULT_VERBS.some((verb) => verb in step)) };
}

function nodesWrittenBy(step: Step) {
  if ('taint' in step || 'untaint' in step) return { verb: 'taint', choice: step.node } as const;
  if ('cordon' in step) return { verb: 'cordon', choice: step.cordon } as const;
  return 'uncordon' in step ? ({ verb: 'cordon', choice: step.uncordon } as const) : undefined;
}

function nodeOf({ kind, scheduled, nodes }: ForecastObject): number | undefined {
  return kind === 'Pod' && !scheduled ? nodes[0] : undefined;
}
