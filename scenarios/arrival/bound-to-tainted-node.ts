import { expect, scenario } from 'evictest';

scenario(
  'bound-to-tainted-node',
  { title: 'on a node that is already tainted, the timer starts at the binding', suite: 'core', seconds: 8 },
  async (t) => {
    const node = await t.node();
    await node.taint('key1=value1:NoExecute');
    await t.wait('3s');

    const pod = await t.pod({ on: node, tolerates: ['key1=value1:NoExecute for 5s'] });
    const intruder = await t.pod({ on: node, wait: false });
    await expect(intruder).to.be.evictedAfter('0s', intruder.bound);
    await expect(pod).to.be.evictedAfter('5s', pod.bound);
  },
);
