import { expect } from 'chai';
import { stateOfPod } from '#lib/kube/recorder/pod-state.js';
import { Timeline } from '#lib/model/history/timeline.js';
import { missingVolumeRule } from '#lib/model/rules/missing-volumes.js';
import { whyPending } from '#lib/model/workloads/pending-words.js';
import { workloadHistory } from '../support/workload-history.js';

const ZONE = 'topology.kubernetes.io/zone';
const USES = { claims: ['data'] };
const timelineOf = (script) => Timeline.of(script.entries());
const namespaceOf = (script) => [...timelineOf(script).pods.values()][0].namespace;
const why = (script) => {
  const timeline = timelineOf(script);
  return whyPending(timeline.pods.get('new'), timeline);
};

describe('a pod that waits for its volume', () => {
  /** The volume is attached to n1, where `old` has used it. */
  const waitingOnN2 = () => {
    const script = workloadHistory()
      .node('n2')
      .podOf(1, 'Deployment/web', 'old', { traits: USES })
      .podOf(900, 'Deployment/web', 'new', { node: 'n2', traits: USES })
      .see(901, 'new', { phase: 'Pending', ready: undefined });
    return script.add(950, 'volume', { namespace: namespaceOf(script), claim: 'data', heldBy: 'n1' });
  };

  it('names the pod that uses it on another node', () => {
    expect(why(waitingOnN2())).to.include('ReadWriteOnce, and pod old uses it on node n1 (Multi-Attach error)');
  });

  it('is only starting while a working node gives the volume up', () => {
    expect(why(waitingOnN2().evicted(960, 'old'))).to.equal('as it has not yet started');
  });

  it('names the failed node, and the Terminating pod that holds the volume there', () => {
    const script = waitingOnN2().evicted(960, 'old').add(970, 'node', { node: 'n1', taints: [], ready: 'Unknown' });
    expect(why(script)).to.match(/failed node n1 .* 6 minutes after pod old is gone/);
  });

  it("quotes the controller's warning where the volume is real", () => {
    const script = workloadHistory()
      .node('n2', { simulated: false })
      .podOf(900, 'Deployment/web', 'new', { node: 'n2', traits: USES })
      .see(901, 'new', { phase: 'Pending', ready: undefined });
    const about = { object: 'Pod/new', namespace: namespaceOf(script) };
    script
      .add(950, 'event', { ...about, reason: 'FailedAttachVolume', message: 'Multi-Attach error for volume "v"' })
      .add(960, 'event', { ...about, reason: 'FailedMount', message: 'Unable to attach or mount volumes: timed out' });
    expect(why(script)).to.equal('as it has not yet started: Multi-Attach error for volume "v"');
  });

  for (const reason of [
    "node(s) didn't match PersistentVolume's node affinity",
    'node(s) had volume node affinity conflict',
  ])
    it(`keeps the scheduler's "${reason}", without its counts`, () => {
      const message = `0/9 nodes are available: 1 ${reason}, 1 node(s) were unschedulable, 7 node(s) had untolerated taint {evictest/fence: }. not found`;
      const conditions = [{ type: 'PodScheduled', status: 'False', message }];
      expect(stateOfPod({ metadata: {}, spec: { containers: [] }, status: { conditions } }).unschedulable).to.equal(
        reason,
      );
    });
});

describe('a pod that runs without its volume', () => {
  const moved = (zones, { oldStays = false, before = (script) => script } = {}) => {
    const traits = { lacksVolumeOf: 'zone' };
    const script = workloadHistory()
      .node('n2', { labels: { [ZONE]: zones[0] } })
      .node('n3', { labels: { [ZONE]: zones[1] } })
      .podOf(1, 'Deployment/web', 'old', { node: 'n2', traits });
    before(script);
    if (!oldStays) script.evicted(800, 'old');
    script.podOf(900, 'Deployment/web', 'new', { node: 'n3', traits });
    return missingVolumeRule(timelineOf(script), [])
      .map(({ reason }) => reason)
      .join();
  };

  it('leaves no doubt after a move within a zone', () => expect(moved(['a', 'a'])).to.equal(''));
  it('leaves a doubt in another zone', () => expect(moved(['a', 'b'])).to.include('may be tied to zone a'));

  it('leaves a doubt while the old pod runs', () => {
    expect(moved(['a', 'a'], { oldStays: true })).to.include('may still be in use on node n2');
  });

  it('leaves a doubt after its node has failed', () => {
    const before = (script) => script.add(500, 'action', { id: 99, verb: 'set-health', node: 'n2', health: 'silent' });
    expect(moved(['a', 'a'], { before })).to.include('may still be attached to the failed node n2');
  });
});
