import { expect, scenario } from 'evictest';

scenario(
  'universal-toleration',
  { title: 'a toleration with no key matches every taint', suite: 'core', seconds: 5 },
  async (t) => {
    const node = await t.node();
    const pod = await t.pod({ on: node, tolerates: ['*'] });
    const control = await t.pod({ on: node, tolerates: ['*:NoExecute for 2s'] });

    const taints = await node.taint('key1=value1:NoExecute', 'example.com/other:NoExecute');
    await expect(control).to.be.evictedAfter('2s', taints);
    await expect(pod).to.keepRunning('3s');
  },
);
