import { expect, scenario } from 'evictest';

scenario(
  'untaint-across-cut-watch',
  {
    title: "an untaint is not lost when the controller's watch is cut",
    seconds: 9,
    needs: { faults: true, alone: true },
  },
  async (t) => {
    const node = await t.node();
    const pod = await t.pod({ on: node, tolerates: ['key1:NoExecute for 7s'] });
    const control = await t.pod({ on: node });

    const taint = await node.taint('key1=value1:NoExecute');
    await expect(control).to.be.evictedAfter('0s', taint);
    await Promise.all([t.faults.cutWatch('nodes'), node.untaint('key1')]);
    await expect(pod).to.keepRunning('8s');
  },
);
