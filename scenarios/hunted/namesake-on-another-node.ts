import { expect, scenario } from 'evictest';

// The controller ignores a deletion if the name is by then on another node. That is a race inside the controller, which
// it loses for about 1 pod in 3. So there are ten pods, and another round if none of them shows the bug.
const ROUNDS = 5;

scenario(
  'namesake-on-another-node',
  {
    title: "a deleted pod's timer is dropped once the watch has shown a new pod of its name on a clean node",
    suite: 'races',
    seconds: 12,
    evictions: 10,
    needs: { nodes: 2, faults: true },
    provokes: 'evictest/stale-pod-watch',
  },
  async (t) => {
    const [tainted, clean] = [await t.node(), await t.node()];
    for (let round = 1; round <= ROUNDS; round += 1) {
      const firsts = await t.pods(10, () => ({ on: tainted, tolerates: ['key1:NoExecute for 8s'] }));
      await tainted.taint('key1=value1:NoExecute');
      await t.wait('500ms');

      const watches = firsts.map((pod) => t.faults.holdWatch(pod));
      const seconds = await Promise.all(firsts.map((pod) => pod.recreate({ on: clean })));
      for (const watch of watches) watch.release();
      await Promise.all(seconds.map((pod) => expect(pod).to.keepRunning('10s')));

      await tainted.untaint('key1');
      await t.waitBudget();
    }
  },
);
