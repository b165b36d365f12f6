import { scenario } from 'evictest';

// The controller's queue makes most of these pods late by design. So the rule is: none early, none lost, and the
// backlog worked off at a stated rate.
for (const [id, count] of [
  ['mass-eviction', 500],
  ['mass-eviction-5000', 5000],
] as const) {
  scenario(
    id,
    {
      title: `${count} pods on 50 nodes are all evicted, none early`,
      suite: 'scale',
      seconds: count / 50,
      bulk: true,
      needs: { nodes: 50, alone: true },
    },
    async (t) => {
      const nodes = await t.nodes();
      await t.pods(count, (index) => ({
        on: nodes[index % nodes.length],
        tolerates: ['drain:NoExecute for 2s'],
        gracePeriodSeconds: 0,
      }));
      await Promise.all(nodes.map((node) => node.taint('drain=now:NoExecute')));
    },
  );
}
