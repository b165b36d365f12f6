import type { NodeTraits } from '../cluster/node-supply.js';
import { isObject } from '../input/json.js';
import { formatTaint, isSetByNodeController, parseTaint, selects } from '../model/kubernetes/taint.js';
import { InputError } from '../support/input-error.js';
import { checkApplicable } from './verbs/node.js';
import { checkLabels } from './node-choice.js';
import { refuseUnknown } from '../input/unknown-options.js';

/** Nodes that are alike. */
export interface NodePool {
  /** One unless said. */
  count?: number;
  labels?: Record<string, string>;
  /** Spelled as for kubectl. The nodes have them from the start, and a pod must tolerate them by itself. */
  taints?: string[];
}

/** Refuses a pool that no cluster could give. */
export function checkPool(pool: NodePool): void {
  const written: unknown = pool;
  if (!isObject(written)) throw new InputError("A pool is written as { count: 2, labels: { pool: 'web' } }.");
  refuseUnknown('A pool', pool, ['count', 'labels', 'taints']);
  const { count = 1, labels = {} } = pool;
  if (!Number.isInteger(count) || count < 1)
    throw new InputError(`A pool cannot have ${count} nodes. Ask for 1 or more.`);
  if (!isObject(labels) || Object.values<unknown>(labels).some((value) => typeof value !== 'string'))
    throw new InputError("A pool's labels are written as { pool: 'web' }, with each value in quotes.");
  checkLabels(labels);
  const reserved = Object.keys(labels).find((key) => key.startsWith('evictest/'));
  if (reserved) throw new InputError(`The label ${reserved} is evictest's own. Use another key.`);

  const { taints } = traitsOf(pool);
  for (const taint of taints) {
    checkApplicable(taint);
    if (isSetByNodeController(taint))
      throw new InputError(
        `A pool cannot have the taint ${taint.key}: the controller removes it from a healthy node. Use another key.`,
      );
    if (taints.some((other) => other !== taint && selects(other, taint)))
      throw new InputError(
        `${formatTaint({ ...taint, value: '' })} is in this pool twice, and a node can have it once. Remove one.`,
      );
  }
}

/** One entry for each node of these pools, in the order of their numbers. */
export function nodesOf(pools: readonly NodePool[] = []): NodeTraits[] {
  return pools.flatMap((pool) => Array<NodeTraits>(pool.count ?? 1).fill(traitsOf(pool)));
}

function traitsOf({ labels = {}, taints = [] }: NodePool): NodeTraits {
  return { labels, taints: [taints].flat().map((taint) => parseTaint(taint)) };
}
