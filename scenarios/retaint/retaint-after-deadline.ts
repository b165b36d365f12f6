import { expect, scenario } from 'evictest';

scenario(
  'retaint-after-deadline',
  { title: 'a retaint after the old deadline gives the whole toleration again', suite: 'core', seconds: 11 },
  async (t) => {
    const node = await t.node();
    const pod = await t.pod({ on: node, tolerates: ['key1=value1:NoExecute for 4s'] });

    await node.taint('key1=value1:NoExecute');
    await t.wait('1s');
    await node.untaint('key1:NoExecute');
    await expect(pod).to.keepRunning('5500ms');

    const retaint = await node.taint('key1=value1:NoExecute');
    await expect(pod).to.be.evictedAfter('4s', retaint);
  },
);
