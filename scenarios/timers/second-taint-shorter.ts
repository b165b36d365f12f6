import { expect, scenario } from 'evictest';

scenario(
  'second-taint-shorter',
  {
    title: 'a second taint with a shorter toleration brings the eviction forward',
    suite: 'races',
    seconds: 9,
    provokes: 'kubernetes/kubernetes#108982',
  },
  async (t) => {
    const node = await t.node();
    const pod = await t.pod({ on: node, tolerates: ['a:NoExecute for 9s', 'b:NoExecute for 1s'] });

    await node.taint('a:NoExecute');
    await t.waitBudget();
    const second = await node.taint('b:NoExecute');
    await expect(pod).to.be.evictedAfter('1s', second);
  },
);
