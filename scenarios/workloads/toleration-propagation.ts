import { expect, scenario } from 'evictest';

const TAINTS = ['xyz=true:NoSchedule'];
const SAMPLE = [
  { kind: 'Deployment', name: 'operator', tolerates: TAINTS },
  { kind: 'StatefulSet', name: 'store', tolerates: TAINTS },
  { kind: 'DaemonSet', name: 'plugin', tolerates: ['*'] },
];

// With --manifests or --namespace it runs stand-ins that have your own workloads' tolerations.
scenario(
  'toleration-propagation',
  {
    title: 'every workload runs again on tainted nodes once its pods are recreated',
    seconds: 6,
    needs: { workloads: true },
  },
  async (t) => {
    const { taints = TAINTS, workloads: wanted = SAMPLE } = await t.given();
    const node = await t.node();
    const workloads = await Promise.all(
      wanted.map(({ kind, name, tolerates }) => t.standIn({ kind, name, tolerates })),
    );

    await node.taint(taints);
    await t.recreatePods();

    await expect(t).to.tolerate(taints);
    for (const workload of workloads) await expect(workload).to.runOn(node);
  },
);
