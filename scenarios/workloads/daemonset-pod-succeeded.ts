import { expect, scenario } from 'evictest';

scenario(
  'daemonset-pod-succeeded',
  {
    title: "a DaemonSet replaces a pod that ends as Succeeded, as it does at a node's shutdown",
    seconds: 3,
    needs: { workloads: true, kubelet: 'simulated' },
    provokes: 'kubernetes/kubernetes#117018',
  },
  async (t) => {
    const node = await t.node();
    const agent = await t.daemonSet({ name: 'agent' });

    await agent.podOn(node).finish();
    await expect(agent).to.be.ready();
  },
);
