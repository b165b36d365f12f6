import { expect, scenario } from 'evictest';

scenario(
  'partial-untaint',
  {
    title: 'removing the only timed taint cancels the timer, though another taint stays',
    suite: 'races',
    seconds: 8,
    provokes: 'kubernetes/kubernetes#90794',
  },
  async (t) => {
    const node = await t.node();
    const pod = await t.pod({ on: node, tolerates: ['timed:NoExecute for 5s', 'lasting:NoExecute'] });
    const control = await t.pod({ on: node, tolerates: ['timed:NoExecute', 'lasting:NoExecute for 5s'] });

    const taints = await node.taint('timed:NoExecute', 'lasting:NoExecute');
    await t.wait('1s');
    await node.untaint('timed');
    await expect(control).to.be.evictedAfter('5s', taints);
    await expect(pod).to.keepRunning('3s');
  },
);
