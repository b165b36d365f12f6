import { isKubernetesOwn } from './kinds.js';
import type { KubeObject } from './objects.js';
import { isBuiltInWorkload } from './pod-spec.js';

export function isCustomResource(object: KubeObject): boolean {
  return !isKubernetesOwn(object) && !isBuiltInWorkload(object);
}
