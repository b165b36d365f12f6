import { expect, scenario } from 'evictest';

scenario(
  'first-toleration-wins',
  { title: 'of two tolerations that match one taint, the first counts', seconds: 6 },
  async (t) => {
    const node = await t.node();
    const shortFirst = await t.pod({ on: node, tolerates: ['key1:NoExecute for 2s', 'key1=value1:NoExecute for 6s'] });
    const longFirst = await t.pod({ on: node, tolerates: ['key1=value1:NoExecute for 6s', 'key1:NoExecute for 2s'] });

    const taint = await node.taint('key1=value1:NoExecute');
    await expect(shortFirst).to.be.evictedAfter('2s', taint);
    await expect(longFirst).to.be.evictedAfter('6s', taint);
  },
);
