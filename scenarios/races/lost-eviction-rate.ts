import { scenario } from 'evictest';

// No relay, so it runs on any cluster. The judge counts the pods that are never evicted.
scenario(
  'lost-eviction-rate',
  {
    title: 'of 200 pods evicted together, every new pod of the same name is evicted too',
    suite: 'races',
    seconds: 20,
    bulk: true,
    needs: { alone: true },
    provokes: 'kubernetes/kubernetes#107543',
  },
  async (t) => {
    const node = await t.node();
    const pods = await t.pods(200, () => ({
      on: node,
      tolerates: ['key1:NoExecute for 1s'],
      gracePeriodSeconds: 0,
      inert: true,
    }));

    await node.taint('key1=value1:NoExecute');
    await t.settle();
    await t.waitBudget();
    await Promise.all(pods.map((pod) => pod.recreate()));
  },
);
