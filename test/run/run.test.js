import { expect } from 'chai';
import { evictest } from '../support/cli.js';
import { sharedControlPlane } from '../support/shared-control-plane.js';

describe('evictest run, on the shared control plane', () => {
  it('sees each pod evicted or spared as it should be, and leaves the cluster as it was', async () => {
    const { kubeconfig, snapshot } = await sharedControlPlane();
    const original = await snapshot();
    const ids = ['untolerated', 'finite-toleration', 'tolerated-forever'];
    const { results, exitCode, all } = await evictest(['run', ...ids, '--kubeconfig', kubeconfig, '--simulated-nodes']);

    expect([exitCode, ids.map((id) => results[id].verdict)], all).to.deep.equal([0, ['pass', 'pass', 'pass']]);
    expect(results['finite-toleration'].evictions).to.have.length(1);
    expect(await snapshot()).to.deep.equal(original);
  });
});
