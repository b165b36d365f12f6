import { isDeepStrictEqual } from 'node:util';
import { isObject, type JsonObject, valueAt } from '../../../input/json.js';
import { isA, titleOf } from '../../../input/kinds.js';
import { withPatch } from '../../../input/merge-patch.js';
import type { KubeObject } from '../../../input/objects.js';
import { podSpecPathOf } from '../../../input/pod-spec.js';
import { refuseUnknown } from '../../../input/unknown-options.js';
import { checkFields } from '../../../install/check-fields.js';
import { ignoring } from '../../../kube/client/api-error.js';
import { toleratesFence } from '../../../kube/marks.js';
import type { Toleration } from '../../../model/kubernetes/toleration.js';
import { now } from '../../../support/clock.js';
import { InputError } from '../../../support/input-error.js';
import type { Moment, ScenarioRuntime } from '../../runtime/runtime.js';
import { untilOperatorRests } from '../operator-pods/reaction.js';

export interface PatchOptions {
  /** False not to wait until its operator has acted. */
  wait?: boolean;
}

/** An object to change. `object` has at least its kind, its name and its namespace in the cluster. */
export interface Target {
  runtime: ScenarioRuntime;
  path: string;
  object: KubeObject;
}

/** Refuses a patch that cleaning up, or the judge, would not know of. That takes no cluster. */
export function checkPatch(patch: unknown, object?: Pick<KubeObject, 'apiVersion' | 'kind'>): void {
  if (!isObject(patch) || Object.keys(patch).length === 0)
    throw new InputError('a patch is a mapping of the fields to change, such as { spec: { replicas: 2 } }.');
  const { metadata = {} } = patch;
  const isAllowed = ([field, value]: [string, unknown]) =>
    field === 'finalizers' ? isDeepStrictEqual(value ?? [], []) : ['labels', 'annotations'].includes(field);
  if (!isObject(metadata) || !Object.entries(metadata).every(isAllowed))
    throw new InputError(
      'of "metadata", a patch can change only the labels and the annotations, and remove all finalizers.',
    );
  if (object && isA(object, 'Node') && 'spec' in patch)
    throw new InputError('the spec of a node cannot be patched. Use taint, untaint, cordon or uncordon.');
  if (object && isA(object, 'Pod') && valueAt(patch, ['spec', 'tolerations']) !== undefined)
    throw new InputError('the tolerations of a pod cannot be patched. Use tolerate.');
}

/**
 * Changes an object by a JSON merge patch, and waits until its operator has acted on that. As with `kubectl patch`, the
 * server drops a field that it does not know, and warns of it. If the patch then changes nothing, that is an error.
 */
export async function patchObject(target: Target, patch: object, options: PatchOptions = {}): Promise<Moment> {
  const { runtime, object } = target;
  refuseUnknown('patch()', options, ['wait']);
  checkPatch(patch, object);
  const before = await read(target);
  const moment = await sendPatch(target, confined(runtime, before, patch as JsonObject));
  if (isUnchanged(before, await read(target).catch(ignoring(404)))) {
    const { apiVersion, kind, metadata } = object;
    await checkFields(runtime.api, [{ ...patch, apiVersion, kind, metadata: { name: metadata?.name } }]);
  }
  if (options.wait ?? runtime.hasOperatorPods) await untilOperatorRests(runtime, moment.from);
  return moment;
}

/** A `status` also goes to the subresource of that name, if the kind has one. */
export async function sendPatch(target: Target, patch: JsonObject): Promise<Moment> {
  const { runtime, path, object } = target;
  const { api, writing } = runtime;
  await runtime.objects.beforeChange(path, object, () => read(target));
  await runtime.untilSchedulerKnows();
  const began = now();
  const { result, moment } = await runtime.act({ verb: 'update', ...namedInAction(target) }, async () => {
    const [patched, { status }] = [await api.patch<KubeObject>(path, patch, writing), patch];
    if (status === undefined) return patched;
    return (await api.patch<KubeObject>(`${path}/status`, { status }, writing).catch(ignoring(404))) ?? patched;
  });
  runtime.recording.sawAnswer(result as object);
  // The next step may choose among the nodes by their labels.
  const node = isA(object, 'Node') && runtime.timeline.nodes.get(object.metadata?.name ?? '');
  const labels = Object.entries(valueAt(patch, ['metadata', 'labels']) ?? {});
  if (node)
    await runtime.untilSeen('nodes', () => labels.every(([key, value]) => (node.labels[key] ?? null) === value), began);
  return moment;
}

/** Deletes an object with its dependents. */
export async function deleteObject(target: Target): Promise<Moment> {
  const { runtime, path, object } = target;
  if (isA(object, 'Node')) throw new InputError('to delete a node, use deleteNode, or node.delete() in a script.');
  await runtime.objects.beforeChange(path, object, () => {
    if (!isA(object, 'Namespace', 'CustomResourceDefinition')) return read(target);
    throw new InputError(
      `${titleOf(object)} is not the scenario's own, and all that would go with it could not be brought back. Create it in the scenario, or delete single objects.`,
    );
  });
  const remove = () => runtime.api.delete(path, { propagationPolicy: 'Background' }, runtime.writing);
  return (await runtime.act({ verb: 'remove', ...namedInAction(target) }, remove)).moment;
}

/** A status may change at any time by itself. */
function isUnchanged(before: KubeObject, after?: KubeObject): boolean {
  const restOf = (one?: KubeObject) => ({ ...one, metadata: undefined, status: undefined });
  return isDeepStrictEqual(restOf(before), restOf(after));
}

function read({ runtime, path }: Target): Promise<KubeObject> {
  return runtime.api.get(path, { signal: runtime.signal });
}

function namedInAction({ runtime, object: { kind, metadata } }: Target) {
  return { object: `${kind}/${metadata?.name ?? ''}`, ...runtime.unlessOwn(metadata?.namespace) };
}

/** The patch, made to keep the scenario's own pods on its nodes. Throws if it cannot. */
function confined({ confinement, timeline }: ScenarioRuntime, present: KubeObject, given: JsonObject): JsonObject {
  const { name = '' } = present.metadata ?? {};
  if (isA(present, 'Node') && !timeline.nodes.has(name))
    throw new InputError(`${name} is not one of the scenario's nodes. Name one of those, as in node/\${node.1}.`);
  if ('status' in given && isA(present, 'Node') && !timeline.nodes.get(name)?.simulated)
    throw new InputError(`the status of ${name} is for its kubelet to write. Use failNode, or --simulated-nodes.`);
  const template = podSpecPathOf(present) ?? [];
  const tolerations = valueAt(given, [...template, 'tolerations']) as Toleration[] | null | undefined;
  const isConfined = template.length > 0 && toleratesFence(valueAt(present, template) as object);
  const patch = structuredClone(given);
  if (isConfined && tolerations !== undefined)
    (valueAt(patch, template) as JsonObject).tolerations = confinement.withNodeTolerations(tolerations ?? []);
  confinement.checkChange(present, withPatch(present, patch) as KubeObject);
  return patch;
}
