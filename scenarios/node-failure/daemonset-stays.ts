import { expect, scenario } from 'evictest';

scenario(
  'daemonset-stays',
  {
    title: "a DaemonSet's pod stays on a node that has fallen silent",
    seconds: 12,
    needs: { nodeFailure: true, workloads: true },
  },
  async (t) => {
    const node = await t.node();
    const agent = await t.daemonSet();
    const pod = agent.podOn(node);
    const control = await t.pod({ on: node, tolerates: ['node.kubernetes.io/unreachable:NoExecute for 1s'] });

    const taint = await node.fail('silent');
    await expect(control).to.be.evictedAfter('1s', taint);
    await expect(pod).to.keepRunning('4s');
  },
);
