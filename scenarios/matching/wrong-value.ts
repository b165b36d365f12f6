import { expect, scenario } from 'evictest';

scenario(
  'wrong-value',
  { title: 'a toleration of another value does not match', suite: 'core', seconds: 4 },
  async (t) => {
    const node = await t.node();
    const pod = await t.pod({ on: node, tolerates: ['key1=other:NoExecute'] });
    const anyValue = await t.pod({ on: node, tolerates: ['key1:NoExecute'] });

    const taint = await node.taint('key1=value1:NoExecute');
    await expect(pod).to.be.evictedAfter('0s', taint);
    await expect(anyValue).to.keepRunning('4s');
  },
);
