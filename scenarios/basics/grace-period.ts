import { expect, scenario } from 'evictest';

scenario(
  'grace-period',
  { title: 'the grace period comes after the toleration, and does not shift it', seconds: 3 },
  async (t) => {
    const node = await t.node();
    const abrupt = await t.pod({ on: node, tolerates: ['key1:NoExecute for 3s'], gracePeriodSeconds: 0 });
    const leisurely = await t.pod({ on: node, tolerates: ['key1:NoExecute for 3s'], gracePeriodSeconds: 30 });

    const taint = await node.taint('key1=value1:NoExecute');
    await expect(abrupt).to.be.evictedAfter('3s', taint);
    await expect(leisurely).to.be.evictedAfter('3s', taint);
  },
);
