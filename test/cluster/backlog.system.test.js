import { expect } from 'chai';
import { setTimeout } from 'node:timers/promises';
import { isTainted, start } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { binariesWithFault } from '../support/plant.js';

const ID = 'finite-toleration';
const NAMES = Array.from({ length: 100 }, (_, index) => `theirs-${index}`);
const isBacklog = ({ source }) => source === 'backlog';

/** Runs a scenario on one node, and calls `neighbour` once that is tainted. The other node has 100 pods. */
async function runBeside(cluster, neighbour) {
  await Promise.all(NAMES.map((name) => cluster.addPod(name, { nodeName: 'worker-2' })));
  const run = start(['run', ID, '--kubeconfig', cluster.kubeconfig, '--node', 'worker-1']);
  await run.untilEntry(ID, isTainted);
  await neighbour();
  return { ...(await run.done), history: run.history };
}

describe('a neighbour who taints a node with 100 pods', () => {
  let cluster;
  before(async () => (cluster = await startCluster({ nodes: 2, throttled: true })));
  after(() => cluster.stop());

  it('makes one attempt inconclusive, and the next waits until the backlog is over', async () => {
    const taints = [{ key: 'drain', effect: 'NoExecute' }];
    const { results, exitCode, all, history } = await runBeside(cluster, () =>
      cluster.api.patch('/api/v1/nodes/worker-2', { spec: { taints } }),
    );
    const { verdict, attempts } = results[ID];
    expect([verdict, attempts.length, exitCode], all).to.deep.equal(['pass', 1, 0]);
    expect(attempts[0].reason).to.match(/^a backlog of other people's pods.*after its deadline/);
    expect(history(ID).filter(isBacklog)).to.deep.equal([]);
  });
});

describe('a neighbour who deletes 100 pods by hand, where the controller deletes none', () => {
  let cluster;
  before(async () => (cluster = await startCluster({ nodes: 2, binaries: await binariesWithFault('never-deletes') })));
  after(() => cluster.stop());

  it('does not excuse the controller', async () => {
    const { results, exitCode, all, history } = await runBeside(cluster, async () => {
      for (const name of NAMES)
        await cluster.api.delete(`/api/v1/namespaces/default/pods/${name}`).then(() => setTimeout(80));
    });
    const { verdict, attempts, violations } = results[ID];
    expect([verdict, attempts, violations[0]?.kind, exitCode], all).to.deep.equal(['fail', [], 'never', 1]);
    expect(history(ID).filter(isBacklog)).to.deep.equal([]);
  });
});
