import { expect, scenario } from 'evictest';

scenario(
  'out-of-service',
  {
    title: "the out-of-service taint frees a StatefulSet's pod from a dead node",
    seconds: 26,
    needs: { nodes: 2, minVersion: '1.26.0', nodeFailure: true, workloads: true },
  },
  async (t) => {
    const nodes = await t.nodes();
    const db = await t.statefulSet({ name: 'db', tolerates: ['node.kubernetes.io/unreachable:NoExecute for 1s'] });
    const pod = db.podOn();
    const node = pod.on(nodes);

    const taint = await node.fail('silent');
    await expect(pod).to.be.evictedAfter('1s', taint);
    await t.wait('2s');
    expect(pod.gone, 'whether the object went with no kubelet to finish it').to.equal(false);

    // The pod garbage collector does the rest, and it looks every 20 s.
    await node.taint('node.kubernetes.io/out-of-service=nodeshutdown:NoExecute');
    await expect(pod).to.be.replacedElsewhere('45s');
  },
);
