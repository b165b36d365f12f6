import { expect, scenario } from 'evictest';

scenario(
  'graceful-termination',
  {
    title: 'a kubelet waits for a preStop hook, but not beyond the grace period',
    seconds: 10,
    // The sleep handler, which needs no shell in the image, is on by default from 1.30.
    needs: { minVersion: '1.30.0', kubelet: 'real' },
  },
  async (t) => {
    const node = await t.node();
    const [pod, slow] = await Promise.all([
      t.pod({ on: node, preStopSeconds: 4, gracePeriodSeconds: 60 }),
      t.pod({ on: node, preStopSeconds: 60, gracePeriodSeconds: 60, tolerates: ['drain:NoExecute'] }),
    ]);

    // A pod may not ask to sleep for longer than its grace period, but a deletion may give it a shorter one.
    await slow.delete({ gracePeriodSeconds: 4 });
    const taint = await node.taint('drain=now:NoExecute');
    await expect(pod).to.be.evictedAfter('0s', taint);
    await expect(pod).to.be.goneAfter('4s');
    await expect(slow).to.be.goneAfter('4s');
  },
);
