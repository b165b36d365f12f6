import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { REFERENCE } from '../../cluster/operators/environment.js';
import type { Command, Operator } from '../../cluster/operators/operator.js';
import type { JsonObject } from '../../input/json.js';
import { text, texts, yesOrNo } from '../../steps/fields.js';
import { parseFields, quote } from '../../input/parse-fields.js';
import { at, FieldError } from '../../input/field-error.js';
import { pathFrom } from '../../support/path-from.js';
import { TIMER, timerOf } from './evicts.js';

// Each error text completes "<key> must be …".

const MOST = { operators: 20, timers: 50 };
const NAME = 'up to 40 small letters, digits and "-", such as store';
const COMMAND = 'a list of the program and its arguments, such as [node, operator.mjs]';
const VARIABLES = "a mapping of names to texts, with a number or true in quotes, such as { TOKEN: '${TOKEN}' }";
const TIMERS = `a list of up to ${MOST.timers}, with "- " before each { taint, after, selector }`;
const OPERATORS = `a list of up to ${MOST.operators}, with "- " before each { name, run, evicts }`;

const operatorWith = <Timer extends z.ZodType>(timer: Timer) =>
  z.strictObject({
    name: text(NAME)
      .regex(/^[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?$/, { error: NAME })
      .describe('What scenarios and reports call it.'),
    install: texts('a file or a folder of manifests, or a list of them')
      .optional()
      .describe(
        'What it ships: its CRDs, roles, webhooks and Deployment, or an OLM bundle. "run" stands in for the container of that Deployment, with its arguments, variables, volumes and service account.',
      ),
    deployment: text('the name of a Deployment')
      .optional()
      .describe('Which Deployment is the operator, if "install" has several.'),
    isolate: yesOrNo
      .optional()
      .describe(
        'Whether "run" gets a network of its own, from which it reaches only the cluster. By default it does if there is an "install".',
      ),
    run: z
      .array(z.string({ error: 'a list of texts, with a number or true in quotes' }), { error: COMMAND })
      .min(1, { error: COMMAND })
      .optional()
      .describe(
        "The program and its arguments. It is started in this file's folder, with KUBECONFIG set. ${KUBECONFIG} in an argument is that path. Leave it out if the operator already runs in the cluster.",
      ),
    env: z
      .record(z.string(), z.string({ error: VARIABLES }), { error: VARIABLES })
      .optional()
      .describe(
        "Its environment variables. ${NAME} is the caller's variable, whose value is masked in the log. ${KUBECONFIG} is the operator's own kubeconfig.",
      ),
    evicts: z
      .array(timer, { error: TIMERS })
      .max(MOST.timers, { error: TIMERS })
      .optional()
      .describe('The taints for which it evicts pods, and when.'),
  });

const listOf = <Item extends z.ZodType>(item: Item) =>
  z
    .array(item, { error: OPERATORS })
    .max(MOST.operators, { error: OPERATORS })
    .optional()
    .describe('Your own operators. Each is at work in every scenario of the run.');

const mapping = (error: string) => z.record(z.string(), z.unknown(), { error });
const OPERATOR = operatorWith(mapping(TIMERS));

/** The items are checked one by one, so that an error can name their keys. */
export const OPERATORS_FIELD = listOf(mapping(OPERATORS));
/** The same with what is inside the items, for editors. */
export const WHOLE_OPERATORS_FIELD = listOf(operatorWith(TIMER));

/** Reads the `operators` of a settings file. Throws a `FieldError`. */
export function operatorsOf(file: string, written: readonly JsonObject[] = []): Operator[] {
  return written.map((entry, index) =>
    at(['operators', index], () => {
      const { name, run, env, install, deployment, isolate, evicts = [] } = parseFields(OPERATOR, entry, 'an operator');
      for (const [key, value] of Object.entries({ env, isolate }))
        if (value !== undefined && !run)
          throw new FieldError([key], `${key} is for the program in "run". Add that, or remove ${key}.`, 'key');
      if (deployment && !install)
        throw new FieldError(['deployment'], 'deployment names one in "install". Add that, or remove it.', 'key');
      const paths = [install ?? []].flat().map((path) => pathFrom(file, path));
      if (written.slice(0, index).some((earlier) => earlier.name === name))
        throw new FieldError(['name'], `two operators have the name ${quote(name)}. Rename one.`);
      return {
        name,
        ...(run && {
          run: {
            ...at(['run'], () => commandOf(file, run)),
            env: at(['env'], () => checkVariables(env)),
            ...((isolate ?? !!install) && { isolate: true }),
          },
        }),
        ...(install && { install: { paths, deployment } }),
        evicts: evicts.map((timer, place) => at(['evicts', place], () => timerOf(timer))),
      };
    }),
  );
}

function commandOf(file: string, words: readonly string[]): Omit<Command, 'env'> {
  const [program = '', ...args] = words;
  if (program.trim() === '') throw new FieldError([0], `run must be ${COMMAND}, but its first item is empty.`);
  const broken = words.findIndex((word) => word.includes('\0'));
  if (broken >= 0) throw new FieldError([broken], 'an argument cannot hold the character NUL. Remove it.');
  // Anywhere else in an argument, it may be meant for a shell that reads the variable itself.
  const exposed = words.findIndex((word) => /^(--?[\w.-]+=\S*)?\$\{(?!KUBECONFIG\})\w+\}\S*$/.test(word));
  if (exposed >= 0)
    throw new FieldError(
      [exposed],
      'only ${KUBECONFIG} is filled in here, because other users of the machine can read a command line. Pass the variable under "env".',
    );
  return {
    program: program.includes('/') ? resolve(pathFrom(file, program)) : program,
    args,
    folder: resolve(dirname(file)),
  };
}

function checkVariables(env: Record<string, string> = {}): Record<string, string> {
  for (const [name, value] of Object.entries(env)) {
    if (!/^[a-z_]\w*$/i.test(name))
      throw new FieldError([name], 'the name of a variable has letters, digits and "_". Write NAME: value.', 'key');
    if (name === 'KUBECONFIG' && value !== '${KUBECONFIG}')
      throw new FieldError([name], 'evictest sets KUBECONFIG itself, to the cluster of the run. Leave it out.', 'key');
    if (value.includes('\0')) throw new FieldError([name], 'a value cannot hold the character NUL. Remove it.');
    if (value.replace(REFERENCE, '').includes('${'))
      throw new FieldError(
        [name],
        'write a variable as ${NAME}, with nothing else inside. For the text ${, write $${.',
      );
  }
  return env;
}
