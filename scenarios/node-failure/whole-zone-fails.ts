import { expect, scenario } from 'evictest';

scenario(
  'whole-zone-fails',
  {
    title: "nothing is evicted while all nodes of a cluster's only zone have failed",
    seconds: 12,
    needs: { nodes: 2, nodeFailure: true, spareNodes: 0 },
  },
  async (t) => {
    const [node, other] = [await t.node(), await t.node()];
    const pod = await t.pod({ on: node, tolerates: ['node.kubernetes.io/not-ready:NoExecute for 3s'] });

    // One after the other: the controller may taint the last node to fail before it has counted the zone, and that
    // taint can stay. It does take the taint off a node that failed earlier.
    await node.fail('not-ready');
    await other.fail('not-ready');
    await expect(pod).to.keepRunning('4s');

    // One healthy node is enough for the controller to trust what it sees again.
    await other.recover();
    await expect(node).to.have.taint('node.kubernetes.io/not-ready:NoExecute');
    await expect(pod).to.be.evictedAfter('3s');
  },
);
