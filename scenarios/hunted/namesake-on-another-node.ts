import { expect, scenario } from 'evictest';

// The controller ignores the news of a deletion if the name is by then on another node.
scenario(
  'namesake-on-another-node',
  {
    title: "a deleted pod's timer is dropped once the watch has shown its namesake on a clean node",
    suite: 'races',
    seconds: 10,
    needs: { nodes: 2, faults: true },
    provokes: 'evictest/stale-pod-watch',
  },
  async (t) => {
    const [tainted, clean] = [await t.node(), await t.node()];
    const first = await t.pod({ on: tainted, name: 'web-0', tolerates: ['key1:NoExecute for 7s'] });
    await tainted.taint('key1=value1:NoExecute');
    await t.wait('500ms');

    const watch = t.faults.holdWatch(first);
    const second = await first.recreate({ on: clean });
    watch.release();
    await expect(second).to.keepRunning('9s');
  },
);
