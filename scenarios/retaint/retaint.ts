import { expect, scenario } from 'evictest';

// With --time-scale 15 it has the 120 s and 60 s of its report in docs/bug-report.md.
scenario(
  'retaint',
  { title: 'a reapplied taint starts a new timer', suite: 'core', seconds: 15, podSecurity: 'privileged' },
  async (t) => {
    const node = await t.node();
    const pod = await t.pod({ on: node, tolerates: ['key1=value1:NoExecute for 8s'] });

    await node.taint('key1=value1:NoExecute');
    await t.wait('4s');
    await node.untaint('key1:NoExecute');
    await expect(pod).to.keepRunning('3s');

    const retaint = await node.taint('key1=value1:NoExecute');
    await expect(pod).to.be.evictedAfter('8s', retaint);
  },
);
