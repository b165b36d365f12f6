import { expect } from 'chai';
import { evictest } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { lazily } from '../support/experiments.js';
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

/** The same for the controller of device taints. Each shares the cluster of the fault in the same place above. */
const CAUGHT_ON_DEVICES = [
  ['device-timers-short', 'early', 'device-finite-toleration'],
  ['device-untaint-unseen', 'spurious', 'device-untaint'],
  ['second-device-unseen', 'never', 'device-claim-of-two'],
].map(([fault, kind, stem]) => [fault, kind, [`${stem}-by-rule`, `${stem}-by-driver`]]);

describe('scenarios of the core and devices suites, on a cluster with a fault planted in its controller', () => {
  const runs = CAUGHT.map(([fault, , ids], index) =>
    lazily(async () => {
      const [ofDevices, , deviceIds = []] = CAUGHT_ON_DEVICES[index] ?? [];
      const binaries = await binariesWithFault(ofDevices ? `${fault}+${ofDevices}` : fault);
      const { kubeconfig, stop } = await startCluster({ binaries, devices: !!ofDevices });
      return evictest(['run', ...ids, ...deviceIds, '--kubeconfig', kubeconfig, '--simulated-nodes']).finally(stop);
    }),
  );

  CAUGHT_ON_DEVICES.forEach(([fault, kind, ids], index) => {
    it(`catches ${fault} as ${kind}, by rule and by driver`, async () => {
      const { results, all } = await runs[index]();
      for (const id of ids) {
        expect(results[id].verdict, all).to.equal('fail');
        expect(
          results[id].violations.map((violation) => violation.kind),
          all,
        ).to.include(kind);
      }
    });
  });

  CAUGHT.forEach(([fault, kind, ids], index) => {
    it(`catches ${fault} as ${kind}, and no known issue swallows it`, async () => {
      const { exitCode, run, all } = await runs[index]();
      const failed = run.results.filter(({ id, verdict }) => ids.includes(id) && verdict === 'fail');
      expect(exitCode, all).to.equal(1);
      expect(
        failed.flatMap(({ violations }) => violations.map((violation) => violation.kind)),
        all,
      ).to.include(kind);
      expect(run.results.filter(({ verdict }) => verdict === 'known').map((result) => result.id)).to.deep.equal([]);
    });
  });
});
