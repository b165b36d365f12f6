import { expect, scenario } from 'evictest';

scenario(
  'toleration-added',
  { title: 'a toleration added to a live pod counts for the next taint', seconds: 7 },
  async (t) => {
    const node = await t.node();
    const pod = await t.pod({ on: node });

    await pod.tolerate('key1:NoExecute for 4s');
    await t.waitBudget();
    const taint = await node.taint('key1=value1:NoExecute');
    await expect(pod).to.be.evictedAfter('4s', taint);
  },
);
