import { expect, scenario } from 'evictest';

scenario(
  'fails-again',
  {
    title: 'a node that fails, recovers and fails again starts a new timer',
    seconds: 24,
    needs: { nodeFailure: true },
  },
  async (t) => {
    const node = await t.node();
    // Long enough for the first timer to be still due when the node has failed again.
    const limit = node.simulated ? '12s' : '40s';
    const pod = await t.pod({ on: node, tolerates: [`node.kubernetes.io/unreachable:NoExecute for ${limit}`] });

    await node.fail('silent');
    await node.recover();
    const again = await node.fail('silent');
    await expect(pod).to.be.evictedAfter(limit, again);
  },
);
