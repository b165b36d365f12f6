import { expect, scenario } from 'evictest';

scenario(
  'flapping-taint',
  { title: 'a taint that flaps leaves no timer behind', suite: 'core', seconds: 12 },
  async (t) => {
    const node = await t.node();
    const pod = await t.pod({ on: node, tolerates: ['key1=value1:NoExecute for 7s'] });

    for (let flap = 0; flap < 10; flap += 1) {
      await node.taint('key1=value1:NoExecute');
      await t.wait('100ms');
      await node.untaint('key1:NoExecute');
      await t.wait('50ms');
    }
    await t.waitBudget();

    const last = await node.taint('key1=value1:NoExecute');
    await expect(pod).to.be.evictedAfter('7s', last);
  },
);
