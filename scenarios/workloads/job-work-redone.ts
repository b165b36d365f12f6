import { expect, scenario } from 'evictest';

scenario(
  'job-work-redone',
  {
    title: 'a Job does not redo the work of a finished pod that is evicted',
    seconds: 6,
    needs: { workloads: true, kubelet: 'simulated' },
    provokes: 'kubernetes/kubernetes#96363',
  },
  async (t) => {
    const node = await t.node();
    const job = await t.job({ name: 'batch', replicas: 2, spec: { completions: 2 } });
    const [done, busy] = job.pods;
    if (!done || !busy) throw new Error('The Job does not have two pods.');
    await busy.tolerate('drain:NoExecute');
    await done.finish();
    await expect(job).to.reportStatus('succeeded', 1);

    const taint = await node.taint('drain=now:NoExecute');
    await expect(done).to.be.evictedAfter('0s', taint);
    await t.waitBudget();
    await expect(job).to.reportStatus('succeeded', 1, '1s');
    await expect(job).to.have.nothingPending('1s');
  },
);
