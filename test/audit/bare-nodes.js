import pRetry from 'p-retry';
import { NodeResources } from '#lib/cluster/simulated/node-resources.js';

export function eventually(check) {
  return pRetry(check, { retries: Infinity, factor: 1, minTimeout: 200, maxRetryTime: 60_000 });
}

/** Ready nodes with no kubelet and no taint, each labelled `name`. A pod on one never starts, and never finishes going. */
export async function addBareNodes(api, names) {
  const status = new NodeResources(api.version).status(true);
  for (const name of names) await api.create('/api/v1/nodes', { metadata: { name, labels: { name } }, status });
  await eventually(async () => {
    const { items } = await api.list('/api/v1/nodes');
    if (items.some(({ metadata, spec }) => names.includes(metadata.name) && spec.taints)) throw new Error('not ready');
  });
}

export function create(api, object, namespace = 'default') {
  const root = object.apiVersion === 'v1' ? '/api/v1' : `/apis/${object.apiVersion}`;
  return api.create(`${root}/namespaces/${namespace}/${object.kind.toLowerCase()}s`, object);
}

export function setTaints(api, node, taints) {
  return api.patch(`/api/v1/nodes/${node}`, { spec: { taints } });
}
