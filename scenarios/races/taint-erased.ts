import { expect, scenario } from 'evictest';

scenario(
  'taint-erased',
  {
    title: "the node controller's own PATCH does not erase a taint added meanwhile",
    suite: 'races',
    seconds: 4,
    needs: { faults: true },
    provokes: 'kubernetes/kubernetes#128304',
  },
  async (t) => {
    const node = await t.node();
    const patch = t.faults.holdRequest('PATCH', node);

    // A cordon makes the controller add the unschedulable taint.
    await node.cordon();
    await patch.untilFired();
    await node.taint('key1=value1:NoSchedule');
    patch.release();

    await expect(node).to.keepTaint('key1=value1:NoSchedule', '3s');
    await expect(node).to.have.taint('node.kubernetes.io/unschedulable:NoSchedule');
  },
);
