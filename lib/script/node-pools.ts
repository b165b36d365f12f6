import type { NodeTraits } from '../cluster/node-supply.js';
import { at, FieldError } from '../input/field-error.js';
import { isObject } from '../input/json.js';
import { quote } from '../input/parse-fields.js';
import { refuseUnknown } from '../input/unknown-options.js';
import { type NodeSize, parseQuantity } from '../model/kubernetes/resources.js';
import {
  formatTaint,
  isSetByNodeController,
  isValidKey,
  isValidValue,
  parseTaint,
  selects,
} from '../model/kubernetes/taint.js';
import { InputError } from '../support/input-error.js';
import { checkApplicable } from './verbs/node.js';

/** What a node is born with. */
export interface NodeOptions {
  labels?: Record<string, string>;
  /** Spelled as for kubectl. The node has them from the start, and a pod must tolerate them by itself. */
  taints?: string | string[];
  /** What its pods may request in all, such as 4 or `3500m`. */
  cpu?: number | string;
  /** The same, such as `16Gi`. */
  memory?: number | string;
  /** How many pods fit on it. */
  pods?: number | string;
  /** Its other resources, such as `{ 'nvidia.com/gpu': 2 }`. Only a simulated node can have them. */
  resources?: Record<string, number | string>;
}

/** Nodes that are alike. */
export interface NodePool extends NodeOptions {
  /** One unless said. */
  count?: number;
}

/** The limits catch a missing or a wrong unit, as in `memory: 16` or `cpu: 3500`. */
const SIZES = {
  cpu: { least: 0.001, most: 1024, wanted: 'a number of CPUs up to 1024, such as 4 or 3500m' },
  memory: { least: 1e6, most: 2 ** 50, wanted: 'an amount with its unit, such as 16Gi or 512Mi' },
  pods: { least: 1, most: 100_000, wanted: 'a whole number from 1, such as 110' },
};
const RESOURCES = ['cpu', 'memory', 'pods'] as const;
const OTHER_RESOURCE = /^(ephemeral-storage|hugepages-\w+|[a-z\d.-]+\/[\w.-]+)$/;
const QUANTITY = /^(\d+\.?\d*|\.\d+)([mkMGTP]|[KMGTP]i|e\d+)?$/;

/** Refuses a pool that no cluster could give. */
export function checkPool(pool: NodePool): void {
  const written: unknown = pool;
  if (!isObject(written)) throw new InputError("A pool is written as { count: 2, labels: { pool: 'web' } }.");
  const { count = 1 } = pool;
  if (!Number.isInteger(count) || count < 1)
    throw new InputError(`A pool cannot have ${count} nodes. Ask for 1 or more.`);
  checkNode('A pool', pool, ['count']);
}

/** The same for one node. `what` begins the message. */
export function checkNode(what: string, node: NodeOptions, further: string[] = []): void {
  refuseUnknown(what, node, [...further, 'labels', 'taints', 'resources', ...RESOURCES]);
  const { labels = {} } = node;
  if (!isObject(labels) || Object.values<unknown>(labels).some((value) => typeof value !== 'string'))
    throw new InputError(`${what}'s labels are written as { pool: 'web' }, with each value in quotes.`);
  at(['labels'], () => checkLabels(labels));
  const reserved = Object.keys(labels).find((key) => key.startsWith('evictest/'));
  if (reserved) throw new InputError(`The label ${reserved} is evictest's own. Use another key.`);

  const { taints } = traitsOf(node);
  for (const taint of taints) {
    checkApplicable(taint);
    if (isSetByNodeController(taint))
      throw new InputError(
        `${what} cannot have the taint ${taint.key}: the controller removes it from a healthy node. Use another key.`,
      );
    if (taints.some((other) => other !== taint && selects(other, taint)))
      throw new InputError(
        `${formatTaint({ ...taint, value: '' })} is here twice, and a node can have it once. Remove one.`,
      );
  }
}

/** Refuses a label that the API server would refuse. A label is spelled as the key and value of a taint are. */
export function checkLabels(labels: Record<string, string>): void {
  const rule = 'Use up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end';
  for (const [key, value] of Object.entries(labels)) {
    if (!isValidKey(key))
      throw new FieldError(
        [key],
        `${quote(key)} is not a label's key. ${rule}, after an optional "example.com/".`,
        'key',
      );
    if (!isValidValue(value)) throw new FieldError([key], `${quote(value)} is not a label's value. ${rule}.`);
  }
}

/** One entry for each node of these pools, in the order of their numbers. */
export function nodesOf(pools: readonly NodePool[] = []): NodeTraits[] {
  return pools.flatMap((pool) => Array<NodeTraits>(pool.count ?? 1).fill(traitsOf(pool)));
}

export function traitsOf(node: NodeOptions): NodeTraits {
  const { labels = {}, taints = [] } = node;
  return { labels, taints: [taints].flat().map((taint) => parseTaint(taint)), size: sizeOf(node) };
}

/** Nothing, if it has none. */
export function sizeOf(node: NodeOptions): NodeSize | undefined {
  const amounts = RESOURCES.filter((resource) => node[resource] !== undefined).map((resource) => {
    const [text, { least, most, wanted }] = [String(node[resource]), SIZES[resource]];
    const amount = QUANTITY.test(text) ? parseQuantity(text) : NaN;
    if (amount >= least && amount <= most && (resource !== 'pods' || Number.isInteger(amount)))
      return [resource, amount] as const;
    throw new FieldError([resource], `"${resource}" must be ${wanted}, not ${quote(text)}.`);
  });
  const others = Object.entries(node.resources ?? {}).map(([resource, amount]) => {
    if (!OTHER_RESOURCE.test(resource))
      throw new FieldError(
        ['resources', resource],
        `${quote(resource)} is not a resource such as nvidia.com/gpu.`,
        'key',
      );
    if (QUANTITY.test(String(amount))) return [resource, parseQuantity(String(amount))] as const;
    throw new FieldError(['resources', resource], `${quote(String(amount))} is not an amount such as 2 or 100Gi.`);
  });
  return amounts.length + others.length > 0 ? Object.fromEntries([...amounts, ...others]) : undefined;
}
