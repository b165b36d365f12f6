import { expect, scenario } from 'evictest';

scenario(
  'shortest-toleration',
  { title: 'of two taints applied together, the shorter toleration counts', suite: 'core', seconds: 3 },
  async (t) => {
    const node = await t.node();
    const shortFirst = await t.pod({ on: node, tolerates: ['a:NoExecute for 3s', 'b:NoExecute for 8s'] });
    const shortLast = await t.pod({ on: node, tolerates: ['a:NoExecute for 8s', 'b:NoExecute for 3s'] });

    const taints = await node.taint('a:NoExecute', 'b:NoExecute');
    await expect(shortFirst).to.be.evictedAfter('3s', taints);
    await expect(shortLast).to.be.evictedAfter('3s', taints);
  },
);
