import { EXPECTATIONS } from '#lib/steps/expectations.js';
import { STEPS } from '#lib/steps/schema.js';
import { declarationOf } from './declarations.js';

const NOTICE = 'Written by `npm run docs`. Do not edit.';

/** What a script holds, by the name that it has in the manual. */
const CLASSES = {
  t: 'Context',
  'A node': 'TestNode',
  'A pod': 'TestPod',
  'A workload': 'Workload',
  'A selection': 'Selection',
  'An object': 'TestObject',
  'A device': 'TestDevice',
  'A claim': 'TestClaim',
  't.faults': 'Faults',
  'A fault': 'Fault',
};
const OPTIONS = [
  'PodOptions',
  'WorkloadOptions',
  'CreateOptions',
  'PatchOptions',
  'DrainOptions',
  'FinishOptions',
  'DeviceOptions',
  'ClaimOptions',
  'DeviceTaintOptions',
];

const code = (text) => `\`${text}\``;
const page = (...parts) => `${parts.filter(Boolean).join('\n\n')}\n`;
const table = (head, rows) =>
  [head, head.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');

function described(text, what) {
  if (!text) throw new Error(`${what} has no description, so the manual cannot show it.`);
  return text;
}

function fieldText(verb, field, type) {
  const { enum: values } = type.def.innerType ?? type;
  const choices = values ? ` One of ${Object.keys(values).map(code).join(', ')}.` : '';
  return `${described(type.description, `The field "${field}" of "${verb}"`)}${choices}`;
}

function steps() {
  const sections = Object.entries(STEPS).flatMap(([verb, { schema, example, guide }]) => {
    const { [verb]: first, ...others } = schema.shape;
    const rows = Object.entries(others).map(([field, type]) => [
      code(field),
      `${type.safeParse(undefined).success ? '' : 'Required. '}${fieldText(verb, field, type)}`,
    ]);
    return [
      `## ${verb}`,
      `${code(`${verb}: ${example}`)}`,
      `${fieldText(verb, verb, first)}${guide ? ` [More about it](../${guide}).` : ''}`,
      rows.length > 0 && table(['field', 'meaning'], rows),
    ];
  });
  const intro = 'Every step, with its other fields. [Step files](../step-files.md) says how to name pods and nodes.';
  return page('# Steps', NOTICE, intro, ...sections);
}

function lineOf({ signature, comment }) {
  return `- ${code(signature)}\n  ${described(comment, signature)}`;
}

function section(heading, name, file) {
  const { comment, members } = declarationOf(name, file);
  return [heading, comment, members.map(lineOf).join('\n')];
}

function expectations() {
  const rows = Object.entries(EXPECTATIONS).map(([word, { takes, needs, assertions, holds }]) => [
    code(word),
    takes.map((field) => (field === needs ? `**${code(field)}**` : code(field))).join(', '),
    assertions.map((name) => code(`${name}()`)).join(', '),
    holds,
  ]);
  return page(
    '# Expectations',
    NOTICE,
    '[Step files](../step-files.md#expectations) says which pods are checked, and when.',
    '## In a step file',
    'A field in bold is required. [The step `expect`](steps.md#expect) explains the fields.',
    table(['`expect:`', 'other fields', 'in a script', 'holds if'], rows),
    ...section('## In a script', 'EvictionAssertions', 'script/assertions/plugin'),
    ...['Timing', 'DepartureOptions', 'PresenceOptions'].flatMap((name) => section(`### ${name}`, name)),
  );
}

function verbs() {
  return page(
    '# Verbs',
    NOTICE,
    'All that a script can do. [Scripts](../scripts.md) shows how, and [Expectations](expectations.md#in-a-script) lists the assertions.',
    ...Object.entries(CLASSES).flatMap(([heading, name]) => section(`## ${heading}`, name)),
    '## Options',
    ...OPTIONS.flatMap((name) => section(`### ${name}`, name)),
    ...section('### RecreateOptions', 'RecreateOptions', 'script/verbs/pod'),
  );
}

/** The reference of what a step file and a script can say, by path. */
export function scenarioReferences() {
  return {
    'docs/reference/steps.md': steps(),
    'docs/reference/expectations.md': expectations(),
    'docs/reference/verbs.md': verbs(),
  };
}
