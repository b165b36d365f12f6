import { expect, scenario } from 'evictest';

scenario(
  'other-node-untouched',
  { title: 'a taint, and its removal, concern only their own node', suite: 'core', seconds: 7, needs: { nodes: 2 } },
  async (t) => {
    const [cleared, tainted] = [await t.node(), await t.node()];
    const saved = await t.pod({ on: cleared, tolerates: ['key1:NoExecute for 5s'] });
    const doomed = await t.pod({ on: tainted, tolerates: ['key1:NoExecute for 5s'] });

    await cleared.taint('key1=value1:NoExecute');
    const taint = await tainted.taint('key1=value1:NoExecute');
    await t.wait('1s');
    await cleared.untaint('key1');
    await expect(doomed).to.be.evictedAfter('5s', taint);
    await expect(saved).to.keepRunning('2s');
  },
);
