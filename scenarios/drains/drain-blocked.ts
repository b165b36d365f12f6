import { expect, scenario } from 'evictest';

scenario(
  'drain-blocked',
  {
    title: 'a disruption budget that allows no disruption blocks a drain',
    seconds: 4,
    needs: { workloads: true, drains: true, taints: [] },
  },
  async (t) => {
    const node = await t.node();
    const web = await t.deployment({ name: 'web' });
    await t.create({
      apiVersion: t.versionAtLeast('1.21.0') ? 'policy/v1' : 'policy/v1beta1',
      kind: 'PodDisruptionBudget',
      metadata: { name: 'web' },
      spec: { minAvailable: 1, selector: { matchLabels: { app: 'web' } } },
    });

    await expect(web).to.keepReady(1);
    await node.drain({ blocked: true, timeout: '2s' });
  },
);
