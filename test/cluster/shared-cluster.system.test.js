import { tethered } from '#lib/cluster/tether.js';
import { retryOnConflict } from '#lib/kube/client/api.js';
import { expect } from 'chai';
import { dirname } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { answer, startProxy } from '../support/api-proxy.js';
import { isTainted, processesWith, scriptWith, start } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';

const ID = 'finite-toleration';
const EXPIRED = `${JSON.stringify({ type: 'ERROR', object: { kind: 'Status', code: 410 } })}\n`;
const isWatch = ({ url }) => url.includes('watch=true');

describe('a cluster that is slow and shared', function () {
  this.timeout(300_000);
  let cluster;
  const proxies = [];

  /** Each disturbance gets a run, a node and a network of its own, so that they all go side by side. */
  const DISTURBANCES = {
    async cut({ run, proxy }) {
      await run.untilEntry(ID, isTainted);
      await setTimeout(4500);
      proxy.meddle = (request, response) => isWatch(request) && answer(response, 503, 'away');
      proxy.cutWatches();
      await setTimeout(800);
      proxy.meddle = () => undefined;
    },
    async expired({ run, proxy }) {
      await run.untilEntry(ID, isTainted);
      proxy.meddle = (request, response) => isWatch(request) && answer(response, 503, 'away');
      proxy.cutWatches();
      await setTimeout(6500);
      const due = new Set(['/api/v1/pods', '/api/v1/nodes']);
      proxy.meddle = (request, response) =>
        isWatch(request) && due.delete(request.url.split('?')[0]) && response.end(EXPIRED) && 'answered';
    },
    async silent({ run, proxy }) {
      await run.untilEntry(ID, isTainted);
      proxy.silenceWatches();
    },
    async busy({ proxy }) {
      let count = 0;
      proxy.meddle = (request, response) => (count += 1) % 3 === 0 && answer(response, 429, 'slow down');
    },
    async lossy({ proxy }) {
      let count = 0;
      proxy.meddle = ({ method }) => method !== 'GET' && (count += 1) % 2 === 0 && 'lose-reply';
    },
    async untainted({ run, node }) {
      await run.untilEntry(ID, isTainted);
      await retryOnConflict(async () => {
        const { metadata, spec } = await cluster.api.get(`/api/v1/nodes/${node}`);
        const taints = spec.taints.filter(({ effect }) => effect !== 'NoExecute');
        await cluster.api.patch(`/api/v1/nodes/${node}`, {
          metadata: { resourceVersion: metadata.resourceVersion },
          spec: { taints },
        });
      });
    },
    async failing({ run, node }) {
      await run.untilEntry(ID, isTainted);
      await cluster.kubelets.get(node).setHealth('not-ready');
      await setTimeout(1000);
      await cluster.kubelets.get(node).setHealth('healthy');
    },
    async newcomer({ run, node }) {
      await run.untilEntry(ID, ({ type }) => type === 'pod');
      await cluster.addPod('newcomer', { nodeName: node });
    },
  };
  const outcomes = {};
  const resultOf = (name) => outcomes[name].results[ID];
  let original;

  before(async () => {
    cluster = await startCluster({ nodes: 8 });
    original = await cluster.snapshot();
    const hesitant = scriptWith(
      `scenario('${ID}', {}, async (t) => { await t.pod(); await t.wait('2s'); await (await t.node()).taint('a:NoExecute'); });`,
    );
    await Promise.all(
      Object.entries(DISTURBANCES).map(async ([name, disturb], index) => {
        await setTimeout(1500 * index);
        const [proxy, node] = [await startProxy(cluster), cluster.workers[index]];
        proxies.push(proxy);
        const run = start([
          'run',
          name === 'newcomer' ? hesitant : ID,
          '--kubeconfig',
          proxy.kubeconfig,
          '--node',
          node,
        ]);
        await disturb({ run, proxy, node });
        outcomes[name] = { ...(await run.done), history: run.history(ID) };
      }),
    );
  });
  after(() => (proxies.forEach((proxy) => proxy.stop()), cluster.stop()));

  it('resumes a watch that is cut across the deadline, and sees the eviction', () => {
    expect(resultOf('cut'), outcomes.cut.all).to.deep.include({ verdict: 'pass', attempts: [] });
    expect(resultOf('cut').evictions).to.have.length(1);
    expect(outcomes.cut.history.some(({ source }) => source === 'watch')).to.equal(true);
  });

  for (const [name, what, reason] of [
    ['expired', 'a gap in a watch that cannot be closed', /gap/],
    ['silent', 'a watch that goes dead without closing', /stall/],
    ['untainted', 'a taint that someone else removes', /someone else removed the taint key1=value1:NoExecute/],
    ['failing', 'a node that fails in mid-scenario', /node worker-\d failed/],
  ]) {
    it(`calls ${what} inconclusive, and runs again`, () => {
      expect(resultOf(name).attempts[0]?.reason, outcomes[name].all).to.match(reason);
      expect(resultOf(name).verdict).to.equal('pass');
    });
  }

  it('survives 429s, and writes whose replies are lost', () => {
    for (const name of ['busy', 'lossy'])
      expect(resultOf(name), outcomes[name].all).to.deep.include({ verdict: 'pass', attempts: [] });
  });

  it('does not taint a node that a newcomer has reached', async () => {
    expect(resultOf('newcomer').reason).to.include('would have evicted default/newcomer');
    expect(outcomes.newcomer.exitCode).to.equal(3);
    expect((await cluster.api.get('/api/v1/namespaces/default/pods/newcomer')).metadata).not.to.have.property(
      'deletionTimestamp',
    );
  });

  it('is left as it was found', async () => {
    expect(await cluster.snapshot()).to.deep.equal(original);
  });

  it('survives a restart of the API server', async () => {
    const run = start(['run', ID, '--kubeconfig', cluster.kubeconfig, '--simulated-nodes']);
    await run.untilEntry(ID, isTainted);
    // The path of etcd's socket counts from the cluster's folder.
    const cwd = dirname(cluster.kubeconfig);
    const { pid, command } = (await processesWith(cwd)).find((row) =>
      /^\S+\/kube-apiserver /.test(row.command),
    );
    process.kill(pid, 'SIGKILL');
    await setTimeout(1000);
    const [program, ...args] = command.split(' ');
    const restarted = tethered(program, args, { cwd, reject: false, stdout: 'ignore', stderr: 'ignore' });
    try {
      const { results, exitCode, all } = await run.done;
      expect(results[ID].attempts[0]?.reason, all).to.include('unreachable');
      expect([exitCode, await cluster.snapshot()], all).to.deep.equal([0, original]);
    } finally {
      restarted.kill('SIGKILL');
    }
  });
});
