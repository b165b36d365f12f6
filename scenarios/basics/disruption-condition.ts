import { expect, scenario } from 'evictest';

scenario(
  'disruption-condition',
  {
    title: 'an evicted pod is marked as a disruption target',
    suite: 'core',
    seconds: 1,
    needs: { minVersion: '1.26.0' },
  },
  async (t) => {
    const node = await t.node();
    const pod = await t.pod({ on: node, finalizers: ['example.com/keep'] });

    const taint = await node.taint('key1=value1:NoExecute');
    await expect(pod).to.be.evictedAfter('0s', taint);
    expect(pod.disruption, 'the reason of its DisruptionTarget condition').to.equal('DeletionByTaintManager');
  },
);
