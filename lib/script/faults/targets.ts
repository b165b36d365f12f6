import { isOfKind, type Subject } from '../../cluster/relay/held-watches.js';
import type { Call } from '../../cluster/relay/relay.js';
import { valueAt } from '../../input/json.js';
import { refuseUnknown } from '../../input/unknown-options.js';
import { asksToDelete } from '../../model/history/deleting-calls.js';
import { InputError } from '../../support/input-error.js';
import type { ScenarioRuntime } from '../runtime/runtime.js';
import { TestNode } from '../verbs/node.js';
import { TestPod } from '../verbs/pod.js';

export const METHODS = ['GET', 'PATCH', 'PUT', 'DELETE', 'POST'] as const;
export type Method = (typeof METHODS)[number];

/** Objects of any kind, which need not exist yet. */
export interface ObjectTarget {
  /** `store/main`, or `stores` for all of that kind. The kind may have its group, as in `stores.example.com/main`. */
  object: string;
  /** As the manifests spell it. Any by default. */
  namespace?: string;
  /** Such as `status`. Without it, requests to the object and to all its subresources are meant. */
  subresource?: string;
}

/** A fault follows the name, as the controller does, so it also meets a pod that is recreated. A text is an `object`. */
export type Target = TestPod | TestNode | ObjectTarget | string;

/** A target by its names in the cluster. What is left out may be anything. */
export interface Aim {
  kind: string;
  name?: string;
  namespace?: string;
  subresource?: string;
  /** It is a pod or a node as such, so only the calls that evict or taint are meant. */
  isForEviction?: boolean;
}

export const OBJECT_NAME = /^([a-z][a-z0-9.-]*)(?:\/([^/\s]+))?$/i;

export function aimAt(target: Target, { confinement, namespaces, timeline }: ScenarioRuntime): Aim {
  if (target instanceof TestNode) return { kind: 'nodes', name: target.name, isForEviction: true };
  if (target instanceof TestPod)
    return { kind: 'pods', name: target.name, namespace: target.namespace, isForEviction: true };
  const given = typeof target === 'string' ? { object: target } : target;
  // A script in JavaScript may give anything.
  const object: unknown = valueAt(given, ['object']);
  const [, typed, name] = (typeof object === 'string' && OBJECT_NAME.exec(object)) || [];
  if (!typed) throw new InputError("A fault is aimed at a pod, at a node, or at an object such as 'store/main'.");
  refuseUnknown("A fault's target", given, ['object', 'namespace', 'subresource']);
  const { namespace: written, subresource } = given;
  const kind = ['pods', 'nodes'].find((resource) => isOfKind(typed, { resource })) ?? typed;
  // An operator's own namespace is not one of the scenario's, and has its name as it is.
  const own = namespaces.find((one) => timeline.namespaces.written(one) === written);
  return { kind, name, namespace: written && (own ?? confinement.namespaceFor(written)), subresource };
}

export function isAimedAt({ kind, name, namespace }: Aim, subject: Subject): boolean {
  const isThere = namespace === undefined || namespace === subject.namespace;
  return isOfKind(kind, subject) && (name ?? subject.name) === subject.name && isThere;
}

export function meets(aim: Aim, method: Method, call: Call): boolean {
  if (call.by === 'controller-manager') return false;
  if (aim.subresource) return call.method === method && call.subresource === aim.subresource && isAimedAt(aim, call);
  // A DELETE of a collection has no name, and may take any pod of its namespace.
  if (method === 'DELETE' && asksToDelete(call)) return isAimedAt(aim, { ...call, name: call.name || aim.name });
  return call.method === method && isAimedAt(aim, call) && !(aim.isForEviction && isAside(call));
}

/** The POST that creates a pod is no eviction, and a node's status is not about taints. */
function isAside({ method, resource, subresource }: Call): boolean {
  return resource === 'nodes' ? !!subresource : method === 'POST' && !subresource;
}
