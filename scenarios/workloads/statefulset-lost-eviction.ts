import { expect, scenario } from 'evictest';

// The lost eviction as users meet it: a StatefulSet reuses its pods' names.
scenario(
  'statefulset-lost-eviction',
  {
    title: "a StatefulSet's pod is evicted again when its node is tainted again",
    seconds: 16,
    needs: { faults: true, workloads: true },
    provokes: 'kubernetes/kubernetes#107543',
  },
  async (t) => {
    const node = await t.node();
    const web = await t.statefulSet({ name: 'web', tolerates: ['key1:NoExecute for 2s'], gracePeriodSeconds: 0 });
    const first = web.podOn(node);
    const reply = t.faults.holdReply('DELETE', first, '400ms');

    const taint = await node.taint('key1=value1:NoExecute', 'key1=value1:NoSchedule');
    await expect(first).to.be.evictedAfter('2s', taint);
    await reply.untilOver();
    await node.untaint('key1:NoExecute');
    await t.waitBudget();
    await node.untaint('key1:NoSchedule');
    await expect(web).to.runOn(node, '20s');

    const second = web.podOn(node);
    const retaint = await node.taint('key1=value1:NoExecute', 'key1=value1:NoSchedule');
    await expect(second).to.be.evictedAfter('2s', retaint);
  },
);
