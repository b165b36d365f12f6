import type { z } from 'zod';
import { describeType, isObject, type JsonObject, type Path, valueAt } from '../../manifest/json.js';
import { didYouMean, nearest } from '../../support/suggest.js';
import { checkLimit, MOST } from './limits.js';
import { HEAD, type Head, type Step, STEPS, VERBS } from './schema.js';
import { at, StepError } from './step-error.js';

const quote = (text: string) => JSON.stringify(text.slice(0, 80));

/** What people write for a verb, where no spelling would lead to it. */
const OTHER_WORDS = new Map([
  ['sleep', 'wait'],
  ['pause', 'wait'],
  ['apply', 'create'],
  ['remove', 'delete'],
  ['pod', 'run'],
  ['retaint', 'taint'],
]);

/** Checks that a document has the form of a step file. What its steps mean is checked by `StepValidator`. */
export function shapeOf(document: unknown): { head: Head; steps: Step[] } {
  if (!isObject(document))
    throw new StepError([], `a step file is a mapping, but this is ${describeType(document)}. Begin with "steps:".`);
  if ('kind' in document && !('steps' in document))
    throw new StepError([], 'this is a manifest, not a step file. Name it in a step file, as "- create: FILE".');
  const { steps, title, provokes, podSecurity, nodes } = parse(HEAD, document, 'a step file');
  at(['steps', MOST.steps], () => checkLimit('steps', steps.length));
  return {
    head: { title: title ?? undefined, provokes, podSecurity, nodes },
    steps: steps.map((step, index) => at(['steps', index], () => stepOf(step))),
  };
}

function stepOf(written: unknown): Step {
  if (!isObject(written) || Object.keys(written).length === 0) {
    const cause = `a step is a verb, a colon, a space and a value, but this is ${isObject(written) ? 'empty' : describeType(written)}`;
    throw new StepError([], `${cause}. Write it like "- wait: 5s".`);
  }
  const keys = Object.keys(written);
  const [verb, second] = keys.flatMap((key) => VERBS.find((known) => known === key) ?? []);
  if (second) throw new StepError([second], `this step has two verbs. Put "- " before "${second}".`, 'key');
  if (verb) return parse<Step>(STEPS[verb].schema, written, `"${verb}"`);

  const typed = keys.find((key) => nearest(key, VERBS) && key !== 'node' && key !== 'pod') ?? keys[0] ?? '';
  const meant = OTHER_WORDS.get(typed) ?? typed;
  const fix = /^(expect|assert)/.test(typed)
    ? ' Leave it out: every eviction is judged with no assertion.'
    : didYouMean(meant, VERBS) || ` The verbs are ${VERBS.join(', ')}.`;
  throw new StepError([typed], `${quote(typed)} is not a verb.${fix}`, 'key');
}

function parse<T>(schema: z.ZodType<T> & { shape: object }, written: JsonObject, what: string): T {
  const { data, error } = schema.safeParse(written);
  if (!error) return data;

  // A misspelt field also shows as a missing one, and the spelling is the cause.
  const [unknown] = error.issues.flatMap((issue) => (issue.code === 'unrecognized_keys' ? issue.keys : []));
  if (unknown !== undefined) {
    const fields = Object.keys(schema.shape).filter((field) => field !== '$schema' && `"${field}"` !== what);
    // YAML reads the key `on` as true.
    const [typed, meant] = unknown === 'true' ? ['on', 'node'] : [unknown, unknown];
    const fix = didYouMean(meant, fields) || ` It takes ${fields.join(', ') || 'none'}.`;
    throw new StepError([unknown], `${what} has no field ${quote(typed)}.${fix}`, 'key');
  }

  const [issue] = error.issues as [z.core.$ZodIssue];
  const path = issue.path as Path;
  const value = valueAt(written, path);
  const found = typeof value === 'string' ? quote(value) : value === undefined ? 'missing' : describeType(value);
  const fix = typeof value === 'string' ? adviceFor(value, issue) : '';
  throw new StepError(path, `${String(path[0])} must be ${issue.message}, but is ${found}.${fix}`);
}

function adviceFor(text: string, issue: z.core.$ZodIssue): string {
  if (issue.code === 'invalid_value') return didYouMean(text, issue.values.map(String));
  return /^(\d+|true|false)$/.test(text) ? ' Remove the quotes.' : '';
}
