import { scenario } from 'evictest';

// The controller may or may not notice the gap. The judge allows both timers, and says which it was.
scenario(
  'instant-retaint',
  { title: 'an untaint and a retaint with no pause leave one timer running', suite: 'races', seconds: 9 },
  async (t) => {
    const node = await t.node();
    await t.pod({ on: node, tolerates: ['key1:NoExecute for 6s'] });

    await node.taint('key1=value1:NoExecute');
    await t.wait('3s');
    await node.untaint('key1');
    await node.taint('key1=value1:NoExecute');
  },
);
