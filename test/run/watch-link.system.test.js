import { Api } from '#lib/kube/client/api.js';
import { expect } from 'chai';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { startLink } from '../support/api-proxy.js';
import { evictest, folderWith, scriptWith, start } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { sideBySide } from '../support/experiments.js';

const UNSCHEDULED = { schedulerName: 'none' };

describe('a link that forgets idle connections without closing them', () => {
  let cluster;
  const links = [];
  const newLink = async (options) => links[links.push(await startLink(cluster, options)) - 1];

  /** Watches a namespace of its own, and makes a change there once the link has forgotten the watches. */
  async function watchBlind(namespace, length, change) {
    const link = await newLink();
    await cluster.api.create('/api/v1/namespaces', { metadata: { name: namespace } });
    await cluster.addPod('first', UNSCHEDULED, { namespace });
    const watch = start(['watch', '--kubeconfig', link.kubeconfig, '-n', namespace, '--for', length]);
    await watch.untilEntry('watch', ({ type }) => type === 'pod');
    await setTimeout(2500);
    link.forget();
    await change(`/api/v1/namespaces/${namespace}/pods`);
    return watch;
  }

  /** A watch lists afresh 10 s after its start, however long that took. So it runs until its next history has begun. */
  async function watchPastGap() {
    const watch = await watchBlind('midway', '2m', (pods) => cluster.api.delete(`${pods}/first`));
    await watch.untilEntry('watch-2', ({ type }) => type === 'note').finally(() => watch.child.kill('SIGINT'));
    return watch.done;
  }

  async function watchChurn() {
    const pod = await cluster.addPod('busy', UNSCHEDULED);
    const watch = start(['watch', '--kubeconfig', cluster.kubeconfig, '-n', 'default', '--for', '11s']);
    for (let turn = 0; watch.child.exitCode === null; turn += 1) {
      await cluster.api.patch(`/api/v1/namespaces/default/pods/${pod.metadata.name}`, {
        metadata: { labels: { turn: `${turn}` } },
      });
      await setTimeout(10);
    }
    return watch.done;
  }

  /** The round trip is measured at a slow moment. A connection may rest for 3 s and 30 round trips, as last corrected. */
  async function readAfterPause() {
    const link = await newLink({ oneWayMs: 200 });
    const api = await Api.connect({ kubeconfig: link.kubeconfig });
    await api.measureLink();
    const measuredMs = api.link.roundTripMs;
    link.comeNear();
    for (let call = 0; call < 5; call += 1) await api.get('/version');
    const { roundTripMs } = api.link;
    await api.get('/version');
    await setTimeout(4000 + 30 * roundTripMs);
    link.forget();
    const answer = await api.get('/version', { patienceMs: 0 }).catch((error) => error);
    api.close();
    return { answer, measuredMs, roundTripMs };
  }

  async function runBlind() {
    const untainted = join(folderWith(), 'untainted');
    const script = scriptWith(`import { existsSync } from 'node:fs';
    scenario('mine', {}, async (t) => {
      const [node, pod] = [await t.node(), await t.pod({ tolerates: ['mine:NoExecute'] })];
      await node.taint('mine:NoExecute');
      while (!existsSync(${JSON.stringify(untainted)})) await t.wait('100ms');
      await expect(pod).to.keepRunning('1s');
    });`);
    const link = await newLink();
    const run = start(['run', script, '--kubeconfig', link.kubeconfig, '--node', 'worker-1']);
    await Promise.race([
      run.untilEntry('mine', ({ type, taints }) => type === 'node' && taints.some(({ key }) => key === 'mine')),
      run.done,
    ]);
    // The link forgets only what has been idle for 1 s.
    await setTimeout(1500);
    link.forget();
    const { spec } = await cluster.api.get('/api/v1/nodes/worker-1');
    await cluster.api.patch('/api/v1/nodes/worker-1', {
      spec: { taints: spec.taints.filter(({ key }) => key !== 'mine') },
    });
    writeFileSync(untainted, '');
    return run.done;
  }

  const runs = sideBySide({
    midway: watchPastGap,
    // It ends just before its first fresh list is due.
    cameAndWent: () =>
      watchBlind('brief', '9s', (pods) =>
        cluster.addPod('brief', UNSCHEDULED, { namespace: 'brief' }).then(() => cluster.api.delete(`${pods}/brief`)),
      ).then(({ done }) => done),
    churn: watchChurn,
    read: readAfterPause,
  });

  before(async () => (cluster = await startCluster({ nodes: 1 })));
  after(() => (links.forEach((link) => link.stop()), cluster.stop()));

  it('ends a history of a watch at the next fresh list, and begins another', async () => {
    const { run, out, all } = await runs.midway();
    expect(
      run.results.map(({ verdict }) => verdict),
      all,
    ).to.deep.equal(['inconclusive', 'pass']);
    expect(run.results[0].reason).to.include('the pod watch had a gap');
    const judged = await evictest(['judge', ...run.results.map(({ history }) => join(out, history))]);
    expect(judged.exitCode, judged.all).to.equal(3);
  });

  it('is noticed at the end of a watch, also by a pod that came and went', async () => {
    const { results, exitCode, all } = await runs.cameAndWent();
    expect([results.watch.verdict, exitCode], all).to.deep.equal(['inconclusive', 3]);
    expect(results.watch.reason).to.include('the pod watch had a gap');
  });

  it('is not suspected because changes are in flight', async () => {
    const { run, all } = await runs.churn();
    expect(
      run.results.map(({ verdict }) => verdict),
      all,
    ).to.deep.equal(['pass']);
  });

  it('is not sent a request on a connection that has long been idle', async () => {
    const { answer, measuredMs, roundTripMs } = await runs.read();
    expect(roundTripMs).to.be.below(measuredMs - 100);
    expect(answer).to.have.property('gitVersion');
  });

  it("cannot hide from a scenario that someone removed its node's taint", async () => {
    // The scenario changes a node. Beside the watches above, that would be a second gap for them to find.
    await Promise.allSettled(Object.values(runs).map((run) => run()));
    const { results, all } = await runBlind();
    expect(results.mine?.attempts[0]?.reason, all).to.include('someone else removed the taint');
  });
});
