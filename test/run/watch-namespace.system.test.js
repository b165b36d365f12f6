import { expect } from 'chai';
import { accountWith, createShippedRoles } from '../support/accounts.js';
import { start } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { binariesWithFault } from '../support/plant.js';

const RBAC = '/apis/rbac.authorization.k8s.io/v1';

/** Starts `watch -n default` as a user who may read all pods, and as one who may read only those. Then taints the node. */
async function watchTaint(cluster) {
  const { api } = cluster;
  await createShippedRoles(cluster);
  const rules = [{ apiGroups: [''], resources: ['nodes'], verbs: ['list', 'watch'] }];
  await api.create(`${RBAC}/clusterroles`, { metadata: { name: 'nodes' }, rules });
  await api.create(`${RBAC}/namespaces/default/rolebindings`, {
    metadata: { name: 'tenant' },
    subjects: [{ kind: 'ServiceAccount', namespace: 'default', name: 'tenant' }],
    roleRef: { kind: 'ClusterRole', name: 'evictest-watch' },
  });
  const users = [await accountWith(cluster, 'reader', 'evictest-watch'), await accountWith(cluster, 'tenant', 'nodes')];
  // It falls due once a backlog has formed, so it cannot be the first in the queue.
  const taint = { key: 'drain', effect: 'NoExecute' };
  await cluster.addPod('ours', { nodeName: 'worker-1', tolerations: [{ ...taint, tolerationSeconds: 1 }] });

  const watches = users.map((user) => start(['watch', '--kubeconfig', user, '-n', 'default', '--for', '8s']));
  await Promise.all(watches.map((watch) => watch.untilEntry('watch', ({ type }) => type === 'pod')));
  await api.patch('/api/v1/nodes/worker-1', { spec: { taints: [taint] } });
  return Promise.all(watches.map(async ({ done, history }) => ({ ...(await done), history: history('watch') })));
}

describe("watch -n, where a healthy controller has 80 of another namespace's pods to evict too", () => {
  let cluster, reader, tenant;
  before(async () => {
    cluster = await startCluster({ nodes: 1, throttled: true });
    await cluster.api.create('/api/v1/namespaces', { metadata: { name: 'theirs' } });
    const names = Array.from({ length: 80 }, (_, index) => `theirs-${index}`);
    await Promise.all(names.map((name) => cluster.addPod(name, { nodeName: 'worker-1' }, { namespace: 'theirs' })));
    [reader, tenant] = await watchTaint(cluster);
  });
  after(() => cluster.stop());

  it('allows for their backlog where it may read them, and keeps only their number', () => {
    const { verdict, evictions } = reader.results.watch;
    expect([verdict, reader.exitCode], reader.all).to.deep.equal(['pass', 0]);
    expect(evictions[0].lagMs).to.be.above(2000);
    expect(JSON.stringify([reader.history, reader.run])).not.to.include('theirs');
  });

  it('blames nobody where it may not', () => {
    const { verdict, reason } = tenant.results.watch;
    expect([verdict, tenant.exitCode], tenant.all).to.deep.equal(['inconclusive', 3]);
    expect(reason).to.match(/^a backlog of other namespaces' pods.*list and watch the pods of all namespaces/);
  });
});

describe('watch -n, where the controller deletes no pod', () => {
  let cluster;
  before(async () => (cluster = await startCluster({ nodes: 1, binaries: await binariesWithFault('never-deletes') })));
  after(() => cluster.stop());

  it('fails, whether or not it may read other namespaces', async () => {
    for (const { results, exitCode, all } of await watchTaint(cluster))
      expect([results.watch.violations.map(({ kind }) => kind), exitCode], all).to.deep.equal([['never'], 1]);
  });
});
