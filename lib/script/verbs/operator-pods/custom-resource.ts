import { isObject, valueAt } from '../../../input/json.js';
import { isKubernetesOwn, titleOf } from '../../../input/kinds.js';
import type { KubeObject } from '../../../input/objects.js';
import { isBuiltInWorkload, podSpecPathOf } from '../../../input/pod-spec.js';
import { InputError } from '../../../support/input-error.js';

export function isCustomResource(object: KubeObject): boolean {
  return !isKubernetesOwn(object) && !isBuiltInWorkload(object);
}

/** Refuses a patch that would undo what keeps an object to the scenario's nodes, or that cleaning up would not know of. */
export function checkPatch(object: KubeObject, patch: unknown): void {
  if (!isCustomResource(object))
    throw new InputError(
      `only a custom resource can be patched, and ${titleOf(object)} is not one. To change a workload's tolerations, use rollOut in a step file, or setTolerations() in a script.`,
    );
  if (!isObject(patch) || Object.keys(patch).length === 0)
    throw new InputError('a patch is a mapping of the fields to change, such as { spec: { replicas: 2 } }.');
  const { metadata = {} } = patch;
  if (!isObject(metadata) || Object.keys(metadata).some((field) => field !== 'labels' && field !== 'annotations'))
    throw new InputError('of "metadata", a patch can change only the labels and the annotations.');
  if ('status' in patch) throw new InputError('the status is for the operator to write. Take it out of the patch.');
  const template = podSpecPathOf(object);
  if (template && valueAt(patch, template) !== undefined)
    throw new InputError(
      `the pod template of ${titleOf(object)} cannot be patched, because it keeps the pods to the scenario's nodes. Use rollOut in a step file, or setTolerations() in a script.`,
    );
}
