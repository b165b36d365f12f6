import { expect, scenario } from 'evictest';

scenario(
  'noschedule-spares-running',
  { title: 'NoSchedule and PreferNoSchedule leave a running pod alone', suite: 'core', seconds: 4 },
  async (t) => {
    const node = await t.node();
    const pod = await t.pod({ on: node, tolerates: ['control:NoExecute'] });
    const control = await t.pod({ on: node });

    const taints = await node.taint('hard=yes:NoSchedule', 'soft=yes:PreferNoSchedule', 'control:NoExecute');
    await expect(control).to.be.evictedAfter('0s', taints);
    await expect(pod).to.keepRunning('4s');
  },
);
