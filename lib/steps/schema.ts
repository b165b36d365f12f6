import { z } from 'zod';
import type { StepIn } from './define-step.js';
import { WHOLE_HEAD } from './head.js';
import { MOST } from './limits.js';
import { PASTED_LINE } from './pasted/lines.js';
import { DEVICE_STEPS } from './table/devices.js';
import { DISRUPTION_STEPS } from './table/disruptions.js';
import { EXPECT_STEPS } from './table/expects.js';
import { FAULT_STEPS } from './table/faults.js';
import { NODE_STEPS } from './table/nodes.js';
import { OBJECT_STEPS } from './table/objects.js';
import { WAIT_STEPS } from './table/waits.js';

const TABLE = {
  ...OBJECT_STEPS,
  ...NODE_STEPS,
  ...DEVICE_STEPS,
  ...DISRUPTION_STEPS,
  ...WAIT_STEPS,
  ...EXPECT_STEPS,
  ...FAULT_STEPS,
};

export type Verb = keyof typeof TABLE;
export type Step = StepIn<typeof TABLE>;

/** Every kind of step, by its verb. The compiler refuses an entry that has no field of that name. */
export const STEPS = TABLE satisfies { [V in Verb]: { schema: { shape: Record<V, z.ZodType> } } };
export const VERBS = Object.keys(STEPS) as Verb[];

/** For editors: the content of docs/steps.schema.json. */
export function stepsJsonSchema(): object {
  const line = z.string().regex(PASTED_LINE).describe('A kubectl or oc command, which is read and never executed.');
  const steps = z
    .array(z.union([...Object.values(STEPS).map(({ schema }) => schema), z.literal('pause'), line]))
    .min(1)
    .max(MOST.steps);
  return z.toJSONSchema(WHOLE_HEAD.extend({ steps }).meta({ title: 'evictest step file' }), { target: 'draft-7' });
}
