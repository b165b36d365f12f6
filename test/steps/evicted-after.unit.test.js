import { Timeline } from '#lib/model/history/timeline.js';
import { evictedAfter } from '#lib/script/assertions/on-pods.js';
import { Ending } from '#lib/script/runtime/ending.js';
import { Reach } from '#lib/script/runtime/reach.js';
import { TestPod } from '#lib/script/verbs/pod.js';
import { parseDuration } from '#lib/support/duration.js';
import { expect } from 'chai';
import { history } from '../support/history.js';

/** What the expectation records about a pod that went 8.02 s after its taint. The lag budget is 2 s. */
async function concluded(duration) {
  const written = history().pod(0, 'p', ['a:NoExecute for 8s']).taint(1000, 'a:NoExecute').evicted(9020, 'p');
  const recorded = [];
  const runtime = {
    unlessOwn: () => ({}),
    timeline: Timeline.of(written.entries()),
    recording: { record: (entry) => recorded.push(entry) },
    ms: parseDuration,
    until: async (isSo) => isSo(),
  };
  Object.assign(runtime, { ending: new Ending(), reach: new Reach({ timeline: runtime.timeline }) });
  const pod = new TestPod(runtime, runtime.timeline.pods.get('p'));
  const error = await evictedAfter(pod, duration).catch((thrown) => thrown);
  expect(recorded, error?.stack).to.have.length(1);
  return { passed: recorded[0].passed, stops: !!error };
}

describe('evictedAfter', () => {
  for (const duration of ['6100ms', '8s'])
    it(`passes with ${duration}`, async () => {
      expect(await concluded(duration)).to.deep.equal({ passed: true, stops: false });
    });

  for (const duration of ['5900ms', '8100ms', '9s'])
    it(`fails with ${duration}, and stops the script`, async () => {
      expect(await concluded(duration)).to.deep.equal({ passed: false, stops: true });
    });
});
