import { expect, scenario } from 'evictest';

scenario(
  'recovery-cancels',
  { title: 'a node that recovers in time keeps its pods', seconds: 18, needs: { nodeFailure: true } },
  async (t) => {
    const node = await t.node();
    // A real kubelet takes some 12 s to be ready again.
    const limit = node.simulated ? '10s' : '30s';
    const pod = await t.pod({ on: node, tolerates: [`node.kubernetes.io/unreachable:NoExecute for ${limit}`] });
    const control = await t.pod({ on: node, tolerates: ['node.kubernetes.io/unreachable:NoExecute for 1s'] });

    const taint = await node.fail('silent');
    await expect(control).to.be.evictedAfter('1s', taint);
    await node.recover();
    await expect(pod).to.keepRunning(limit);
  },
);
