import { Relay } from '#lib/cluster/relay/relay.js';
import { Api } from '#lib/kube/client/api.js';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { kubeconfigFrom } from '../support/api-proxy.js';
import { evictest, folderWith, scriptWith } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { percentile } from './measure.js';

const EVICTIONS = 200;
const POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  rules: [{ level: 'Metadata', verbs: ['patch', 'delete'], resources: [{ group: '', resources: ['pods', 'nodes'] }] }],
};

/** `Date` would drop the microseconds. */
const msOf = (stamp) => Date.parse(`${stamp.slice(0, 19)}Z`) + 1000 * Number(stamp.slice(19, -1));

/** The server's own lag: from its answer to the taint, plus the toleration, to its answer to the controller's DELETE. */
export async function benchLagError() {
  const folder = folderWith({ 'policy.json': JSON.stringify(POLICY) });
  const apiServerFlags = [`--audit-policy-file=${folder}/policy.json`, `--audit-log-path=${folder}/audit.log`];
  const script =
    scriptWith(`scenario('lag', { needs: { nodes: ${EVICTIONS}, apiServerFlags: ${JSON.stringify(apiServerFlags)} } }, async (t) => {
    const nodes = await t.nodes();
    const pods = await t.pods(nodes.length, (index) => ({ on: nodes[index], tolerates: ['a:NoExecute for 1s'] }));
    await t.wait('3s');
    for (const node of nodes) {
      await node.taint('a:NoExecute');
      await t.wait('145ms');
    }
  });`);
  const { results } = await evictest(['run', script]);
  const audit = readFileSync(join(folder, 'audit.log'), 'utf8')
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
  const answered = (verb, name, agent) =>
    msOf(
      audit.find(
        (event) =>
          event.verb === verb &&
          event.objectRef.name === name &&
          event.userAgent.endsWith(agent) &&
          event.responseStatus.code === 200,
      ).stageTimestamp,
    );
  const errors = results.lag.evictions.map(({ pod, node, lagMs }) =>
    Math.abs(lagMs - (answered('delete', pod, 'node-controller') - answered('patch', node, 'evictest') - 1000)),
  );
  const [median, worst] = [percentile(errors, 0.5), percentile(errors, 0.99)];
  const measured = `${worst.toFixed(1)} ms (median ${median.toFixed(1)} ms)`;
  return [
    {
      what: `error in \`lagMs\` against the audit log, 99th percentile of ${errors.length}`,
      target: '10 ms',
      measured,
      met: worst <= 10 && errors.length === EVICTIONS,
    },
  ];
}

export async function benchRelay() {
  const cluster = await startCluster({ nodes: 1 });
  const read = (name) => readFileSync(join(dirname(cluster.kubeconfig), name), 'utf8');
  const serving = { cert: read('apiserver.crt'), key: read('apiserver.key') };
  const relay = await Relay.start({
    host: '127.0.0.1',
    serving,
    upstream: { host: '127.0.0.1', port: Number(new URL(cluster.api.server).port), ca: serving.cert },
  });
  const relayed = await Api.connect({ kubeconfig: kubeconfigFrom(cluster, (entry) => (entry.server = relay.url)) });
  const times = new Map([cluster.api, relayed].map((api) => [api, []]));
  for (let round = 0; round < 1000; round += 1) {
    for (const [api, list] of times) {
      const began = performance.now();
      await api.get('/api/v1/nodes/worker-1');
      list.push(performance.now() - began);
    }
  }
  relayed.close();
  relay.close();
  await cluster.stop();
  const added = percentile(times.get(relayed), 0.5) - percentile(times.get(cluster.api), 0.5);
  return [
    {
      what: 'what the relay adds to a call, median of 1,000',
      target: '2 ms',
      measured: `${added.toFixed(2)} ms`,
      met: added <= 2,
    },
  ];
}
