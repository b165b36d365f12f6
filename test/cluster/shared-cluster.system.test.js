import { tethered } from '#lib/cluster/tether.js';
import { retryOnConflict } from '#lib/kube/client/api.js';
import { expect } from 'chai';
import { dirname } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import pLimit from 'p-limit';
import { answer, startProxy } from '../support/api-proxy.js';
import { isTainted, processesWith, scriptWith, start, until } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { sideBySide } from '../support/experiments.js';

const ID = 'finite-toleration';
const EXPIRED = `${JSON.stringify({ type: 'ERROR', object: { kind: 'Status', code: 410 } })}\n`;
const isWatch = ({ url }) => url.includes('watch=true');
const podIn = (run) => run.history(ID).find(({ type }) => type === 'pod');

describe('a cluster that is slow and shared', () => {
  let cluster;
  const proxies = [];

  /** Each disturbance gets a run, a node and a network of its own, so that they all go side by side. */
  const DISTURBANCES = {
    /** The pod's eviction is the first change that the cut loses. Each watch is then refused three times, which is a stall. */
    async cut({ run, proxy }) {
      const refused = [];
      let wasCut = false;
      const cut = () => {
        wasCut = true;
        proxy.meddle = (request, response) => {
          const [path] = request.url.split('?');
          const isDue = isWatch(request) && refused.filter((one) => one === path).length < 3;
          return isDue && refused.push(path) && answer(response, 503, 'away');
        };
        proxy.cutWatches();
      };
      proxy.carry = (reply, response, url) => {
        if (wasCut || !url.startsWith('/api/v1/pods?') || !isWatch({ url })) return reply.pipe(response);
        createInterface({ input: reply })
          .on('line', (line) => {
            if (wasCut) return;
            const { metadata } = JSON.parse(line).object;
            if (metadata.deletionTimestamp && metadata.uid === podIn(run)?.uid) cut();
            else response.write(`${line}\n`);
          })
          .on('error', () => undefined);
      };
    },
    async expired({ run, proxy }) {
      await run.untilEntry(ID, isTainted);
      proxy.meddle = (request, response) => isWatch(request) && answer(response, 503, 'away');
      proxy.cutWatches();
      const { uid } = podIn(run);
      await until(
        async () => !(await cluster.api.list('/api/v1/pods')).items.some(({ metadata }) => metadata.uid === uid),
      );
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
      const hasFailed = ({ type, ready }) => type === 'node' && ready !== 'True';
      await until(() => [ID, `${ID}.attempt1`].flatMap(run.history).some(hasFailed));
      await cluster.kubelets.get(node).setHealth('healthy');
    },
    async newcomer({ run, node }) {
      await run.untilEntry(ID, ({ type }) => type === 'pod');
      await cluster.addPod('newcomer', { nodeName: node });
    },
  };
  /** It taints its node only when the newcomer is there. */
  const hesitant = scriptWith(`scenario('${ID}', {}, async (t) => {
    await t.pod();
    while ((await t.api.listNamespacedPod({ namespace: 'default' })).items.length === 0) await t.wait('100ms');
    await t.waitBudget();
    await (await t.node()).taint('a:NoExecute');
  });`);

  /** Each run starts when the one before it has begun its scenario. */
  const oneAtATime = pLimit(1);
  async function runWith(name, node) {
    const proxy = await startProxy(cluster);
    proxies.push(proxy);
    const { run, disturbed } = await oneAtATime(async () => {
      const run = start(['run', name === 'newcomer' ? hesitant : ID, '--kubeconfig', proxy.kubeconfig, '--node', node]);
      const disturbed = DISTURBANCES[name]({ run, proxy, node });
      await Promise.race([run.untilEntry(ID, Boolean), disturbed.then(() => run.done)]);
      return { run, disturbed };
    });
    await disturbed;
    const outcome = await run.done;
    return { ...outcome, result: outcome.results[ID], history: run.history(ID) };
  }
  const runs = sideBySide(
    Object.fromEntries(
      Object.keys(DISTURBANCES).map((name, index) => [name, () => runWith(name, cluster.workers[index])]),
    ),
  );

  let original;
  before(async () => {
    cluster = await startCluster({ nodes: 8 });
    original = await cluster.snapshot();
  });
  after(() => (proxies.forEach((proxy) => proxy.stop()), cluster.stop()));

  it('resumes a watch that is cut across the deadline, and sees the eviction', async () => {
    const { result, history, all } = await runs.cut();
    expect(result, all).to.deep.include({ verdict: 'pass', attempts: [] });
    expect(result.evictions).to.have.length(1);
    expect(history.some(({ source }) => source === 'watch')).to.equal(true);
  });

  for (const [name, what, reason] of [
    ['expired', 'a gap in a watch that cannot be closed', /gap/],
    ['silent', 'a watch that goes dead without closing', /stall/],
    ['untainted', 'a taint that someone else removes', /someone else removed the taint key1=value1:NoExecute/],
    ['failing', 'a node that fails in mid-scenario', /node worker-\d failed/],
  ]) {
    it(`calls ${what} inconclusive, and runs again`, async () => {
      const { result, all } = await runs[name]();
      expect(result.attempts[0]?.reason, all).to.match(reason);
      expect(result.verdict).to.equal('pass');
    });
  }

  it('survives 429s, and writes whose replies are lost', async () => {
    for (const { result, all } of [await runs.busy(), await runs.lossy()])
      expect(result, all).to.deep.include({ verdict: 'pass', attempts: [] });
  });

  it('does not taint a node that a newcomer has reached', async () => {
    const { result, exitCode } = await runs.newcomer();
    expect(result.reason).to.include('would have evicted default/newcomer');
    expect(exitCode).to.equal(3);
    expect((await cluster.api.get('/api/v1/namespaces/default/pods/newcomer')).metadata).not.to.have.property(
      'deletionTimestamp',
    );
  });

  it('is left as it was found', async () => {
    await Promise.allSettled(Object.values(runs).map((run) => run()));
    expect(await cluster.snapshot()).to.deep.equal(original);
  });

  it('survives a restart of the API server', async () => {
    const run = start(['run', ID, '--kubeconfig', cluster.kubeconfig, '--simulated-nodes']);
    await run.untilEntry(ID, isTainted);
    // The path of etcd's socket counts from the cluster's folder.
    const cwd = dirname(cluster.kubeconfig);
    const { pid, command } = (await processesWith(cwd)).find((row) => /^\S+\/kube-apiserver /.test(row.command));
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
