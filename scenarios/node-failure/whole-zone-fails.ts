import { expect, scenario } from 'evictest';

scenario(
  'whole-zone-fails',
  {
    title: "nothing is evicted while all nodes of a cluster's only zone have failed",
    seconds: 10,
    needs: { nodes: 2, nodeFailure: true, spareNodes: 0 },
  },
  async (t) => {
    const [node, other] = [await t.node(), await t.node()];
    const pod = await t.pod({ on: node, tolerates: ['node.kubernetes.io/not-ready:NoExecute for 2s'] });

    await Promise.all([node.fail('not-ready'), other.fail('not-ready')]);
    await expect(pod).to.keepRunning('3s');

    // One healthy node is enough for the controller to trust what it sees again.
    await other.recover();
    await expect(node).to.have.taint('node.kubernetes.io/not-ready:NoExecute');
    await expect(pod).to.be.evictedAfter('2s');
  },
);
