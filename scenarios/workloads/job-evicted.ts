import { expect, scenario } from 'evictest';

scenario(
  'job-evicted',
  {
    title: "a Job's evicted pod counts as failed, and runs again when the node is clean",
    seconds: 14,
    needs: { workloads: true },
  },
  async (t) => {
    const node = await t.node();
    const job = await t.job({ name: 'batch' });
    const pod = job.podOn(node);

    const taint = await node.taint('drain=now:NoExecute');
    await expect(pod).to.be.evictedAfter('0s', taint);
    if (t.versionAtLeast('1.26.0')) await expect(job).to.reportStatus('failed', 1);

    await node.untaint('drain');
    // The Job controller backs off for 10 s after a failure.
    await expect(job).to.runOn(node, '40s');
  },
);
