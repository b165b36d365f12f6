import { expect, scenario } from 'evictest';

const CONDITIONS = ['disk-pressure', 'memory-pressure', 'pid-pressure', 'unschedulable'];

scenario(
  'daemonset-default-tolerations',
  {
    title: "a DaemonSet's pods tolerate node failure for ever, and pressure too",
    seconds: 1,
    evictions: 0,
    needs: { workloads: true },
  },
  async (t) => {
    const agent = await t.daemonSet();

    await expect(agent).to.tolerate(CONDITIONS.map((condition) => `node.kubernetes.io/${condition}:NoSchedule`));
    expect(agent.podOn().tolerations).to.deep.include.members([
      { key: 'node.kubernetes.io/not-ready', operator: 'Exists', effect: 'NoExecute' },
      { key: 'node.kubernetes.io/unreachable', operator: 'Exists', effect: 'NoExecute' },
    ]);
  },
);
