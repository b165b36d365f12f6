import type { ClusterWideObjects } from '../../cluster/cluster-wide.js';
import { ApiError, hasStatus } from '../../kube/client/api-error.js';
import type { ServedObject } from '../../kube/recorder/object-log.js';
import { noteFinalized } from '../../kube/undo/namespaces.js';
import { titleOf } from '../../input/kinds.js';
import type { KubeObject } from '../../input/objects.js';
import type { TestNode } from './node.js';
import type { ScenarioRuntime } from '../runtime/runtime.js';
import { Workload } from './workload.js';
import { onceServed, SERVED_MS } from '../../install/served.js';

/** Kubernetes puts these in every namespace, so a manifest of one is a change to it. */
const IN_EVERY_NAMESPACE = ['ServiceAccount default', 'ConfigMap kube-root-ca.crt'];

/** Creates any object but a bare pod. Nothing, if it is cluster-wide and the cluster came with it. */
export async function createObject(
  runtime: ScenarioRuntime,
  manifest: KubeObject,
  nodes: readonly TestNode[],
  clusterWide?: ClusterWideObjects,
): Promise<Workload | undefined> {
  const { api, namespace, confinement, writing } = runtime;
  const name = manifest.metadata?.name ?? `${manifest.metadata?.generateName ?? 'object-'}${runtime.nextId()}`;
  const body = confinement.confine({ ...manifest, metadata: { ...manifest.metadata, name } }, { nodes, bind: false });
  const owners = manifest.metadata?.ownerReferences?.filter(({ uid = '' }) => runtime.timeline.objects.at(uid));
  if (owners?.length) body.metadata = { ...body.metadata, ownerReferences: owners };
  const deadline = runtime.allow(SERVED_MS);
  const { namespaced, collectionIn } = await onceServed(runtime, body, () => runtime.now() < deadline());
  const path = `${collectionIn(namespace)}/${encodeURIComponent(name)}`;
  if (!namespaced) delete body.metadata?.namespace;
  runtime.hasObjects = true;
  if (namespaced && body.metadata?.finalizers)
    await runtime.write(() => noteFinalized(api, namespace, (runtime.finalized.push(path), runtime.finalized)));

  const send = async () => {
    try {
      const result = await api.create<KubeObject>(collectionIn(namespace), body, writing);
      if (!namespaced) clusterWide?.paths.push(path);
      return result;
    } catch (error) {
      if (!hasStatus(error, 409) || !IN_EVERY_NAMESPACE.includes(titleOf(body))) throw error;
      return api.patch<KubeObject>(path, body, writing);
    }
  };
  await runtime.untilSchedulerKnows();
  try {
    const { result } = await runtime.act({ verb: 'apply', object: `${body.kind}/${name}` }, send);
    runtime.recording.sawAnswer(result as ServedObject);
    return new Workload(runtime, result, path);
  } catch (error) {
    // Among a hundred objects, the server's own words may not say which one it means.
    if (error instanceof ApiError) error.message = `${titleOf(body)} was not created: ${error.message}`;
    if (namespaced || !hasStatus(error, 409) || clusterWide?.paths.includes(path)) throw error;
    runtime.note(`${titleOf(body)} is in the cluster already, and was left as it is.`);
    return undefined;
  }
}
