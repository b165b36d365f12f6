import { expect } from 'chai';
import { evictest, folderWith } from '../support/cli.js';
import { outcomesOf } from '../support/expected-verdicts.js';
import { sharedControlPlane } from '../support/shared-control-plane.js';
import { workload } from './manifests.js';

function evictsOnePod(spec, finalizers) {
  const job = workload('Job', 'batch', { parallelism: 2, completions: 2, ...spec }, { restartPolicy: 'Never' });
  job.spec.template.metadata.finalizers = finalizers;
  return JSON.stringify({ steps: [{ create: job }, { evict: 'batch', count: 1, timeout: '4s' }] });
}

describe("an eviction that gives up on a parallel Job's pod", () => {
  it('is the known bug only if nothing else keeps the pod', async () => {
    const { kubeconfig } = await sharedControlPlane();
    const files = {
      'plain.json': evictsOnePod(),
      'per-index.json': evictsOnePod({ completionMode: 'Indexed', backoffLimitPerIndex: 2 }),
      'own-finalizer.json': evictsOnePod({}, ['example.com/hold']),
    };
    const args = ['run', ...Object.keys(files), '--kubeconfig', kubeconfig, '--simulated-nodes'];
    const { run, all } = await evictest(args, { cwd: folderWith(files) });
    expect(outcomesOf(run.results), all).to.deep.equal({
      plain: 'kubernetes/kubernetes#139428',
      'per-index': 'fail',
      'own-finalizer': 'fail',
    });
  });
});
