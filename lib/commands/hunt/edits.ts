import type { Timing } from '../../steps/plan.js';
import type { Step } from '../../steps/schema.js';
import { FieldError } from '../../input/field-error.js';
import { StepValidator } from '../../steps/step-validator.js';
import { compile } from '../../steps/operation.js';

/** One way to make a list simpler. It goes by a step's place in that list, so several can be made together. */
export type Edit = (step: Step, index: number) => Step | undefined;

type Fields = Record<string, unknown>;

function without(step: Step, field: string): Step {
  return Object.fromEntries(Object.entries(step).filter(([other]) => other !== field)) as Step;
}

function withoutItem(step: Step, field: string, item: unknown): Step {
  const rest = [(step as Fields)[field] ?? []].flat().filter((other) => other !== item);
  return field in step ? { ...step, [field]: rest.length === 1 ? rest[0] : rest } : step;
}

function nodeFieldOf(step: Step) {
  const { nodes } = compile(step);
  return nodes?.field === 'node' ? nodes.choice : undefined;
}

export function editsOf(steps: readonly Step[]): Edit[] {
  const edits: Edit[] = [];
  for (const [place, written] of steps.entries()) {
    const here = (edit: (step: Step) => Step | undefined) =>
      edits.push((step, index) => (index === place ? edit(step) : step));
    here(() => undefined);
    const { details } = compile(written);
    for (const [field, value] of Object.entries(written)) {
      if (details.includes(field)) here((step) => without(step, field));
      if (Array.isArray(value)) for (const item of value) here((step) => withoutItem(step, field, item));
    }
  }
  const nodes = steps.map(nodeFieldOf);
  if (nodes.some((choice) => choice !== undefined)) edits.push((step) => without(step, 'node'));
  if (nodes.includes(3)) edits.push((step) => (nodeFieldOf(step) === 3 ? { ...step, node: 2 } : step));
  return edits;
}

/** A step that has lost what it was about goes too. With no pod left, the list is empty. */
export function edited(steps: readonly Step[], edits: readonly Edit[], timing: Timing): Step[] {
  const validator = new StepValidator(timing);
  const kept = steps.flatMap((written, index) => {
    const step = edits.reduce<Step | undefined>((sofar, edit) => sofar && edit(sofar, index), written);
    try {
      if (step) validator.add(step);
      return step ?? [];
    } catch (error) {
      if (error instanceof FieldError) return [];
      throw error;
    }
  });
  return validator.created.length > 0 ? kept : [];
}

/** Fewer steps first, and then less to read. */
export function bySize(a: readonly Step[], b: readonly Step[]): number {
  return a.length - b.length || JSON.stringify(a).length - JSON.stringify(b).length;
}
