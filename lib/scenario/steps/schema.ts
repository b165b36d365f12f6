import { z } from 'zod';
import type { StepDefinition, StepIn } from './define-step.js';
import { oneOf, text, texts, whole } from './fields.js';
import { MOST } from './limits.js';
import { FAULT_STEPS } from './table/faults.js';
import { NODE_STEPS } from './table/nodes.js';
import { OBJECT_STEPS } from './table/objects.js';
import { WAIT_STEPS } from './table/waits.js';

const TABLE = { ...OBJECT_STEPS, ...NODE_STEPS, ...WAIT_STEPS, ...FAULT_STEPS };

export type Verb = keyof typeof TABLE;
export type Step = StepIn<typeof TABLE>;

/** Every kind of step, by its verb. The compiler refuses an entry that has no field of that name. */
export const STEPS = TABLE satisfies { [V in Verb]: { schema: { shape: Record<V, z.ZodType> } } };
export const VERBS = Object.keys(STEPS) as Verb[];

export function definitionOf(step: Step): StepDefinition<Step> {
  return STEPS[VERBS.find((verb) => verb in step) as Verb];
}

/** All of a step file but for its steps, which are checked one by one so that an error can name the verb. */
export const HEAD = z.strictObject({
  $schema: text('text').optional(),
  title: text('text').nullish().describe('What should happen, in one line.'),
  provokes: texts('the id of a known issue, or a list of them')
    .optional()
    .describe('The known issues that it sets out to show. Their "known" leaves the run green.'),
  podSecurity: oneOf('privileged', 'baseline', 'restricted')
    .optional()
    .describe('The Pod Security level to label its namespace with.'),
  nodes: whole(`a number from 1 to ${MOST.nodes}`, 1, MOST.nodes)
    .optional()
    .describe('How many nodes. The highest number in the steps unless said.'),
  steps: z.array(z.unknown(), { error: 'a list, with "- " before each step' }),
});

export type Head = Omit<z.infer<typeof HEAD>, 'steps' | '$schema' | 'title'> & { title?: string };

/** For editors: the content of docs/steps.schema.json. */
export function stepsJsonSchema(): object {
  const steps = z
    .array(z.union(Object.values(STEPS).map(({ schema }) => schema)))
    .min(1)
    .max(MOST.steps);
  return z.toJSONSchema(HEAD.extend({ steps }).meta({ title: 'evictest step file' }), { target: 'draft-7' });
}
