import type { V1Namespace } from '@kubernetes/client-node';
import { ignoring } from '../client/api-error.js';
import type { Api } from '../client/api.js';
import { FINALIZED_ANNOTATION, RUN_LABEL } from '../marks.js';
import { NAMESPACES, type Pod, podsPath } from '../objects.js';

export type Namespace = V1Namespace & { metadata: { name: string } };

export function createNamespace(
  api: Api,
  name: string,
  run: string,
  labels: Record<string, string> = {},
  signal?: AbortSignal,
): Promise<Namespace> {
  // Without this, OpenShift adds the cluster's default node selector to every pod, which our nodes may not match.
  const annotations = { 'openshift.io/node-selector': '' };
  const namespace = { metadata: { name, labels: { ...labels, [RUN_LABEL]: run }, annotations } };
  return api.create(NAMESPACES, namespace, { signal });
}

/** Notes on the namespace an object whose finalizers no controller may ever lift. Call it before creating the object. */
export async function noteFinalized(api: Api, namespace: string, paths: string[]): Promise<void> {
  await api.patch(`${NAMESPACES}/${namespace}`, {
    metadata: { annotations: { [FINALIZED_ANNOTATION]: paths.join(' ') } },
  });
}

async function liftFinalizers(api: Api, path: string): Promise<void> {
  await api.patch(path, { metadata: { finalizers: null } }).catch(ignoring(404));
}

/** Removes pods at once, finalizers and all, without waiting for a kubelet that may be gone. */
export async function removePod(api: Api, { metadata: { namespace, name, uid, finalizers } }: Pod): Promise<void> {
  await api.delete(podsPath(namespace, name), { gracePeriodSeconds: 0, preconditions: { uid } });
  if (finalizers?.length) await liftFinalizers(api, podsPath(namespace, name));
}

export async function removePods(api: Api, namespace: string): Promise<void> {
  const { items } = await api.list<Pod>(podsPath(namespace));
  await Promise.all(items.map((pod) => removePod(api, pod)));
}

/** Deletes the namespace first, so that no workload can replace the pods. It is still terminating on return. */
export async function removeNamespace(api: Api, name: string): Promise<void> {
  const path = `${NAMESPACES}/${name}`;
  const namespace = await api.get<Namespace>(path).catch(ignoring(404));
  if (!namespace) return;
  if (!namespace.metadata.deletionTimestamp) await api.delete(path);
  const finalized = namespace.metadata.annotations?.[FINALIZED_ANNOTATION]?.split(' ') ?? [];
  const own = finalized.filter((object) => object.includes(`/namespaces/${name}/`) && !object.includes('/../'));
  await Promise.all([removePods(api, name), ...own.map((object) => liftFinalizers(api, object))]);
}
