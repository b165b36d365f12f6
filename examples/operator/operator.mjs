// A small storage operator. It makes the Deployments of each Store, and moves store pods off a node whose disks failed.
import { AppsV1Api, CoreV1Api, CustomObjectsApi, KubeConfig, makeInformer } from '@kubernetes/client-node';
import { parseArgs } from 'node:util';
import { failOver } from './failover.mjs';
import { deployStores } from './stores.mjs';
import { serveWebhook } from './webhook.mjs';

const config = new KubeConfig();
if (process.env.KUBECONFIG) config.loadFromFile(process.env.KUBECONFIG);
else if (process.env.KUBERNETES_SERVICE_HOST) config.loadFromCluster();
else throw new Error('Set KUBECONFIG to the cluster that this operator should manage.');
const [core, apps, custom] = [CoreV1Api, AppsV1Api, CustomObjectsApi].map((api) => config.makeApiClient(api));

/** client-node's informer does not connect again by itself after its watch breaks. */
function informer(path, list, labelSelector) {
  const made = makeInformer(config, path, () => list({ labelSelector }), labelSelector);
  made.on('error', (error) => {
    console.log(`The watch on ${path} broke: ${error.message}`);
    setTimeout(() => made.start(), 200);
  });
  return made;
}

const nodes = informer('/api/v1/nodes', () => core.listNode());
const pods = informer('/api/v1/pods', (query) => core.listPodForAllNamespaces(query), 'app=store');
const stores = informer('/apis/storage.example.com/v1/stores', () =>
  custom.listClusterCustomObject({ group: 'storage.example.com', version: 'v1', plural: 'stores' }),
);

const { values: flags } = parseArgs({ options: { 'webhook-address': { type: 'string' }, certs: { type: 'string' } } });
if (flags.certs) serveWebhook(flags['webhook-address'], flags.certs);

failOver(core, nodes, pods);
deployStores(apps, stores);
await Promise.all([nodes.start(), pods.start(), stores.start()]);
