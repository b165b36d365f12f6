import { expect, scenario } from 'evictest';

scenario(
  'disruption-budget-ignored',
  {
    title: 'a disruption budget does not hold back a taint eviction',
    seconds: 3,
    needs: { minVersion: '1.21.0', workloads: true },
  },
  async (t) => {
    const node = await t.node();
    const web = await t.deployment({ name: 'web', replicas: 2 });
    const pods = web.pods;
    const [budget] = await t.create({
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: { name: 'web' },
      spec: { minAvailable: 2, selector: { matchLabels: { app: 'web' } } },
    });
    await expect(budget).to.reportStatus('currentHealthy', 2);
    await expect(budget).to.reportStatus('disruptionsAllowed', 0);

    const taint = await node.taint('drain=now:NoExecute');
    for (const pod of pods) await expect(pod).to.be.evictedAfter('0s', taint);
  },
);
