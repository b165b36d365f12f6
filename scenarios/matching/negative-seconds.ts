import { expect, scenario } from 'evictest';

scenario(
  'negative-seconds',
  { title: 'negative tolerationSeconds count as 0', suite: 'core', seconds: 1 },
  async (t) => {
    const node = await t.node();
    const pod = await t.pod({ on: node, tolerates: ['key1=value1:NoExecute for -5s'] });

    const taint = await node.taint('key1=value1:NoExecute');
    await expect(pod).to.be.evictedAfter('0s', taint);
  },
);
