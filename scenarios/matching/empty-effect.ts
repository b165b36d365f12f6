import { expect, scenario } from 'evictest';

scenario(
  'empty-effect',
  { title: 'a toleration with no effect matches every effect', suite: 'core', seconds: 4 },
  async (t) => {
    const node = await t.node();
    const pod = await t.pod({ on: node, tolerates: ['key1=value1'] });
    const control = await t.pod({ on: node, tolerates: ['other=value1'] });

    const taint = await node.taint('key1=value1:NoExecute');
    await expect(control).to.be.evictedAfter('0s', taint);
    await expect(pod).to.keepRunning('4s');
  },
);
