import { POLICY_RELOAD_MS } from '../cluster/cluster-wide.js';
import type { Cluster } from '../cluster/cluster.js';
import { ApiError, hasStatus, ignoring } from '../kube/client/api-error.js';
import { isObject, valueAt } from '../input/json.js';
import { isA, listOf, titleOf } from '../input/kinds.js';
import { type KubeObject, readManifests } from '../input/objects.js';
import { isBuiltInWorkload, podSpecOf } from '../input/pod-spec.js';
import { now, sleep } from '../support/clock.js';
import { InputError } from '../support/input-error.js';
import { markAsSetup } from './background.js';
import { checkFields, checkTolerationFields, objectsOf } from './check-fields.js';
import { withoutConversionWebhook } from './removed-fields.js';
import { onceServed, servedVersionsOf, SERVED_MS } from './served.js';
import { keepFromWorkers, untilAvailable } from './setup-pods.js';
import { sortOut } from './sort-out.js';
import { createInStages } from './stages.js';

export interface SetupTarget extends Pick<Cluster, 'api' | 'kind'> {
  signal: AbortSignal;
  say: (message: string) => void;
}

/** The objects in the files and folders of a `setup`. */
export function readSetup(paths: readonly string[] = []): KubeObject[] {
  return paths.flatMap((path) => {
    const manifests = readManifests(path);
    if (manifests.length === 0) throw new InputError(`${path} holds no object for the setup. Name a manifest.`);
    const objects = objectsOf(manifests);
    checkTolerationFields(objects);
    return objects;
  });
}

/**
 * Applies objects that belong to no scenario, and so keep their own namespaces. It resolves once every new kind is
 * served, and on kind once its workloads are ready. Nothing undoes it: the cluster is the run's own.
 */
export async function applySetup(objects: readonly KubeObject[], target: SetupTarget): Promise<void> {
  const { api, signal, say } = target;
  const hasRealNodes = target.kind === 'kind';
  const definitions = objects.filter((object) => isA(object, 'CustomResourceDefinition'));
  const situation = { api, hasRealNodes, isShared: false, definitions };
  await checkFields(api, objects);
  const { wanted, remarks } = await sortOut(objects, situation);
  const withPods = wanted.map(({ object }) => object).filter((object) => podSpecOf(object));
  withPods.forEach(markAsSetup);
  if (withPods.length > 0 && hasRealNodes) remarks.push(...(await keepFromWorkers(api, withPods)));
  else if (withPods.length > 0)
    remarks.push(`No container runs on a simulated node, so these do nothing: ${listOf(withPods)}.`);
  for (const remark of [...remarks, ...definitions.flatMap(withoutConversionWebhook)]) say(`Setup: ${remark}`);

  const namespaces = objects
    .filter((object) => isA(object, 'Namespace'))
    .map((object) => ({ object, isClusterWide: true, isOwnKind: false }));
  const paths = await createInStages(
    [...namespaces, ...wanted],
    ({ object }) => apply(object, target),
    () => sleep(POLICY_RELOAD_MS, signal),
  );
  for (const definition of definitions) {
    const kind = String(valueAt(definition, ['spec', 'names', 'kind']));
    for (const apiVersion of servedVersionsOf(definition)) await served({ apiVersion, kind }, target);
  }
  for (const [{ object }, path] of hasRealNodes ? paths : [])
    if (isA(object, 'Deployment', 'StatefulSet', 'DaemonSet'))
      await untilAvailable(api, `${titleOf(object)} of the setup`, path, signal);
}

function served(object: KubeObject, target: SetupTarget): ReturnType<typeof onceServed> {
  const deadline = now() + SERVED_MS;
  return onceServed(target, object, () => now() < deadline);
}

/** Kubernetes works out the status of the others itself. A generator or a dump leaves an empty or an old one there. */
function keepsStatus(object: KubeObject): boolean {
  if (!isObject(object.status) || Object.keys(object.status).length === 0 || isBuiltInWorkload(object)) return false;
  return !isA(
    object,
    'CustomResourceDefinition',
    'Namespace',
    'PodDisruptionBudget',
    'PersistentVolumeClaim',
    'PersistentVolume',
  );
}

/** An object that the cluster came with, such as the namespace kube-system, is changed. Answers with its path. */
export async function apply(object: KubeObject, target: SetupTarget): Promise<string> {
  const { api, signal, say } = target;
  const { name = '', namespace = 'default' } = object.metadata ?? {};
  const collection = (await served(object, target)).collectionIn(encodeURIComponent(namespace));
  const path = `${collection}/${encodeURIComponent(name)}`;
  const writing = { signal, untimed: true, onWarning: (text: string) => say(`Setup: ${titleOf(object)}: ${text}`) };
  try {
    await api.create(collection, object, writing).catch((error: unknown) => {
      if (!hasStatus(error, 409)) throw error;
      return api.patch(path, object, writing);
    });
    // The API server drops the status of a new object, where the kind has a subresource for it.
    if (keepsStatus(object)) await api.patch(`${path}/status`, { status: object.status }, writing).catch(ignoring(404));
    return path;
  } catch (error) {
    throw error instanceof ApiError
      ? new InputError(`${titleOf(object)} of the setup was not applied: ${error.message}`)
      : error;
  }
}
