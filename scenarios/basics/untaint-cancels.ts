import { expect, scenario } from 'evictest';

scenario(
  'untaint-cancels',
  { title: 'removing the taint in time cancels the eviction', suite: 'core', seconds: 8 },
  async (t) => {
    const node = await t.node();
    const pod = await t.pod({ on: node, tolerates: ['key1=value1:NoExecute for 6s'] });
    const control = await t.pod({ on: node, tolerates: ['key1=value1:NoExecute for 1s'] });

    const taint = await node.taint('key1=value1:NoExecute');
    await expect(control).to.be.evictedAfter('1s', taint);
    await node.untaint('key1:NoExecute');
    await expect(pod).to.keepRunning('7s');
  },
);
