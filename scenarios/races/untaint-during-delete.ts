import { expect, scenario } from 'evictest';

scenario(
  'untaint-during-delete',
  {
    title: 'an untaint while a DELETE is in flight still saves the pods that are not yet due',
    suite: 'races',
    seconds: 11,
    needs: { faults: true },
  },
  async (t) => {
    const node = await t.node();
    const due = await t.pod({ on: node, tolerates: ['key1:NoExecute for 1s'] });
    const notDue = await t.pod({ on: node, tolerates: ['key1:NoExecute for 7s'] });
    const request = t.faults.holdRequest('DELETE', due);

    await node.taint('key1=value1:NoExecute');
    await t.faults.untilCall('DELETE', due);
    await node.untaint('key1');
    await t.wait('500ms');
    request.release();

    await due.untilEvicted();
    await expect(notDue).to.keepRunning('8s');
  },
);
