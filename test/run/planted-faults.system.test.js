import { expect } from 'chai';
import { evictest } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { binariesWithFault } from '../support/plant.js';

/** Each fault, the violation that it must cause, and the scenarios that meet it. The bench plants all under the whole suite. */
const CAUGHT = [
  ['timers-short', 'early', ['finite-toleration', 'shortest-toleration', 'retaint']],
  ['timers-long', 'late', ['finite-toleration', 'shortest-toleration', 'retaint']],
  ['untaint-unseen', 'spurious', ['untaint-cancels', 'flapping-taint', 'retaint']],
  ['retaint-unseen', 'never', ['retaint', 'retaint-after-deadline', 'flapping-taint']],
  ['never-deletes', 'never', ['untolerated', 'finite-toleration', 'zero-seconds']],
  ['second-taint-unseen', 'late', ['shortest-toleration', 'only-untolerating-evicted']],
];

describe('scenarios of the core suite, on a cluster with a fault planted in its controller', function () {
  this.timeout(300_000);
  const clusters = [];
  let outcomes;
  before(async () => {
    // A starting control plane takes all the CPU it can, so all are up before any scenario begins.
    for (const [fault] of CAUGHT) clusters.push(await startCluster({ binaries: await binariesWithFault(fault) }));
    outcomes = await Promise.all(
      CAUGHT.map(([, , ids], index) =>
        evictest(['run', ...ids, '--kubeconfig', clusters[index].kubeconfig, '--simulated-nodes']),
      ),
    );
  });
  after(() => Promise.all(clusters.map((cluster) => cluster.stop())));

  CAUGHT.forEach(([fault, kind], index) => {
    it(`catches ${fault} as ${kind}, and no known issue swallows it`, () => {
      const { exitCode, run, all } = outcomes[index];
      const failed = run.results.filter(({ verdict }) => verdict === 'fail');
      expect(exitCode, all).to.equal(1);
      expect(
        failed.flatMap(({ violations }) => violations.map((violation) => violation.kind)),
        all,
      ).to.include(kind);
      expect(run.results.filter(({ verdict }) => verdict === 'known').map((result) => result.id)).to.deep.equal([]);
    });
  });
});
