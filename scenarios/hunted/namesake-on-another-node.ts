import { expect, scenario } from 'evictest';

// The controller ignores the news of a deletion if the name is by then on another node. Whether it is, for any one
// pod, is a race inside the controller, so there are several.
scenario(
  'namesake-on-another-node',
  {
    title: "a deleted pod's timer is dropped once the watch has shown its namesake on a clean node",
    suite: 'races',
    seconds: 12,
    evictions: 10,
    needs: { nodes: 2, faults: true },
    provokes: 'evictest/stale-pod-watch',
  },
  async (t) => {
    const [tainted, clean] = [await t.node(), await t.node()];
    const firsts = await t.pods(10, () => ({ on: tainted, tolerates: ['key1:NoExecute for 8s'] }));
    await tainted.taint('key1=value1:NoExecute');
    await t.wait('500ms');

    const watches = firsts.map((pod) => t.faults.holdWatch(pod));
    const seconds = await Promise.all(firsts.map((pod) => pod.recreate({ on: clean })));
    for (const watch of watches) watch.release();
    await Promise.all(seconds.map((pod) => expect(pod).to.keepRunning('10s')));
  },
);
