import { expect, scenario } from 'evictest';

scenario(
  'drain-paced',
  {
    title: 'a disruption budget lets a drain take one pod at a time',
    seconds: 5,
    evictions: 3,
    needs: { nodes: 2, workloads: true, drains: true, taints: [] },
  },
  async (t) => {
    const [node, other] = [await t.node(), await t.node()];
    await other.taint('busy=now:NoSchedule');
    const web = await t.deployment({ name: 'web', replicas: 3 });
    await other.untaint('busy');
    await t.create({
      apiVersion: t.versionAtLeast('1.21.0') ? 'policy/v1' : 'policy/v1beta1',
      kind: 'PodDisruptionBudget',
      metadata: { name: 'web' },
      spec: { minAvailable: 2, selector: { matchLabels: { app: 'web' } } },
    });

    await expect(web).to.keepReady(2);
    await node.drain();
    await expect(web).to.runOn(other);
  },
);
