import { scenario } from 'evictest';

// No relay, so it runs on any cluster. The judge counts the pods that are never evicted.
scenario(
  'lost-eviction-rate',
  {
    title: 'of 200 pods evicted together, every namesake is evicted too',
    suite: 'races',
    seconds: 20,
    bulk: true,
    needs: { alone: true },
    provokes: 'kubernetes/kubernetes#107543',
  },
  async (t) => {
    const node = await t.node();
    // A real kubelet takes 110 pods at most.
    const atOnce = node.simulated ? 200 : 50;

    for (let done = 0; done < 200; done += atOnce) {
      const pods = await t.pods(atOnce, () => ({
        on: node,
        tolerates: ['key1:NoExecute for 1s'],
        gracePeriodSeconds: 0,
        wait: false,
      }));
      await node.taint('key1=value1:NoExecute');
      await t.settle();
      await t.waitBudget();

      await Promise.all(pods.map((pod) => pod.recreate({ wait: false })));
      await t.settle();
      if (done + atOnce < 200) {
        await node.untaint('key1');
        await t.waitBudget();
      }
    }
  },
);
