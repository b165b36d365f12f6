import { expect, scenario } from 'evictest';

scenario(
  'retaint-across-restart',
  {
    title: 'a taint removed before a restart and reapplied after it starts a new timer',
    suite: 'races',
    seconds: 11,
    needs: { faults: true, alone: true },
  },
  async (t) => {
    const node = await t.node();
    const pod = await t.pod({ on: node, tolerates: ['key1:NoExecute for 5s'] });

    await node.taint('key1=value1:NoExecute');
    await t.wait('1s');
    await node.untaint('key1');
    await t.faults.restartController();
    await t.waitBudget();

    const retaint = await node.taint('key1=value1:NoExecute');
    await expect(pod).to.be.evictedAfter('5s', retaint);
  },
);
