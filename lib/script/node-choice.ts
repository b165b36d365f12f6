import { InputError } from '../support/input-error.js';
import { didYouMean } from '../support/suggest.js';
import { quote } from '../input/parse-fields.js';
import type { NodePool } from './node-pools.js';

/** A number, a label of a pool such as `pool=db`, or `all`. */
export type FixedItem = number | string;
/** The node that runs a pod, or the most pods of a workload. */
export type RunningItem = { running: string; namespace?: string };

/** Which nodes a step is about. */
export type NodeChoice = FixedItem | RunningItem | readonly (FixedItem | RunningItem)[];

export function itemsOf(choice: NodeChoice = 1): readonly (FixedItem | RunningItem)[] {
  return [choice].flat();
}

/** For people, and to tell one such item from another. */
export function titleOfRunning({ running, namespace }: RunningItem): string {
  return namespace === undefined ? running : `${running} in ${namespace}`;
}

/** In the order written, and each once. The nodes are numbered through the pools, in order, up to `count`. */
export function nodeNumbersOf(
  choice: FixedItem | readonly FixedItem[],
  pools: readonly NodePool[] = [],
  count = 0,
): number[] {
  const numbersOf = (item: FixedItem) =>
    typeof item === 'number'
      ? item
      : item === 'all'
        ? Array.from({ length: count }, (_, index) => index + 1)
        : numbersLabelled(item, pools);
  return [...new Set([choice].flat().flatMap(numbersOf))];
}

function numbersLabelled(label: string, pools: readonly NodePool[]): number[] {
  const labelsByNode = pools.flatMap(({ count = 1, labels = {} }) =>
    Array<string[]>(count).fill(Object.entries(labels).map(([key, value]) => `${key}=${value}`)),
  );
  // As for kubectl's --selector, a node must have each of several labels that commas join.
  const wanted = label.replace(/\s/g, '').split(',');
  const numbers = labelsByNode.flatMap((labels, index) =>
    wanted.every((one) => labels.includes(one)) ? index + 1 : [],
  );
  if (numbers.length > 0) return numbers;
  const known = [...new Set(labelsByNode.flat())];
  const fix =
    didYouMean(label, known) ||
    (known.length > 0
      ? ` The pools have ${known.slice(0, 10).join(', ')}.`
      : ' Declare it under "nodes", as in "nodes: [{ count: 2, labels: { pool: web } }]".');
  throw new InputError(`no pool has the label ${quote(label)}.${fix}`);
}
