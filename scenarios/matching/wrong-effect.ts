import { expect, scenario } from 'evictest';

scenario(
  'wrong-effect',
  { title: 'a NoSchedule toleration does not match a NoExecute taint', suite: 'core', seconds: 1 },
  async (t) => {
    const node = await t.node();
    const pod = await t.pod({ on: node, tolerates: ['key1=value1:NoSchedule'] });

    const taint = await node.taint('key1=value1:NoExecute');
    await expect(pod).to.be.evictedAfter('0s', taint);
  },
);
