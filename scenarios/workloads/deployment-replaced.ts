import { expect, scenario } from 'evictest';

scenario(
  'deployment-replaced',
  {
    title: "a Deployment's evicted pod is replaced on another node, once",
    seconds: 6,
    needs: { nodes: 2, workloads: true },
  },
  async (t) => {
    const nodes = await t.nodes();
    const web = await t.deployment({ name: 'web' });
    const pod = web.podOn();
    const node = pod.on(nodes);

    // NoSchedule first, so that the scheduler knows to keep the replacement away.
    await node.taint('drain=now:NoSchedule');
    await t.waitBudget();
    const taint = await node.taint('drain=now:NoExecute');
    await expect(pod).to.be.evictedAfter('0s', taint);
    await expect(pod).to.be.replacedElsewhere();
    await expect(web).to.keepItsPods('3s');
  },
);
