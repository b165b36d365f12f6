import { expect } from 'chai';
import { evictest, folderWith } from '../support/cli.js';
import { sharedControlPlane } from '../support/shared-control-plane.js';
import { WITHOUT_VOLUMES } from './volume-cases.js';

describe('claims on simulated nodes of an existing cluster', () => {
  let outcome;
  before(async () => {
    const { kubeconfig } = await sharedControlPlane();
    const files = Object.fromEntries(Object.entries(WITHOUT_VOLUMES).map(([id, [text]]) => [`${id}.yaml`, text]));
    const args = ['run', ...Object.keys(files), '--kubeconfig', kubeconfig, '--simulated-nodes'];
    outcome = await evictest(args, { cwd: folderWith(files) });
  });

  for (const [id, [, verdict, words = /^/]] of Object.entries(WITHOUT_VOLUMES))
    it(`${id}: ${verdict}`, () => {
      expect(outcome.results[id]?.verdict, outcome.all).to.equal(verdict);
      expect(outcome.results[id].reason ?? '').to.match(words);
    });
});
