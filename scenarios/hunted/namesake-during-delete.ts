import { expect, scenario } from 'evictest';

// It strikes if the controller meets the deletion and the new pod as one change. For any one pod that is a race inside
// the controller, so there are several.
scenario(
  'namesake-during-delete',
  {
    title: "a pod created while its namesake's DELETE is in flight gets a timer",
    suite: 'races',
    seconds: 12,
    evictions: 20,
    needs: { faults: true },
    provokes: 'evictest/namesake-during-delete',
  },
  async (t) => {
    const node = await t.node();
    const firsts = await t.pods(10, () => ({ on: node, tolerates: ['key1:NoExecute for 1s'], gracePeriodSeconds: 0 }));
    const watches = firsts.map((pod) => t.faults.holdWatch(pod));
    const replies = firsts.map((pod) => t.faults.holdReply('DELETE', pod));

    await node.taint('key1=value1:NoExecute');
    await Promise.all(firsts.map((pod) => pod.untilGone()));
    const seconds = await Promise.all(firsts.map((pod) => pod.recreate()));
    for (const watch of watches) watch.release();
    await t.wait('500ms');
    for (const reply of replies) reply.release();
    await Promise.all(seconds.map((pod) => expect(pod).to.be.evictedAfter('1s', pod.bound)));
  },
);
