import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../support/input-error.js';
import { hookOf } from './hooks.js';
import { groupOf, isA, isKnownClusterWide, listOf, titleOf } from './kinds.js';
import type { KubeObject } from './objects.js';
import { podSpecOf } from './pod-spec.js';
import { inReleaseNamespaces } from './release-namespace.js';

/** What is created together. */
export interface Chart {
  objects: KubeObject[];
  remarks: string[];
}

/**
 * What `helm install` would create of these objects, each in the namespace that it would get. Only hooks of different
 * phases may have one name. `placeOf` says where the object at an index was written.
 */
export function chartOf(written: readonly KubeObject[], placeOf?: (index: number) => string): Chart {
  const [byName, hooks] = [new Map<string | number, KubeObject>(), [] as KubeObject[]];
  for (const [index, object] of inReleaseNamespaces(written).entries()) {
    const refusal = (cause: string) => new InputError(placeOf ? `${placeOf(index)}: ${cause}` : cause);
    if (isA(object, 'Node'))
      throw refusal('a Node cannot be created from a manifest. Leave it out, and declare a pool under "nodes".');
    // `helm template` also prints tests, and the hooks of an upgrade, a rollback and an uninstall.
    const phases = hookOf(object)?.phases;
    if (phases?.length === 0) {
      hooks.push(object);
      continue;
    }
    const namespace = isKnownClusterWide(object) ? '' : (object.metadata?.namespace ?? '') || 'default';
    const key =
      object.metadata?.name === undefined
        ? index
        : `${phases?.join() ?? ''} ${namespace} ${groupOf(object)} ${titleOf(object)}`;
    const earlier = byName.get(key);
    if (earlier && !isRepeat(earlier, object))
      throw refusal(`${titleOf(object)} is here twice. Remove one, or rename it.`);
    byName.set(key, earlier ?? object);
  }
  const remarks = [];
  if (hooks.length > 0) remarks.push(`Skipped, as hooks that an install does not run: ${listOf(hooks)}.`);
  return { objects: [...byName.values()], remarks };
}

/** Several charts in one file may each bring the same definition or class. */
function isRepeat(first: KubeObject, second: KubeObject): boolean {
  return !podSpecOf(first) && isDeepStrictEqual({ ...first, metadata: null }, { ...second, metadata: null });
}
