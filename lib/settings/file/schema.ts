import { z } from 'zod';
import { KNOWN_ISSUES } from '../../model/known-issues.js';
import { CLUSTER_FIELDS } from '../../steps/cluster-fields.js';
import { oneOf, text, yesOrNo } from '../../steps/fields.js';
import { HEAD, WHOLE_HEAD } from '../../steps/head.js';
import { groupBy } from '../../support/group-by.js';
import { canBeSetBy, helpOf, type Row } from '../option.js';
import { type OptionName, ROWS } from '../options.js';
import type { ValueType } from '../values.js';
import { OPERATORS_FIELD, WHOLE_OPERATORS_FIELD } from './operators.js';

// Each error text completes "<key> must be …".

/** The options that the file can set. */
export const KEYS = ROWS.filter(([, row]) => canBeSetBy('file', row));

function schemaOf({ yaml, repeats }: ValueType): z.ZodType {
  if (typeof yaml !== 'string') return oneOf(...yaml);
  if (yaml === 'boolean') return yesOrNo;
  if (yaml === 'number') return z.union([z.number(), text('a number')], { error: 'a number' });
  if (yaml === 'duration')
    return z.union([text('a duration'), z.literal(0)], { error: 'a duration with its unit, such as 5s' });
  // YAML reads 1.30 as the number 1.3.
  const error = `${yaml === 'version' ? "a version in quotes, such as '1.34.3'" : 'text'}${repeats ? ', or a list' : ''}`;
  return repeats ? z.union([text(error), z.array(text(error))], { error }) : text(error);
}

/** What the key means to each command that takes it. */
function descriptionOf(row: Row): string {
  const uses = Object.entries(row.commands).map(([command, own]) => ({ command, option: { ...row, ...own } }));
  const taking = uses.filter(({ command, option }) => command !== 'mocha' && canBeSetBy('file', option));
  return [...groupBy(taking, ({ option }) => helpOf(option))]
    .map(([help, alike]) => `${alike.map(({ command }) => command).join(', ')}: ${help}`)
    .join('\n');
}

const FOR_REHEARSE = 'rehearse: how many nodes, or a list of pools, for input that has no nodes.';
const IMAGE = "an image's name, such as operator:dev";
const DATE = 'a date, such as 2027-03-01';
const WORKLOAD = 'a namespace, a kind and a name, such as shop/Deployment/web';
const ISSUE = 'the id of a known bug, such as kubernetes/kubernetes#108982';

export const ACCEPTANCE = z.strictObject({
  issue: text(ISSUE).optional().describe('A known bug.'),
  workload: text(WORKLOAD)
    .regex(/^[^/\s]+\/[A-Z]\w*\/[^/\s]+$/, { error: WORKLOAD })
    .optional()
    .describe('For rehearse: a workload whose problems are accepted, as namespace/Kind/name.'),
  scenario: text("a scenario's id").min(1).optional().describe('A scenario that fails for a bug of your own.'),
  kubernetes: text("versions in quotes, such as '1.32..1.33'")
    .optional()
    .describe('With scenario: only on these versions.'),
  failure: text('a part of the message of a violation')
    .trim()
    .min(1)
    .max(400)
    .optional()
    .describe('With scenario: only the violations whose message has this text.'),
  reason: z
    .union([text('text, such as a ticket').trim().min(1).max(400), z.int()], {
      error: 'text of up to 400 characters, such as a ticket',
    })
    .describe('Why it is accepted. Every report shows it.'),
  until: z.iso.date({ error: DATE }).describe('The last day, in UTC, on which it leaves the run green.'),
});

const vendorFields = <Acceptance extends z.ZodType, Issue extends z.ZodType>(acceptance: Acceptance, issue: Issue) => ({
  accept: z
    .array(acceptance, { error: 'a list, with "- " before each { issue, reason, until }' })
    .optional()
    .describe('Known bugs, failures of scenarios and problems of workloads that leave the run green for a time.'),
  backported: z
    .array(issue, { error: 'a list of ids of known bugs' })
    .optional()
    .describe('Known bugs whose fix this build has, so that their return is a fail.'),
});

/** The top level of a settings file. Its acceptances are checked one by one, so that an error can name their keys. */
export const SETTINGS = z.strictObject({
  $schema: text('text').optional(),
  ...(Object.fromEntries(
    KEYS.map(([key, row]) => [key, schemaOf(row.value).optional().describe(descriptionOf(row))]),
  ) as Record<OptionName, z.ZodOptional<z.ZodType<string | number | boolean | string[]>>>),
  ...CLUSTER_FIELDS,
  images: z
    .array(text(IMAGE).regex(/^\w[\w.:/@-]*$/, { error: IMAGE }), { error: 'a list, such as [operator:dev]' })
    .optional()
    .describe("Images that this machine's container engine has. They are loaded into kind's nodes."),
  nodes: HEAD.shape.nodes.describe(FOR_REHEARSE),
  operators: OPERATORS_FIELD,
  ...vendorFields(
    z.record(z.string(), z.unknown(), { error: 'a list of mappings with issue, reason and until' }),
    text(ISSUE),
  ),
});

/** For editors: the content of docs/settings.schema.json. */
export function settingsJsonSchema(): object {
  const issue = z.enum(KNOWN_ISSUES.map(({ id }) => id));
  const whole = SETTINGS.extend({
    nodes: WHOLE_HEAD.shape.nodes.describe(FOR_REHEARSE),
    operators: WHOLE_OPERATORS_FIELD,
    ...vendorFields(ACCEPTANCE.extend({ issue: issue.optional() }), issue),
  });
  return z.toJSONSchema(whole.meta({ title: 'evictest settings file' }), { target: 'draft-7' });
}
