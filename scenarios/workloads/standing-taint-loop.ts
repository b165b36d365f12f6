import { expect, scenario } from 'evictest';

scenario(
  'standing-taint-loop',
  {
    title: 'each replacement that lands on a tainted node gets its own toleration',
    seconds: 12,
    needs: { workloads: true },
  },
  async (t) => {
    const node = await t.node();
    const web = await t.deployment({ name: 'web', tolerates: ['spot:NoExecute for 3s'] });
    await node.taint('spot:NoExecute');

    for (let turn = 0; turn < 3; turn += 1) {
      await expect(web).to.runOn(node);
      await expect(web.podOn(node)).to.be.evictedAfter('3s');
    }
  },
);
