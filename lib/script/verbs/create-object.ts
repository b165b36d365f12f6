import type { ClusterWideObjects } from '../../cluster/cluster-wide.js';
import { ApiError, hasStatus } from '../../kube/client/api-error.js';
import type { ServedObject } from '../../kube/recorder/object-log.js';
import { noteFinalized } from '../../kube/undo/namespaces.js';
import { titleOf } from '../../input/kinds.js';
import type { KubeObject } from '../../input/objects.js';
import { isCustomResource } from '../../input/custom-resource.js';
import type { TestNode } from './node.js';
import type { ScenarioRuntime } from '../runtime/runtime.js';
import { Workload } from './workload.js';
import { onceServed, SERVED_MS } from '../../install/served.js';

/** Kubernetes puts these in every namespace, so a manifest of one is a change to it. */
const IN_EVERY_NAMESPACE = ['ServiceAccount default', 'ConfigMap kube-root-ca.crt'];

/** Creates any object but a bare pod. Nothing, if the cluster or its setup came with it. */
export async function createObject(
  runtime: ScenarioRuntime,
  manifest: KubeObject,
  nodes: readonly TestNode[],
  clusterWide?: ClusterWideObjects,
): Promise<Workload | undefined> {
  const { api, confinement, writing } = runtime;
  const name = manifest.metadata?.name ?? `${manifest.metadata?.generateName ?? 'object-'}${runtime.nextNumber()}`;
  const body = confinement.confine({ ...manifest, metadata: { ...manifest.metadata, name } }, { nodes, bind: false });
  const owners = manifest.metadata?.ownerReferences?.filter(({ uid = '' }) => runtime.timeline.objects.at(uid));
  if (owners?.length) body.metadata = { ...body.metadata, ownerReferences: owners };
  const deadline = runtime.allow(SERVED_MS);
  const { namespaced, collectionIn } = await onceServed(runtime, body, () => runtime.now() < deadline());
  const namespace = confinement.namespaceFor(manifest.metadata?.namespace);
  const path = `${collectionIn(namespace)}/${encodeURIComponent(name)}`;
  if (!namespaced) delete body.metadata?.namespace;
  runtime.hasObjects = true;
  const borrowed = namespaced ? runtime.further.pathsInBorrowed(namespace) : undefined;
  if (namespaced && !borrowed && body.metadata?.finalizers) {
    runtime.finalized.push(path);
    const inSame = () => runtime.finalized.filter((one) => one.includes(`/namespaces/${namespace}/`));
    await runtime.write(() => noteFinalized(api, namespace, inSame()));
  }

  const send = async () => {
    try {
      const result = await api.create<KubeObject>(collectionIn(namespace), body, writing);
      if (!namespaced) clusterWide?.paths.push(path);
      if (runtime.hasOperatorPods && isCustomResource(body)) clusterWide?.operated.push(path);
      borrowed?.add(path);
      return result;
    } catch (error) {
      if (borrowed || !hasStatus(error, 409) || !IN_EVERY_NAMESPACE.includes(titleOf(body))) throw error;
      return api.patch<KubeObject>(path, body, writing);
    }
  };
  await runtime.untilSchedulerKnows();
  try {
    const object = { object: `${body.kind}/${name}`, ...runtime.unlessOwn(body.metadata?.namespace) };
    const { result } = await runtime.act({ verb: 'apply', ...object }, send);
    runtime.recording.sawAnswer(result as ServedObject);
    return new Workload(runtime, result, collectionIn);
  } catch (error) {
    // Among a hundred objects, the server's own words may not say which one it means.
    if (error instanceof ApiError) error.message = `${titleOf(body)} was not created: ${error.message}`;
    const isOwn = namespaced ? (borrowed?.has(path) ?? true) : clusterWide?.paths.includes(path);
    if (isOwn || !hasStatus(error, 409)) throw error;
    runtime.note(`${titleOf(body)} is in the cluster already, and was left as it is.`);
    return undefined;
  }
}
