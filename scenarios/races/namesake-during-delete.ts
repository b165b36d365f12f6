import { expect, scenario } from 'evictest';

scenario(
  'namesake-during-delete',
  {
    title: "a pod created while its namesake's DELETE is in flight gets a timer",
    suite: 'races',
    seconds: 10,
    needs: { faults: true },
    provokes: 'evictest/namesake-during-delete',
  },
  async (t) => {
    const node = await t.node();
    const first = await t.pod({ on: node, name: 'web-0', tolerates: ['key1:NoExecute for 1s'], gracePeriodSeconds: 0 });
    // With the watch held too, the controller meets the deletion and the new pod as one change.
    const watch = t.faults.holdWatch(first);
    const reply = t.faults.holdReply('DELETE', first);

    await node.taint('key1=value1:NoExecute');
    await reply.untilFired();
    const second = await first.recreate({ wait: false });
    await t.wait('300ms');
    watch.release();
    await t.wait('500ms');
    reply.release();
    await expect(second).to.be.evictedAfter('1s', second.bound);
  },
);
