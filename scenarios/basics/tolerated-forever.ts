import { expect, scenario } from 'evictest';

scenario(
  'tolerated-forever',
  { title: 'a toleration with no limit keeps a pod running', suite: 'core', seconds: 6 },
  async (t) => {
    const node = await t.node();
    const pod = await t.pod({ on: node, tolerates: ['key1=value1:NoExecute'] });
    const control = await t.pod({ on: node, tolerates: ['key1=value1:NoExecute for 2s'] });

    const taint = await node.taint('key1=value1:NoExecute');
    await expect(control).to.be.evictedAfter('2s', taint);
    await expect(pod).to.keepRunning('4s');
  },
);
