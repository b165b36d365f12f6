import { expect, scenario } from 'evictest';

scenario('cordon-spares-running', { title: 'a cordon holds new pods back and evicts none', seconds: 6 }, async (t) => {
  const node = await t.node();
  const running = await t.pod({ on: node });

  await node.cordon();
  await expect(node).to.have.taint('node.kubernetes.io/unschedulable:NoSchedule');
  await t.waitBudget();
  const newcomer = await t.pod({ on: node, scheduled: true });
  await expect(newcomer).to.stayUnschedulable('node.kubernetes.io/unschedulable:NoSchedule', '2s');
  await expect(running).to.keepRunning('1s');

  await node.uncordon();
  await expect(newcomer).to.startRunning('20s');
});
