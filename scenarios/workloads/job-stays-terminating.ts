import { expect, scenario } from 'evictest';

scenario(
  'job-stays-terminating',
  {
    title: 'an evicted pod of a parallel Job is gone before the back-off of that Job ends',
    seconds: 14,
    needs: { workloads: true },
    provokes: 'kubernetes/kubernetes#139428',
  },
  async (t) => {
    const node = await t.node();
    const job = await t.job({ name: 'batch', replicas: 2, spec: { completions: 2 } });
    const [evicted, busy] = job.pods;
    if (!evicted || !busy) throw new Error('The Job does not have two pods.');
    await busy.tolerate('drain:NoExecute');

    const taint = await node.taint('drain=now:NoExecute');
    await expect(evicted).to.be.evictedAfter('0s', taint);
    // The back-off is 10 s.
    await expect(evicted).to.be.gone('7s');
  },
);
