import { describeType, isObject } from '../input/json.js';
import { didYouMean, nearest } from '../support/suggest.js';
import { HEAD, type Head, headOf } from './head.js';
import { checkLimit, MOST } from './limits.js';
import { parseFields, quote } from '../input/parse-fields.js';
import { PastedLines } from './pasted/lines.js';
import { type Step, STEPS, VERBS } from './schema.js';
import { at, FieldError, FieldErrors, gathering } from '../input/field-error.js';
import { compile, NODE_FIELDS, type Operation, verbsIn } from './operation.js';

/** What people write for a verb, where no spelling would lead to it. */
const OTHER_WORDS = new Map([
  ['sleep', 'wait'],
  ['apply', 'create'],
  ['remove', 'delete'],
  ['pod', 'run'],
  ['retaint', 'taint'],
  ['assert', 'expect'],
  ['check', 'expect'],
  ['verify', 'expect'],
]);

/** `index` is where in the file's steps it was written. A pasted line may stand for none, or for several. */
export type Placed = Operation & { index: number };

/** Checks that a document has the form of a step file. What its steps mean is checked by `StepValidator`. */
export function shapeOf(document: unknown): { head: Head; operations: Placed[]; remarks: string[] } {
  if (!isObject(document))
    throw new FieldError([], `a step file is a mapping, but this is ${describeType(document)}. Begin with "steps:".`);
  if ('kind' in document && !('steps' in document))
    throw new FieldError([], 'this is a manifest, not a step file. Name it in a step file, as "- create: FILE".');
  const { steps: written, ...fields } = parseFields(HEAD, document, 'a step file');
  at(['steps', MOST.steps], () => checkLimit('steps', written.length));
  const head = headOf(fields);
  const pasted = new PastedLines(head, written, NODE_FIELDS);
  const { errors, podSecurity = head.podSecurity } = pasted;
  const operations = written.flatMap((step, index) =>
    gathering(errors, ['steps', index], () =>
      pasted
        .stepsAt(index, step === 'pause' ? { pause: null } : step)
        .map(({ fields, kubectl }) => ({ ...compile({ ...stepOf(fields), ...(kubectl && { kubectl }) }), index })),
    ),
  );
  const [first, ...more] = errors.sort((a, b) => Number(a.path[1]) - Number(b.path[1]));
  if (first) throw new FieldErrors([first, ...more]);
  return { head: { ...head, podSecurity }, operations, remarks: pasted.remarks };
}

export function stepOf(written: unknown): Step {
  if (!isObject(written) || Object.keys(written).length === 0) {
    const cause = `a step is a name, a colon, a space and a value, or a kubectl line, but this is ${isObject(written) ? 'empty' : describeType(written)}`;
    throw new FieldError([], `${cause}. Write it like "- wait: 5s".`);
  }
  const keys = Object.keys(written);
  const [verb, second] = verbsIn(written);
  if (second) throw new FieldError([second], `these are two steps in one. Put "- " before "${second}".`, 'key');
  if (verb) return parseFields<Step>(STEPS[verb].schema, written, `"${verb}"`);

  const typed = keys.find((key) => nearest(key, VERBS) && key !== 'node' && key !== 'pod') ?? keys[0] ?? '';
  const meant = OTHER_WORDS.get(typed) ?? typed;
  const fix = didYouMean(meant, VERBS) || ` The steps are: ${VERBS.join(', ')}.`;
  throw new FieldError([typed], `unknown step ${quote(typed)}.${fix}`, 'key');
}
