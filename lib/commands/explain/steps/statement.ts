import type { Taint } from '../../../model/kubernetes/taint.js';
import type { Toleration } from '../../../model/kubernetes/toleration.js';
import { isBound } from '../../../steps/forecast.js';
import { readSteps } from '../../../steps/load-steps.js';
import { itemsOf } from '../../../script/node-choice.js';
import { FieldError } from '../../../input/field-error.js';
import type { StepList } from '../../../steps/step-runner.js';
import { StepValidator } from '../../../steps/step-validator.js';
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

const YEAR_MS = 365 * 86_400_000;

export function statementOf(file: string, lagBudgetMs: number): Statement {
  return readSteps(file, (list) => ({ file, ...actsOf(list, lagBudgetMs) }));
}

function actsOf({ head, operations, manifests, placeOf }: StepList, lagBudgetMs: number): Omit<Statement, 'file'> {
  const plan = new StepValidator({ timeScale: 1, lagBudgetMs, timeoutMs: YEAR_MS }, manifests, head);
  const { forecast } = plan;
  const pooled = Array.from({ length: plan.needs.nodes }, (_, index) => forecast.taintsOn(index + 1));
  const acts: Act[] = [];
  let waitMs = 0;

  for (const [index, operation] of operations.entries()) {
    const { verb: step, logged, sleeps, nodes: named } = operation;
    if (logged === 'unknown')
      throw new FieldError(
        ['steps', index],
        `a log with no bodies does not show what "${step}" led to, so this file cannot be paired with one. Use an audit log with bodies, and leave out --steps.`,
      );
    const before = new Map(forecast.objects.withPods.map((object) => [object, object.tolerations]));
    plan.addOperation(operation);
    const add = (act: NodeAct | PodAct) => {
      acts.push({ ...act, place: placeOf?.(index) ?? '', waitMs });
      waitMs = 0;
    };
    if (sleeps !== undefined) waitMs += parseDuration(sleeps);

    const ofNodes = logged === 'taints' ? 'taint' : logged === 'cordon' ? 'cordon' : undefined;
    if ((ofNodes ?? named?.field === 'node') && itemsOf(named?.choice).some((item) => typeof item === 'object'))
      throw new FieldError(
        ['steps', index],
        'a log with no bodies does not show where a pod ran. Name the node by a number.',
      );
    if (ofNodes)
      for (const node of plan.nodes(named?.choice)) add({ verb: ofNodes, node, taints: forecast.taintsOn(node) });
    for (const object of forecast.objects.withPods) {
      const { kind, name, tolerations = [], gracePeriodSeconds } = object;
      if (before.get(object) === tolerations || (kind !== 'Pod' && logged === 'bare-pods')) continue;
      if (before.has(object) && kind !== 'Pod')
        throw new FieldError(
          ['steps', index],
          "a log with no bodies does not show which of a workload's pods this edits. Use an audit log with bodies.",
        );
      const verb = before.has(object) ? 'tolerate' : kind === 'Pod' ? 'create' : 'create-workload';
      add({ verb, name, node: isBound(object) ? object.nodes[0] : undefined, tolerations, gracePeriodSeconds });
    }
  }
  if (!acts.some((act) => 'name' in act))
    throw new FieldError(
      ['steps'],
      'no step creates a pod, so the steps say nothing about tolerations. Add "- create: FILE".',
    );
  const nodes = Array.from({ length: plan.needs.nodes }, (_, index) => pooled[index] ?? []);
  return { acts, nodes, hasFaults: operations.some(({ kind }) => kind === 'fault') };
}
