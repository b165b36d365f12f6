import { isKubernetesOwn, listOf } from '../input/kinds.js';
import type { Situation, Wanted } from './sort-out.js';

/** Remarks about objects that are created, but may not do here what the user expects of them. */
export function caveatsOf(
  wanted: readonly Wanted[],
  { isShared, hasRealNodes }: Situation,
  hasOperator: boolean,
): string[] {
  const objects = wanted.map(({ object }) => object);
  const ofOwnKinds = wanted.filter(({ isOwnKind }) => isOwnKind).map(({ object }) => object);
  const custom = objects.filter((object) => !isKubernetesOwn(object));
  const remarks = [];
  if (!hasRealNodes && !hasOperator && ofOwnKinds.length > 0)
    remarks.push(
      `No operator runs on a simulated node, so any pods that one would make for these are not tested: ${listOf(ofOwnKinds)}.`,
    );
  if (isShared && custom.length > 0)
    remarks.push(
      `The cluster's operators may act on these, and evictest undoes only what is in the scenario's namespace: ${listOf(custom)}.`,
    );
  return remarks;
}
