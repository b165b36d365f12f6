import { expect, scenario } from 'evictest';

scenario(
  'unrelated-change',
  { title: 'other changes to the node leave a running timer alone', suite: 'core', seconds: 6 },
  async (t) => {
    const node = await t.node();
    const pod = await t.pod({ on: node, tolerates: ['key1:NoExecute for 6s', 'harmless:NoExecute'] });

    const taint = await node.taint('key1=value1:NoExecute');
    await t.wait('3s');
    await node.taint('harmless:NoExecute', 'other:NoSchedule');
    await t.wait('500ms');
    await node.untaint('harmless', 'other');
    await expect(pod).to.be.evictedAfter('6s', taint);
  },
);
