import { expect, scenario } from 'evictest';

// Either outcome is right this close to the deadline. The judge reports where it flips.
scenario(
  'untaint-at-deadline',
  {
    title: 'an untaint within milliseconds of the deadline leaves no timer behind',
    suite: 'races',
    seconds: 10,
    bulk: true,
    needs: { nodes: 2, maxNodes: 24 },
  },
  async (t) => {
    const nodes = await t.nodes();

    await Promise.all(
      nodes.map(async (node, index) => {
        const offsetMs = Math.round(-60 + (115 * index) / (nodes.length - 1));
        // One after another, so that the sweep measures the controller and not a queue.
        await t.wait(`${100 * index}ms`);
        const pod = await t.pod({ on: node, tolerates: ['key1:NoExecute for 2s'] });
        await node.taint('key1=value1:NoExecute');
        await t.waitForDeadline(pod, `${offsetMs}ms`);
        await node.untaint('key1');
        await t.waitBudget();
        if (pod.deleted) return;

        const retaint = await node.taint('key1=value1:NoExecute');
        await expect(pod).to.be.evictedAfter('2s', retaint);
      }),
    );
  },
);
