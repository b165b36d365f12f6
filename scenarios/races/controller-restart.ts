import { expect, scenario } from 'evictest';

scenario(
  'controller-restart',
  {
    title: 'a restart of the controller does not restart the toleration',
    suite: 'races',
    seconds: 13,
    needs: { faults: true, alone: true },
    provokes: 'kubernetes/kubernetes#108268',
  },
  async (t) => {
    const node = await t.node();
    const pod = await t.pod({ on: node, tolerates: ['key1:NoExecute for 6s'] });

    const taint = await node.taint('key1=value1:NoExecute');
    await t.wait('4500ms');
    await t.faults.restartController();
    await expect(pod).to.be.evictedAfter('6s', taint);
  },
);
