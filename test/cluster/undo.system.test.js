import { expect } from 'chai';
import fc from 'fast-check';
import { setTimeout } from 'node:timers/promises';
import { answer, startProxy } from '../support/api-proxy.js';
import { evictest, isTainted, scriptWith, start, until } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { NIGHTLY } from '../support/experiments.js';

/** How many runs each of three signals stops. `npm run accept:undo` asks for 10. */
const RUNS = Number(process.env.RUNS_PER_SIGNAL ?? (NIGHTLY ? 4 : 2));

describe('undo', () => {
  let cluster, original;
  const on = (node, ...args) => start(['run', ...args, '--kubeconfig', cluster.kubeconfig, '--node', node]);
  const cleanup = () => evictest(['cleanup', '--kubeconfig', cluster.kubeconfig]);
  const nodeNamed = async (name) => (await cluster.snapshot()).nodes.find((node) => node.name === name);

  before(async () => {
    cluster = await startCluster({ nodes: RUNS });
    await cluster.addNode('dedicated', {
      taints: [
        { key: 'key1', value: 'theirs', effect: 'NoSchedule' },
        { key: 'team', effect: 'NoExecute', timeAdded: '2026-01-01T00:00:00Z' },
      ],
    });
    original = await cluster.snapshot();
  });
  after(() => cluster.stop());

  it('keeps taints that were there before, one of the same key too, and two runs take turns on one node', async () => {
    const script = scriptWith(`scenario('mine', {}, async (t) => {
      const [node, pod] = [await t.node(), await t.pod({ scheduled: true, wait: true })];
      await expect(pod).to.be.evictedAfter('0s', await node.taint('key1=value1:NoExecute'));
      await node.untaint('key1');
      await node.cordon();
      expect(node.taints).to.include('key1=theirs:NoSchedule');
    });`);
    const runs = await Promise.all([1, 2].map(() => on('dedicated', script, '--repeat', '2').done));
    for (const { exitCode, all, run } of runs)
      expect([exitCode, run.results.flatMap(({ attempts }) => attempts)], all).to.deep.equal([0, []]);
    expect(await cluster.snapshot()).to.deep.equal(original);
  });

  it('leaves a live run alone, and the next run notices a dead one', async () => {
    const run = on('worker-1', 'finite-toleration', '--time-scale', '50');
    await run.untilEntry('finite-toleration', isTainted);
    expect((await cleanup()).stdout).to.include('is alive');
    expect((await nodeNamed('worker-1')).spec.taints).to.have.length(2);

    run.child.kill('SIGKILL');
    const next = await on('worker-1', 'untolerated').done;
    expect(next.stdout).to.match(/leftovers .*worker-1.*evictest cleanup --kubeconfig/);
    expect([next.exitCode, (await cluster.snapshot()).nodes]).to.deep.equal([0, original.nodes]);
  });

  it(`ends with the nodes as they began, when interrupted or killed at ${3 * RUNS} seeded moments`, async () => {
    const script = scriptWith(`scenario('busy', {}, async (t) => {
      const node = await t.node();
      await t.pod({ finalizers: ['example.com/hold'] });
      await t.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'held', finalizers: ['example.com/hold'] } });
      for (;;) {
        await node.taint('a=b:NoExecute', 'c:NoSchedule');
        await node.cordon();
        await t.wait('50ms');
        await node.untaint('a');
        await node.uncordon();
        await node.untaint('c');
      }
    });`);
    const delays = fc.sample(fc.noBias(fc.integer({ min: 0, max: 2000 })), { seed: 30, numRuns: 3 * RUNS });
    const STATUS = { SIGINT: 130, SIGTERM: 143, SIGKILL: undefined };

    for (const [wave, name] of Object.keys(STATUS).entries()) {
      const outcomes = await Promise.all(
        cluster.workers.map(async (node, index) => {
          await setTimeout(600 * index);
          const run =
            index < Math.floor(0.8 * RUNS)
              ? on(node, script)
              : start(['run', script, '--kubeconfig', cluster.kubeconfig, '--simulated-nodes']);
          // The first line comes just after the run's first write.
          await new Promise((resolve) =>
            run.child.stdout.on('data', (text) => /Checking|Running/.test(text) && resolve()),
          );
          await setTimeout(delays[RUNS * wave + index]);
          run.child.kill(name);
          return run.done;
        }),
      );
      for (const { exitCode, all } of outcomes) expect(exitCode, all).to.equal(STATUS[name]);
      if (name === 'SIGKILL') {
        expect((await cluster.snapshot()).nodes).not.to.deep.equal(original.nodes);
        expect((await cleanup()).exitCode).to.equal(0);
      }
      // The node controller takes its own unschedulable taint off a moment after the uncordon.
      await until(
        async () => !JSON.stringify(await cluster.snapshot()).includes('node.kubernetes.io/unschedulable'),
        10_000,
      );
      expect((await cluster.snapshot()).nodes, name).to.deep.equal(original.nodes);
    }
    expect(await cluster.snapshot()).to.deep.equal(original);
  });

  it('is loud when it fails, and prints the command that finishes it', async () => {
    const proxy = await startProxy(cluster);
    const run = start(['run', 'finite-toleration', '--kubeconfig', proxy.kubeconfig, '--node', 'worker-2']);
    await run.untilEntry('finite-toleration', isTainted);
    proxy.meddle = ({ method, url }, response) =>
      method === 'PATCH' && url.includes('/nodes/') && answer(response, 403, 'access revoked');
    const { exitCode, stderr } = await run.done.finally(proxy.stop);

    expect(stderr)
      .to.include('UNDO FAILED')
      .and.match(/kubectl --kubeconfig \S+ taint node worker-2 key1:NoExecute-/);
    expect(exitCode).to.equal(2);
    await cleanup();
    expect(await nodeNamed('worker-2')).to.deep.equal(original.nodes.find(({ name }) => name === 'worker-2'));
  });
});
