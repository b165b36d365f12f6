import { expect, scenario } from 'evictest';

scenario(
  'only-untolerating-evicted',
  { title: 'of two taints, a pod must tolerate both to stay', suite: 'core', seconds: 4, evictions: 3 },
  async (t) => {
    const node = await t.node();
    const both = await t.pod({ on: node, tolerates: ['a:NoExecute', 'b:NoExecute'] });
    const others = await t.pods(3, (index) => ({ on: node, tolerates: [['a:NoExecute'], ['b:NoExecute'], []][index] }));

    const taints = await node.taint('a:NoExecute', 'b:NoExecute');
    for (const pod of others) await expect(pod).to.be.evictedAfter('0s', taints);
    await expect(both).to.keepRunning('4s');
  },
);
