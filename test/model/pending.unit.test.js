import { expect } from 'chai';
import { placementOf } from '#lib/kube/placement.js';
import { stateOfPod } from '#lib/kube/recorder/pod-state.js';
import { Timeline } from '#lib/model/history/timeline.js';
import { parseQuantity } from '#lib/model/kubernetes/resources.js';
import { whyPending } from '#lib/model/workloads/pending-words.js';
import { workloadHistory } from '../support/workload-history.js';

const CORDON = 'node.kubernetes.io/unschedulable:NoSchedule';
const twoNodes = () => workloadHistory().node('n2', { labels: { pool: 'db' } });

function why(script, traits, { unschedulable, ...options } = {}) {
  script.podOf(1000, 'Deployment/web', 'p', { node: null, traits, ...options }).see(1001, 'p', { unschedulable });
  const timeline = Timeline.of(script.entries());
  return whyPending(timeline.pods.get('p'), timeline);
}

describe('why a pod is Pending', () => {
  it('names the taints that it does not tolerate, once each', () => {
    const script = twoNodes()
      .taint(0, 'a=1:NoExecute b:NoSchedule c:PreferNoSchedule')
      .taint(0, 'a=1:NoExecute', { node: 'n2' });
    expect(why(script, {}, { tolerates: ['b'] })).to.equal('as it does not tolerate a=1:NoExecute');
  });

  it('calls a cordon a cordon', () => {
    expect(why(workloadHistory().taint(0, CORDON))).to.equal('as every node that it could run on is cordoned');
  });

  it('blames the request, and no taint, while a node without the taint is there', () => {
    expect(why(twoNodes().taint(0, 'a:NoSchedule'), { requests: { memory: 2 ** 20, cpu: 9999 } })).to.equal(
      'as it requests 9999 CPUs, and no node that it could run on has more than 4 CPUs free',
    );
  });

  it('counts what other pods have taken until they are gone, and names a taint on a node with room', () => {
    const full = () =>
      twoNodes()
        .taint(0, 'a:NoSchedule', { node: 'n2' })
        .podOf(1, 'Pod/big', 'big', { traits: { requests: { memory: 7.5 * 2 ** 30 } } });
    const traits = { requests: { memory: 2 ** 30 } };
    expect(why(full().evicted(500, 'big'), traits)).to.match(
      /1Gi of memory.* 512Mi of memory free; a node that would fit has a:NoSchedule/,
    );
    expect(why(full().see(500, 'big', { gone: true }), traits)).to.equal('as the scheduler has not yet placed it');
  });

  it('names only the label that no node has', () => {
    expect(why(twoNodes(), { nodeSelector: { pool: 'db', disk: 'ssd' } })).to.equal(
      'as no node matches its nodeSelector disk=ssd',
    );
    const nodeAffinity = [{ matchExpressions: [{ key: 'pool', operator: 'In', values: ['a', 'b'] }] }];
    expect(why(twoNodes(), { nodeAffinity })).to.equal('as no node matches its node affinity pool in (a, b)');
  });

  it('blames the taint of the pool that it selects, and not that of another', () => {
    const script = twoNodes().taint(0, 'other:NoSchedule').taint(0, 'db:NoSchedule', { node: 'n2' });
    expect(why(script, { nodeSelector: { pool: 'db' } })).to.equal('as it does not tolerate db:NoSchedule');
  });

  it('names an anti-affinity, with the cordon that leaves it no other node', () => {
    const antiAffinity = [{ labelSelector: { matchLabels: { app: 'web' } }, topologyKey: 'kubernetes.io/hostname' }];
    expect(why(twoNodes().deployment(0, 'web', 1).taint(50, CORDON, { node: 'n2' }), { antiAffinity })).to.equal(
      'as its pod anti-affinity by kubernetes.io/hostname rules out every node that it could run on; a node that would fit is cordoned',
    );
  });

  it('says when there is no node', () => {
    expect(why(workloadHistory().add(5, 'node', { node: 'n1', taints: [], ready: 'True', gone: true }))).to.equal(
      'as there is no node',
    );
  });

  it("quotes the scheduler for the rest, without what it says of other scenarios' nodes", () => {
    const said = (message) => {
      const conditions = [{ type: 'PodScheduled', status: 'False', message }];
      const { unschedulable } = stateOfPod({ metadata: {}, spec: { containers: [] }, status: { conditions } });
      return why(twoNodes().taint(0, 'a:NoSchedule'), {}, { unschedulable });
    };
    expect(
      said(
        '0/9 nodes are available: pod has unbound immediate PersistentVolumeClaims. preemption: 0/9 nodes are available: 9 Preemption is not helpful.',
      ),
    ).to.equal('as the scheduler says: pod has unbound immediate PersistentVolumeClaims');
    expect(
      said(
        "0/9 nodes are available: 1 node(s) had taint {a.b/c: }, that the pod didn't tolerate, 1 Insufficient nvidia.com/gpu, 7 node(s) didn't match Pod's node affinity/selector.",
      ),
    ).to.equal('as the scheduler says: Insufficient nvidia.com/gpu');
  });
});

describe("a pod's requests", () => {
  it('reads quantities', () => {
    expect(['250m', '2', '1.5Gi', '1e3', '1E', '100k', '5u'].map(parseQuantity)).to.deep.equal([
      0.25,
      2,
      1.5 * 2 ** 30,
      1000,
      1e18,
      1e5,
      5e-6,
    ]);
  });

  it('adds up containers, sidecars and overhead, unless an init container needs more', () => {
    const needing = (cpu, more) => ({ resources: { requests: { cpu } }, ...more });
    const cpuWith = (init) =>
      placementOf({
        containers: [needing('1'), needing('2')],
        initContainers: [needing('500m', { restartPolicy: 'Always' }), needing(init)],
        overhead: { cpu: '250m' },
      }).requests.cpu;
    expect([cpuWith('1'), cpuWith('8')]).to.deep.equal([3.75, 8.75]);
  });
});
