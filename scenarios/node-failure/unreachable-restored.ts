import { expect, scenario } from 'evictest';

scenario(
  'unreachable-restored',
  {
    title: 'unreachable taints removed from a silent node come back',
    seconds: 12,
    needs: { nodeFailure: true },
    provokes: 'kubernetes/kubernetes#89012',
  },
  async (t) => {
    const node = await t.node();
    await node.fail('silent');
    await expect(node).to.have.taint('node.kubernetes.io/unreachable:NoSchedule');
    await t.waitBudget();

    await node.untaint('node.kubernetes.io/unreachable');
    await expect(node).to.have.taint('node.kubernetes.io/unreachable:NoSchedule');
    await expect(node).to.have.taint('node.kubernetes.io/unreachable:NoExecute', '15s');
  },
);
