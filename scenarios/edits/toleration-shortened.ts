import { expect, scenario } from 'evictest';

scenario(
  'toleration-shortened',
  {
    title: 'lowering tolerationSeconds brings the eviction forward',
    suite: 'races',
    seconds: 9,
    provokes: 'kubernetes/kubernetes#108982',
  },
  async (t) => {
    const node = await t.node();
    const pod = await t.pod({ on: node, tolerates: ['key1:NoExecute for 9s'] });

    const taint = await node.taint('key1=value1:NoExecute');
    await t.wait('1s');
    await pod.tolerate('key1:NoExecute for 3s');
    await expect(pod).to.be.evictedAfter('3s', taint);
  },
);
