import { expect } from 'chai';
import { setTimeout } from 'node:timers/promises';
import { startProxy } from '../support/api-proxy.js';
import { start, until } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { binariesWithFault } from '../support/plant.js';

const tolerating = (nodeName, tolerationSeconds) => ({
  nodeName,
  tolerations: [{ key: 'chaos', operator: 'Exists', effect: 'NoExecute', tolerationSeconds }],
});

const [LATE_BY_MS, LAG_BUDGET_MS, OLD_TIMER_SECONDS] = [3000, 2000, 8];

describe('watch, where the controller is 3 s late with every timer', () => {
  let cluster, proxies, innocent, guilty;

  before(async () => {
    cluster = await startCluster({ nodes: 3, binaries: await binariesWithFault('timers-long') });
    proxies = [await startProxy(cluster), await startProxy(cluster)];
    const { api } = cluster;
    const taint = (node) =>
      api.patch(`/api/v1/nodes/${node}`, { spec: { taints: [{ key: 'chaos', effect: 'NoExecute' }] } });
    await api.create('/api/v1/namespaces', { metadata: { name: 'other' } });
    await cluster.addPod('old-timer', tolerating('worker-1', OLD_TIMER_SECONDS));
    await cluster.addPod('untolerating', { nodeName: 'worker-2' });
    await cluster.addPod('by-hand', { nodeName: 'worker-3' });
    await cluster.addPod('late', tolerating('worker-2', 1), { namespace: 'other' });

    // The commands may take any time to start, so the old timer begins while their first requests are held.
    const oldTimer = until(() => proxies.every(({ requests }) => requests.length > 0))
      .then(() => taint('worker-1'))
      // The old timer is late too. It is this much older than the watch, so the watch cannot know that.
      // The lag budget leaves room for the controller's own delay.
      .then(() => setTimeout(LATE_BY_MS + LAG_BUDGET_MS));
    for (const proxy of proxies) proxy.pathFor = ({ url }) => oldTimer.then(() => url);
    const watches = ['default', 'other'].map((namespace, index) =>
      start(['watch', '--kubeconfig', proxies[index].kubeconfig, '-n', namespace, '--for', '10s'], {
        env: { EVICTEST_LAG_BUDGET: `${LAG_BUDGET_MS}ms` },
      }),
    );
    await Promise.all(watches.map((watch) => watch.untilEntry('watch', ({ type }) => type === 'pod')));
    await setTimeout(2500);
    await taint('worker-2');
    await api.delete('/api/v1/namespaces/default/pods/by-hand');
    [innocent, guilty] = await Promise.all(watches.map(({ done }) => done));
  });
  after(() => (proxies.forEach((proxy) => proxy.stop()), cluster.stop()));

  it('blames the controller neither for a timer that began before it nor for a deletion by hand', () => {
    const { verdict, evictions, deletions } = innocent.results.watch;
    expect([verdict, innocent.exitCode], innocent.all).to.deep.equal(['pass', 0]);
    expect(evictions.map(({ pod }) => pod)).to.have.members(['old-timer', 'untolerating']);
    // A timer that was counted from the start of the watch would make this eviction early.
    expect(evictions.find(({ pod }) => pod === 'old-timer').atMs).to.be.below(OLD_TIMER_SECONDS * 1000);
    expect(deletions.find(({ pod }) => pod === 'by-hand')).to.include({ by: 'user' });
  });

  it('has its lag budget in the replay command', () => {
    expect(guilty.results.watch.replay).to.equal(
      `evictest watch --kubeconfig ${proxies[1].kubeconfig} --lag-budget ${LAG_BUDGET_MS}ms --namespace other --for 10s`,
    );
  });

  it('fails an eviction that it saw come late', () => {
    expect(
      guilty.results.watch.violations.map(({ kind, pod }) => [kind, pod]),
      guilty.all,
    ).to.deep.equal([['late', 'late']]);
    expect(guilty.exitCode).to.equal(1);
  });

  it('only reads', () => {
    const requests = proxies.flatMap((proxy) => proxy.requests);
    expect(
      requests.filter(({ method, url }) => method !== 'GET' && !url.includes('selfsubjectaccessreviews')),
    ).to.deep.equal([]);
  });
});
