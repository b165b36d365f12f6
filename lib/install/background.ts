import { isObject, type JsonObject, valueAt } from '../input/json.js';
import type { KubeObject } from '../input/objects.js';
import { podSpecPathOf } from '../input/pod-spec.js';
import { toleratesFence } from '../kube/marks.js';

// The pods and workloads that share a namespace with a scenario's, and are no part of it: the setup's, and kind's own.

const SETUP_ANNOTATION = 'evictest/setup';
const KINDS_OWN = ['kube-system', 'local-path-storage'];

/** Marks the pods that this object of a setup stands for. */
export function markAsSetup(object: KubeObject): void {
  const template = templateOf(object);
  if (!template) return;
  const metadata = isObject(template.metadata) ? template.metadata : {};
  template.metadata = { ...metadata, annotations: { ...(metadata.annotations as object), [SETUP_ANNOTATION]: 'true' } };
}

/** For an object as the server has it. An item of a list has no kind, and is taken for a pod. */
export function isBackground(object: object, isKind: boolean): boolean {
  const template = templateOf({ apiVersion: 'v1', kind: 'Pod', ...object });
  if (!template) return false;
  if (valueAt(template, ['metadata', 'annotations', SETUP_ANNOTATION])) return true;
  const namespace = String(valueAt(object, ['metadata', 'namespace']));
  return isKind && KINDS_OWN.includes(namespace) && !toleratesFence(template.spec as object);
}

function templateOf(object: KubeObject): JsonObject | undefined {
  const path = podSpecPathOf(object);
  const template = path && valueAt(object, path.slice(0, -1));
  return isObject(template) ? template : undefined;
}
