import { z } from 'zod';
import { CLUSTER_KINDS } from '../../cluster/cluster.js';
import { KNOWN_ISSUES } from '../../model/known-issues.js';
import { CLUSTER_FIELDS } from '../../steps/cluster-fields.js';
import { oneOf, text, yesOrNo } from '../../steps/fields.js';
import { FLAGS } from '../flags.js';
import { OPERATORS_FIELD, WHOLE_OPERATORS_FIELD } from './operators.js';

// Each error text completes "<key> must be …".

/** The flags that only some commands have, as in `FLAGS`. */
const OTHER_FLAGS = {
  grep: ['<pattern>', 'for run: only the scenarios whose "id: title" matches'],
  invert: ['', 'for run: those that grep does not match'],
  reporter: ['<name>', "for run: one of Mocha's reporters"],
  reporterOption: ['<k=v>', 'for run: options of that reporter'],
  operator: ['<name>', 'for hunt: the one of `operators` to hunt in'],
  devices: ['', 'for hunt: hunt in the controller that evicts for the taints of devices'],
  seed: ['<n>', 'for hunt: fixes the steps generated'],
  for: ['<duration>', 'for hunt and watch: how long'],
  shrinkFor: ['<duration>', 'for hunt: the longest to go on shrinking'],
  history: ['<n>', "for hunt: only this one of the seed's histories"],
  clockSkew: ['<duration>', "for explain: the most by which the API servers' clocks differ"],
  earlier: ['<folder>', 'for report: runs to compare with'],
  expect: ['<n>', 'for report: how many runs there should be'],
  tolerationsFrom: ['<file>', 'for audit: require every toleration found in this file'],
  allNamespaces: ['', 'for audit: read every namespace'],
  json: ['', 'for audit: print JSON'],
} as const;

const EVERY_FLAG = { ...FLAGS, ...OTHER_FLAGS };
export type FlagKey = keyof typeof EVERY_FLAG;
export const FLAG_KEYS = Object.keys(EVERY_FLAG) as FlagKey[];

const REPEATABLE: FlagKey[] = [
  'kubernetes',
  'node',
  'manifests',
  'taint',
  'reporterOption',
  'earlier',
  'tolerationsFrom',
];

export function takesPath(key: FlagKey): boolean {
  return ['<file>', '<folder>', '<path>'].includes(EVERY_FLAG[key][0]);
}

function valueOf(key: FlagKey): z.ZodType {
  const [value] = EVERY_FLAG[key];
  if (value === '') return yesOrNo;
  if (key === 'cluster') return oneOf(...CLUSTER_KINDS);
  // YAML reads 1.30 as the number 1.3.
  const words = key === 'kubernetes' ? "a version in quotes, such as '1.34.3'" : 'text';
  const error = `${words}${REPEATABLE.includes(key) ? ', or a list' : ''}`;
  if (REPEATABLE.includes(key)) return z.union([text(error), z.array(text(error))], { error });
  if (value === '<n>') return z.union([z.number(), text('a number')], { error: 'a number' });
  return value === '<duration>'
    ? z.union([text('a duration'), z.literal(0)], { error: 'a duration with its unit, such as 5s' })
    : text(error);
}

const IMAGE = "an image's name, such as operator:dev";
const DATE = 'a date, such as 2027-03-01';
const ISSUE = 'the id of a known bug, such as kubernetes/kubernetes#108982';

export const ACCEPTANCE = z.strictObject({
  issue: text(ISSUE).describe('The known bug.'),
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
    .describe('Known bugs that leave the run green for a time.'),
  backported: z
    .array(issue, { error: 'a list of ids of known bugs' })
    .optional()
    .describe('Known bugs whose fix this build has, so that their return is a fail.'),
});

/** The top level of a settings file. Its acceptances are checked one by one, so that an error can name their keys. */
export const SETTINGS = z.strictObject({
  $schema: text('text').optional(),
  ...(Object.fromEntries(FLAG_KEYS.map((key) => [key, valueOf(key).optional().describe(EVERY_FLAG[key][1])])) as Record<
    FlagKey,
    z.ZodOptional<z.ZodType<string | number | boolean | string[]>>
  >),
  ...CLUSTER_FIELDS,
  images: z
    .array(text(IMAGE).regex(/^\w[\w.:/@-]*$/, { error: IMAGE }), { error: 'a list, such as [operator:dev]' })
    .optional()
    .describe("Images that this machine's container engine has. They are loaded into kind's nodes."),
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
    operators: WHOLE_OPERATORS_FIELD,
    ...vendorFields(ACCEPTANCE.extend({ issue }), issue),
  });
  return z.toJSONSchema(whole.meta({ title: 'evictest settings file' }), { target: 'draft-7' });
}
