import { expect } from 'chai';
import { startProxy } from '../support/api-proxy.js';
import { start, until } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { lazily } from '../support/experiments.js';
import { binariesWithFault } from '../support/plant.js';

const tolerating = (nodeName, tolerationSeconds) => ({
  nodeName,
  tolerations: [{ key: 'chaos', operator: 'Exists', effect: 'NoExecute', tolerationSeconds }],
});

const PODS = '/api/v1/namespaces/default/pods';
const OLD_TIMER_SECONDS = 8;
/** So far below the 3 s that a short stall cannot excuse them. */
const LAG_BUDGET_MS = 1000;

describe('watch, where the controller is 3 s late with every timer', () => {
  let cluster;
  const proxies = {};
  const taint = (node) =>
    cluster.api.patch(`/api/v1/nodes/${node}`, { spec: { taints: [{ key: 'chaos', effect: 'NoExecute' }] } });
  const watch = (namespace, lagBudgetMs) =>
    start(['watch', '--kubeconfig', proxies[namespace].kubeconfig, '-n', namespace, '--for', '10s'], {
      env: { EVICTEST_LAG_BUDGET: `${lagBudgetMs}ms` },
    });

  before(async () => {
    cluster = await startCluster({ nodes: 4, binaries: await binariesWithFault('timers-long') });
    for (const namespace of ['default', 'other']) proxies[namespace] = await startProxy(cluster);
    await cluster.api.create('/api/v1/namespaces', { metadata: { name: 'other' } });
  });
  after(() => (Object.values(proxies).forEach((proxy) => proxy.stop()), cluster.stop()));

  const watchInnocent = lazily(async () => {
    const { api, addPod } = cluster;
    await addPod('old-timer', tolerating('worker-1', OLD_TIMER_SECONDS));
    await addPod('witness', tolerating('worker-1', 2));
    await addPod('untolerating', { nodeName: 'worker-2' });
    await addPod('by-hand', { nodeName: 'worker-3' });

    // The command may take any time to start, so the old timer begins while its first request is held.
    // When the witness is gone, the old timer has run for 5 s: longer than it is late, and the watch cannot know that.
    const oldTimer = until(() => proxies.default.requests.length > 0)
      .then(() => taint('worker-1'))
      .then(() => until(async () => (await api.list(PODS)).items.every(({ metadata }) => metadata.name !== 'witness')));
    proxies.default.pathFor = ({ url }) => oldTimer.then(() => url);
    const { untilEntry, done } = watch('default', 2000);
    await untilEntry('watch', ({ type }) => type === 'pod');
    await taint('worker-2');
    await untilEntry('watch', ({ pod, gone }) => pod === 'untolerating' && gone);
    await api.delete(`${PODS}/by-hand`);
    return done;
  });

  const watchGuilty = lazily(async () => {
    await cluster.addPod('late', tolerating('worker-4', 1), { namespace: 'other' });
    const { untilEntry, done } = watch('other', LAG_BUDGET_MS);
    await untilEntry('watch', ({ type }) => type === 'pod');
    await taint('worker-4');
    return done;
  });

  it('blames the controller neither for a timer that began before it nor for a deletion by hand', async () => {
    const innocent = await watchInnocent();
    const { verdict, evictions, deletions } = innocent.results.watch;
    expect([verdict, innocent.exitCode], innocent.all).to.deep.equal(['pass', 0]);
    expect(evictions.map(({ pod }) => pod)).to.have.members(['old-timer', 'untolerating']);
    // A timer that was counted from the start of the watch would make this eviction early.
    expect(evictions.find(({ pod }) => pod === 'old-timer').atMs).to.be.below(OLD_TIMER_SECONDS * 1000);
    expect(deletions.find(({ pod }) => pod === 'by-hand')).to.include({ by: 'user' });
  });

  it('has its lag budget in the replay command', async () => {
    const guilty = await watchGuilty();
    expect(guilty.results.watch.replay).to.equal(
      `evictest watch --kubeconfig ${proxies.other.kubeconfig} --lag-budget ${LAG_BUDGET_MS}ms --namespace other --for 10s`,
    );
  });

  it('fails an eviction that it saw come late', async () => {
    const guilty = await watchGuilty();
    expect(
      guilty.results.watch.violations.map(({ kind, pod }) => [kind, pod]),
      guilty.all,
    ).to.deep.equal([['late', 'late']]);
    expect(guilty.exitCode).to.equal(1);
  });

  it('only reads', async () => {
    await Promise.all([watchInnocent(), watchGuilty()]);
    const requests = Object.values(proxies).flatMap((proxy) => proxy.requests);
    expect(
      requests.filter(({ method, url }) => method !== 'GET' && !url.includes('selfsubjectaccessreviews')),
    ).to.deep.equal([]);
  });
});
