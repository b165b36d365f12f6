// A cluster-wide operator for tests. A Repair cordons its node, and after `delayMs` deletes the pods there and is Done.
// The operator then leaves a ConfigMap behind for good. Deleting the Repair uncordons the node.
import { KubeConfig, KubernetesObjectApi, makeInformer } from '@kubernetes/client-node';
import { setTimeout } from 'node:timers/promises';

const config = new KubeConfig();
config.loadFromFile(process.env.KUBECONFIG);
const api = KubernetesObjectApi.makeApiClient(config);
const patch = ({ apiVersion, kind, metadata: { name, namespace } }, { metadata, ...fields }) =>
  api.patch(
    { apiVersion, kind, metadata: { name, namespace, ...metadata }, ...fields },
    ...Array(4),
    'application/merge-patch+json',
  );
const cordon = (name, unschedulable) =>
  patch({ apiVersion: 'v1', kind: 'Node', metadata: { name } }, { spec: { unschedulable } });

async function begin(repair) {
  const { node, delayMs = 0 } = repair.spec;
  await patch(repair, { metadata: { finalizers: ['test.example.com/uncordon'] } });
  await cordon(node, true);
  await setTimeout(delayMs);
  const { items } = await api.list('v1', 'Pod', ...Array(4), `spec.nodeName=${node}`);
  for (const pod of items.filter(({ metadata }) => metadata.namespace !== 'agents'))
    await api.delete({ ...pod, apiVersion: 'v1', kind: 'Pod' });
  await patch(repair, { status: { phase: 'Done', conditions: [{ type: 'Drained', status: 'True', reason: node }] } });
  if (repair.spec.reports)
    await api.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'report', namespace: 'ops' } });
}

async function end(repair) {
  await cordon(repair.spec.node, null);
  await patch(repair, { metadata: { finalizers: null } });
}

const labels = { app: 'agent' };
const template = { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'example.invalid/agent:1' }] } };
await api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'agents' } });
await api.create({
  apiVersion: 'apps/v1',
  kind: 'DaemonSet',
  metadata: { name: 'agent', namespace: 'agents' },
  spec: { selector: { matchLabels: labels }, template },
});

const seen = new Set();
const repairs = makeInformer(config, '/apis/test.example.com/v1/repairs', () =>
  api.list('test.example.com/v1', 'Repair'),
);
repairs.on('change', (repair) => {
  const act = repair.metadata.deletionTimestamp ? end : begin;
  const key = `${repair.metadata.uid} ${act.name}`;
  if (!seen.has(key)) act(repair).catch((error) => console.log(error.message));
  seen.add(key);
});
repairs.on('error', () => setTimeout(200).then(() => repairs.start()));
await repairs.start();
await makeInformer(config, '/api/v1/nodes', () => api.list('v1', 'Node')).start();
await makeInformer(config, '/api/v1/pods', () => api.list('v1', 'Pod')).start();
