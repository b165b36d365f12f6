import { expect } from 'chai';
import { evictest } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { binariesWithFault } from '../support/plant.js';

/** For each fault, the violation that the core suite must find. `npm run bench` plants the rest. */
const CAUGHT = [
  ['timers-short', 'early'],
  ['timers-long', 'late'],
  ['untaint-unseen', 'spurious'],
  ['retaint-unseen', 'never'],
  ['never-deletes', 'never'],
  ['second-taint-unseen', 'late'],
];

// Three control planes are as many as two cores can keep prompt.
for (const group of [CAUGHT.slice(0, 3), CAUGHT.slice(3)]) {
  describe('the core suite, on a cluster with a fault planted in its controller', function () {
    this.timeout(300_000);
    const clusters = [];
    let outcomes;
    before(async () => {
      for (const [fault] of group) clusters.push(await startCluster({ binaries: await binariesWithFault(fault) }));
      outcomes = await Promise.all(
        clusters.map(({ kubeconfig }) => evictest(['run', '--kubeconfig', kubeconfig, '--simulated-nodes'])),
      );
    });
    after(() => Promise.all(clusters.map((cluster) => cluster.stop())));

    group.forEach(([fault, kind], index) => {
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
}
