import type { z } from 'zod';
import type { NodeChoice } from '../script/node-choice.js';
import type { StepDefinition } from './define-step.js';
import { type FieldRole, roleOf } from './fields.js';
import type { Plan } from './plan.js';
import { type Step, STEPS, type Verb, VERBS } from './schema.js';
import type { StepRuntime } from './step-runtime.js';
import type { References, StepFacts } from './traits.js';

/** A compiled step. Whatever works with steps reads this, and never looks for a verb or a field. */
export interface Operation extends StepFacts {
  verb: Verb;
  written: Step;
  validate(plan: Plan): void;
  run(runtime: StepRuntime): Promise<unknown> | undefined;
}

/** For each verb, the role of each field. */
const FIELDS = new Map(
  VERBS.map((verb) => [
    verb,
    Object.entries<z.core.$ZodType>(STEPS[verb].schema.shape).map(([field, type]) => ({ field, role: roleOf(type) })),
  ]),
);

function fieldsOf(verb: Verb, role: FieldRole): string[] {
  return (FIELDS.get(verb) ?? []).filter((one) => one.role === role).map(({ field }) => field);
}

/** The fields in which any step names nodes. */
export const NODE_FIELDS = [...new Set(VERBS.flatMap((verb) => fieldsOf(verb, 'nodes')))];

/** The verbs among a step's keys. A verb that is a field of another, as `restart` is of `finish`, does not count. */
export function verbsIn(step: object): Verb[] {
  const verbs = Object.keys(step).filter((key): key is Verb => Object.hasOwn(STEPS, key));
  return verbs.filter((key) => !verbs.some((other) => other !== key && key in STEPS[other].schema.shape));
}

export function compile(written: Step): Operation {
  const [verb] = verbsIn(written) as [Verb];
  const definition: StepDefinition<Step> = STEPS[verb];
  return {
    verb,
    written,
    kind: definition.kind,
    logged: definition.logged,
    ...referencesIn(verb, written),
    ...definition.traits?.(written),
    aim: (manifests) => definition.aim(written, manifests?.get(written) ?? []),
    validate: (plan) => definition.validate(written, plan),
    run: (runtime) => definition.run(written, runtime),
  };
}

function referencesIn(verb: Verb, step: Record<string, unknown>): References {
  const given = (role: FieldRole) => fieldsOf(verb, role).filter((field) => step[field] !== undefined);
  const texts = (role: FieldRole) => given(role).flatMap((field) => step[field] as string | string[]);
  const [field] = given('nodes');
  return {
    pod: texts('pods')[0],
    object: texts('object')[0],
    namespace: step.namespace as string | undefined,
    nodes: field === undefined ? undefined : { field, choice: step[field] as NodeChoice },
    devices: texts('devices'),
    patience: texts('patience')[0],
    length: texts('length')[0],
    details: given('detail'),
  };
}
