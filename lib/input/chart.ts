import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../support/input-error.js';
import { hookOf } from './hooks.js';
import { objectsIn } from './json.js';
import { groupOf, isA, listOf, titleOf } from './kinds.js';
import type { KubeObject } from './objects.js';
import { podSpecOf } from './pod-spec.js';

/** What is created together, in one namespace. */
export interface Chart {
  objects: KubeObject[];
  remarks: string[];
}

/**
 * What `helm install` would create of these objects, with no two of the same kind and name, unless they are hooks of
 * different phases. `placeOf` says where the object at an index was written.
 */
export function chartOf(written: readonly KubeObject[], placeOf?: (index: number) => string): Chart {
  const [byName, hooks, merged] = [new Map<string | number, KubeObject>(), [] as KubeObject[], new Set<string>()];
  for (const [index, object] of written.entries()) {
    const refusal = (cause: string) => new InputError(placeOf ? `${placeOf(index)}: ${cause}` : cause);
    if (isA(object, 'Node'))
      throw refusal('a Node cannot be created from a manifest. Leave it out, and declare a pool under "nodes".');
    // `helm template` also prints tests, and the hooks of an upgrade, a rollback and an uninstall.
    const phases = hookOf(object)?.phases;
    if (phases?.length === 0) {
      hooks.push(object);
      continue;
    }
    const key =
      object.metadata?.name === undefined ? index : `${phases?.join() ?? ''} ${groupOf(object)} ${titleOf(object)}`;
    const earlier = byName.get(key);
    const both = earlier && together(earlier, object);
    if (earlier && !both) throw refusal(describeClash(earlier, object));
    if (both && both !== earlier) merged.add(titleOf(object));
    byName.set(key, both ?? object);
  }
  const remarks = [];
  if (hooks.length > 0) remarks.push(`Skipped, as hooks that an install does not run: ${listOf(hooks)}.`);
  if (merged.size > 0) remarks.push(`Merged, as several namespaces have one of that name: ${[...merged].join(', ')}.`);
  return { objects: [...byName.values()], remarks };
}

/** One object that does the work of two with the same name, if there can be one. */
function together(first: KubeObject, second: KubeObject): KubeObject | undefined {
  if (podSpecOf(first)) return undefined;
  if (isDeepStrictEqual({ ...first, metadata: null }, { ...second, metadata: null })) return first;
  const joined = (field: string) => ({ ...first, [field]: [first, second].flatMap((one) => objectsIn(one[field])) });
  if (isA(first, 'Role')) return joined('rules');
  return isA(first, 'RoleBinding') && isDeepStrictEqual(first.roleRef, second.roleRef) ? joined('subjects') : undefined;
}

function describeClash(first: KubeObject, second: KubeObject): string {
  const [one = 'default', other = 'default'] = [first, second].map(({ metadata }) => metadata?.namespace);
  return one === other
    ? `${titleOf(second)} is here twice. Remove one, or rename it.`
    : `${titleOf(second)} is in the namespaces ${one} and ${other}, and a scenario puts all objects in one namespace. Rename one, or leave it out.`;
}
