import { expect } from 'chai';
import { evictest } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { binariesWithFault } from '../support/plant.js';

/** For each fault, a scenario of the core suite that must catch it, and as what. `npm run bench` plants the rest. */
const CAUGHT = [
  ['timers-short', 'finite-toleration', 'early'],
  ['timers-long', 'finite-toleration', 'late'],
  ['untaint-unseen', 'untaint-cancels', 'spurious'],
  ['retaint-unseen', 'retaint', 'never'],
  ['never-deletes', 'untolerated', 'never'],
  ['second-taint-unseen', 'shortest-toleration', 'late'],
];

describe('the core suite, on a cluster with a fault planted in its controller', function () {
  this.timeout(300_000);
  const clusters = [];
  let outcomes;
  before(async () => {
    for (const [fault] of CAUGHT) clusters.push(await startCluster({ binaries: await binariesWithFault(fault) }));
    outcomes = await Promise.all(
      clusters.map(({ kubeconfig }) => evictest(['run', '--kubeconfig', kubeconfig, '--simulated-nodes'])),
    );
  });
  after(() => Promise.all(clusters.map((cluster) => cluster.stop())));

  CAUGHT.forEach(([fault, id, kind], index) => {
    it(`catches ${fault} as ${kind}, and no known issue swallows it`, () => {
      const { exitCode, results, run, all } = outcomes[index];
      expect([exitCode, results[id].verdict], all).to.deep.equal([1, 'fail']);
      expect(results[id].violations.map((violation) => violation.kind)).to.deep.equal([kind]);
      expect(run.results.filter(({ verdict }) => verdict === 'known').map((result) => result.id)).to.deep.equal([]);
    });
  });
});
