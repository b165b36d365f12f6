import { expect, scenario } from 'evictest';

const updateStrategy = { type: 'RollingUpdate', rollingUpdate: { maxSurge: '10%', maxUnavailable: 0 } };

// Its report in docs/bug-report.md has six nodes. Half of them stand for the control plane.
scenario(
  'daemonset-surge',
  {
    title: 'a surging DaemonSet leaves the nodes that it no longer tolerates',
    seconds: 10,
    needs: { nodes: 2, maxNodes: 6, minVersion: '1.22.0', workloads: true },
    provokes: 'kubernetes/kubernetes#118823',
  },
  async (t) => {
    const nodes = await t.nodes();
    const [reserved, workers] = [nodes.slice(0, nodes.length >> 1), nodes.slice(nodes.length >> 1)];
    for (const node of reserved) await node.taint('role=control-plane:NoSchedule');
    const dns = await t.daemonSet({ name: 'dns', tolerates: ['role:NoSchedule'], spec: { updateStrategy } });
    await expect(dns).to.runOn(nodes);

    await dns.setTolerations(['my-dns-test=abc:NoExecute for 3600s']);
    await t.waitBudget();
    await expect(dns).to.runOn(workers);
    await expect(dns).to.reportStatus('updatedNumberScheduled', workers.length);
    await expect(dns).to.have.nothingPending();
  },
);
