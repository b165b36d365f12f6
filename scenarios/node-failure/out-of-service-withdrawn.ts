import { expect, scenario } from 'evictest';

const OUT_OF_SERVICE = 'node.kubernetes.io/out-of-service';

scenario(
  'out-of-service-withdrawn',
  {
    title: 'a pod is not force-deleted after the out-of-service taint has been removed',
    seconds: 28,
    needs: { minVersion: '1.26.0', nodeFailure: true, faults: true },
    provokes: 'kubernetes/kubernetes#141887',
  },
  async (t) => {
    const node = await t.node();
    const failure = 'node.kubernetes.io/unreachable:NoExecute';
    const pod = await t.pod({ on: node, gracePeriodSeconds: 300, tolerates: [failure, `${OUT_OF_SERVICE}:NoExecute`] });
    const control = await t.pod({ on: node, tolerates: [failure] });

    await node.fail('silent');
    const taint = await node.taint(`${OUT_OF_SERVICE}=nodeshutdown:NoExecute`);
    await expect(control).to.be.evictedAfter('0s', taint);

    // The pod garbage collector looks every 20 s. The judge waits for that, and sees what it does.
    const watch = t.faults.holdWatch(node, '22s');
    await node.untaint(OUT_OF_SERVICE);
    await watch.untilFired();
    // Only now is the pod Terminating, so that the collector never had a right to remove it.
    await t.wait('500ms');
    await pod.delete();
  },
);
