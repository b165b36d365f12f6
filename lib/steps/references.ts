import { EVERY_POD, isSelector, parseReference, type Reference } from '../script/verbs/operator-pods/reference.js';
import type { KindAndName, ObjectRegistry } from './object-registry.js';

/**
 * What a step means by a name, where that is not a pod or a workload that an earlier step created. Without an operator
 * to make it, such a name can only be a mistake.
 */
export function referenceIn<T extends KindAndName>(
  objects: ObjectRegistry<T>,
  name: string | undefined,
  hasOperator: boolean,
): Reference | undefined {
  if (name !== undefined && isSelector(name)) return parseReference(name);
  if (!hasOperator) return undefined;
  const own = objects.withPods;
  if (name === undefined) return own.length === 0 ? EVERY_POD : undefined;
  // An operator often names a workload after its custom resource, so a plain name may be both.
  const isOwn = objects.named(name).some((one) => name.includes('/') || own.includes(one));
  return isOwn || objects.findMember(name) ? undefined : parseReference(name);
}
