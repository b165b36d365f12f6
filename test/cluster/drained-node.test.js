import { NodeReservation, restoreNode } from '#lib/kube/undo/node-reservation.js';
import { undoCommands } from '#lib/kube/undo/undo-record.js';
import { expect } from 'chai';
import { evictest, until } from '../support/cli.js';
import { sharedControlPlane } from '../support/shared-control-plane.js';

const AUTOSCALER = 'cluster-autoscaler.kubernetes.io/scale-down-disabled';
const KARPENTER = 'karpenter.sh/do-not-disrupt';

describe('a node that the user has drained', () => {
  let cluster;
  const stateOf = async (name) => (await cluster.snapshot()).nodes.find((node) => node.name === name);
  const run = (...args) => evictest(['run', '--kubeconfig', cluster.kubeconfig, ...args]);

  before(async () => {
    cluster = await sharedControlPlane();
    await cluster.addNode('drained', { labels: { drained: 'yes' } });
    await cluster.api.patch('/api/v1/nodes/drained', {
      metadata: { annotations: { [KARPENTER]: 'false' } },
      spec: { unschedulable: true },
    });
    await until(async () => (await stateOf('drained')).spec.taints);
  });
  after(() => cluster.api.delete('/api/v1/nodes/drained'));

  it('is used if it is named, and is left cordoned', async () => {
    const before = await stateOf('drained');
    const { results, exitCode, all } = await run('untolerated', 'cordon-spares-running', '--node', 'drained');
    const { verdict, reason } = results['cordon-spares-running'] ?? {};
    expect([exitCode, results.untolerated?.verdict, verdict], all).to.deep.equal([0, 'pass', 'skipped']);
    expect(reason).to.include('cordoned already');
    expect(await stateOf('drained')).to.deep.equal(before);
  });

  it('is not used if only a selector matches it', async () => {
    const { exitCode, all } = await run('untolerated', '--node-selector', 'drained=yes');
    expect([exitCode, all.includes('is cordoned, and is used only if named')], all).to.deep.equal([2, true]);
  });

  it("is kept from autoscalers while it is held, and the user's own annotation stays", async () => {
    const before = await stateOf('drained');
    const { record } = await NodeReservation.take(
      cluster.api,
      'drained',
      '0badc0de',
      'held',
      new AbortController().signal,
    );
    const { annotations } = await stateOf('drained');
    await restoreNode(cluster.api, 'drained', '0badc0de');
    expect(annotations).to.include({ [AUTOSCALER]: 'true', [KARPENTER]: 'false' });
    expect(JSON.parse(annotations['evictest/undo']).format).to.equal(1);
    expect(undoCommands('drained', record).flat()).to.include(`${AUTOSCALER}-`).and.not.include(`${KARPENTER}-`);
    expect(await stateOf('drained')).to.deep.equal(before);
  });
});
