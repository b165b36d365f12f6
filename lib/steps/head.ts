import { z } from 'zod';
import type { JsonObject } from '../input/json.js';
import { parseFault, type SingleFault } from '../model/faults/single-fault.js';
import { parseTaint } from '../model/kubernetes/taint.js';
import { parseVersion } from '../model/kubernetes/version.js';
import { checkClusterOptions, checkFlagsOfStepFile } from '../cluster/flags/check-options.js';
import { checkApplicable } from '../script/verbs/node.js';
import { CLUSTER_FIELDS } from './cluster-fields.js';
import { NODE_TRAITS, oneOf, text, texts, whole, yesOrNo } from './fields.js';
import { MOST } from './limits.js';
import { checkLabels, type NodePool } from '../script/node-pools.js';
import { parseFields } from '../input/parse-fields.js';
import { at, eachAt, FieldError } from '../input/field-error.js';

const OPERATORS = 'a list of names from the settings file, such as [store]';
const nodeCount = whole(`a number from 1 to ${MOST.nodes}`, 1, MOST.nodes);

const POOL = z.strictObject({
  count: nodeCount.optional().describe('How many nodes the pool has. One by default.'),
  ...NODE_TRAITS,
});

const NEEDS = z.strictObject({
  spareNodes: whole(`a number from 0 to ${MOST.nodes}`, 0, MOST.nodes)
    .optional()
    .describe('How many healthy simulated nodes are added to the zone of nodes that fail. 0 for none.'),
  minVersion: text("a version in quotes, such as '1.29'")
    .optional()
    .describe('The file is skipped on an older Kubernetes.'),
  ...CLUSTER_FIELDS,
  operators: z
    .array(text(OPERATORS), { error: OPERATORS })
    .optional()
    .describe('The operators of the settings file that are at work in it. All of them by default.'),
  alone: yesOrNo.optional().describe('No other scenario may run on the cluster at the same time.'),
});

const mapping = z.record(z.string(), z.unknown(), { error: 'a mapping, such as { spareNodes: 0 }' });
const nodesField = <Pool extends z.ZodType>(pool: Pool) =>
  z
    .union([nodeCount, z.array(pool).min(1, { error: 'a list of one pool or more' })], {
      error: `a number from 1 to ${MOST.nodes}, or a list of pools such as { count: 2, labels: { pool: web } }`,
    })
    .optional()
    .describe('How many nodes, or a list of pools. The highest number in the steps by default.');
const needsField = <Needs extends z.ZodType>(needs: Needs) =>
  needs.optional().describe('What it asks of its cluster. It is skipped on one that cannot give it.');

/** The top level of a step file. Its pools, needs and steps are checked one by one, so that an error can name them. */
export const HEAD = z.strictObject({
  $schema: text('text').optional(),
  title: text('text').nullish().describe('What should happen, in one line.'),
  provokes: texts('the id of a known issue, or a list of them')
    .optional()
    .describe('The known issues that it is meant to show. Their "known" leaves the run green.'),
  podSecurity: oneOf('privileged', 'baseline', 'restricted')
    .optional()
    .describe('The Pod Security level to label its namespace with.'),
  fault: text('the name of a fault, such as "hold delete pods/db-0"')
    .optional()
    .describe('The steps run under this one fault, as a hunt names it.'),
  nodes: nodesField(mapping),
  needs: needsField(mapping),
  steps: z.array(z.unknown(), { error: 'a list, with "- " before each step' }),
});

/** The same with what is inside the pools and the needs, for editors. */
export const WHOLE_HEAD = HEAD.extend({ nodes: nodesField(POOL), needs: needsField(NEEDS) });

type Written = Omit<z.infer<typeof HEAD>, 'steps'>;

export interface Head extends Pick<Written, 'provokes' | 'podSecurity'> {
  title?: string;
  fault?: SingleFault;
  needs?: z.infer<typeof NEEDS>;
  /** How many nodes there are in all. */
  nodes?: number;
  /** The nodes are numbered through the pools, in order. */
  pools?: NodePool[];
}

/** Checks what the schema cannot. Throws a `FieldError`. */
export function headOf({ title, provokes, podSecurity, fault, nodes, needs }: Written): Head {
  const head = {
    title: title ?? undefined,
    provokes,
    podSecurity,
    ...(fault && { fault: at(['fault'], () => parseFault(fault)) }),
    needs: needs && at(['needs'], () => needsOf(needs)),
  };
  if (!Array.isArray(nodes)) return { ...head, nodes };

  const pools = nodes.map((pool, index) => at(['nodes', index], () => poolOf(pool)));
  const total = pools.reduce((sum, { count = 1 }) => sum + count, 0);
  if (total > MOST.nodes)
    throw new FieldError(['nodes'], `these pools have ${total} nodes, and a file may have ${MOST.nodes}. Use fewer.`);
  return { ...head, nodes: total, pools };
}

function needsOf(written: JsonObject): z.infer<typeof NEEDS> {
  const needs = checkClusterOptions(parseFields(NEEDS, written, '"needs"'));
  checkFlagsOfStepFile(needs);
  if (needs.minVersion === undefined) return needs;
  const minVersion = needs.minVersion.replace(/^v?\d+\.\d+$/, '$&.0');
  at(['minVersion'], () => parseVersion(minVersion));
  return { ...needs, minVersion };
}

function poolOf(written: JsonObject): NodePool {
  const { count = 1, labels = {}, taints = [], ...size } = parseFields(POOL, written, 'a pool');
  at(['labels'], () => checkLabels(labels));
  eachAt('taints', taints, (typed) => checkApplicable(parseTaint(typed)));
  return { count, labels, taints: [taints].flat(), ...size };
}
