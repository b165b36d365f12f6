import { z } from 'zod';
import type { KubeObject } from '../input/objects.js';
import { namespace, roleOf } from './fields.js';
import type { KubectlOptions } from './pasted/kubectl-options.js';
import type { Aim } from './placing/aims.js';
import type { Plan } from './plan.js';
import type { StepRuntime } from './step-runtime.js';
import type { Basics, Traits } from './traits.js';

type Pasted = Partial<Record<'kubectl', KubectlOptions>>;

/** All that there is to one kind of step. Its text in the manual is the description of each field. */
export interface StepDefinition<Written> extends Basics {
  /** A value of its first field, for the manual. */
  example: string;
  /** The page of docs/ that says more, with its heading. */
  guide?: string;
  traits?(step: Written): Traits;
  /** Which nodes it disturbs, and which pods it is about. The numbers of the nodes are bound by that. */
  aim(step: Written, created: readonly KubeObject[]): Aim;
  /** Throws an `InputError` if the step cannot work. Otherwise it adds its needs and its effect to the plan. */
  validate(step: Written, plan: Plan): void;
  /** Takes the step, through the verbs that a script has. It has been validated. */
  run(step: Written, runtime: StepRuntime): Promise<unknown> | undefined;
}

/** An entry of the table of steps. The first field is the verb that names the step. One that names pods or an object takes `namespace`. */
export function defineStep<Fields extends z.ZodRawShape>(
  fields: Fields,
  definition: StepDefinition<z.infer<z.ZodObject<Fields, z.core.$strict>> & Pasted>,
) {
  const namesPods = Object.values(fields).some((type) => roleOf(type) === 'pods' || roleOf(type) === 'object');
  return { schema: z.strictObject<Fields>(namesPods ? { ...fields, namespace } : fields), ...definition };
}

/** For a step that works the same wherever the scheduler has put the pods. */
export const noAim = (): Aim => ({});

/** Any step of a table, as it is written in a file, or read from a pasted line. */
export type StepIn<Table extends Record<string, { schema: z.ZodType }>> = z.infer<Table[keyof Table]['schema']> &
  Pasted;
