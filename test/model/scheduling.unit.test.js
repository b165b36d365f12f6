import { expect } from 'chai';
import { belongsTo } from '#lib/model/history/lives.js';
import { Timeline } from '#lib/model/history/timeline.js';
import { judge } from '#lib/model/judge.js';
import { couldHaveBeenOn } from '#lib/model/workloads/scheduling.js';
import { workloadHistory } from '../support/workload-history.js';

/** A pod of `web` is made at a time, and the scheduler binds it 10 ms later. */
const scheduled = (history, at, node, options = {}) =>
  history
    .act(at - 20, { verb: 'apply', object: 'Deployment/web' })
    .wants(at - 10, 'Deployment/web', 1)
    .podOf(at, 'Deployment/web', 'p', { node: null, ...options })
    .see(at + 10, 'p', { node, phase: 'Running', ready: true });
const onTwo = () => workloadHistory().node('n2');
const cordoned = (at) => onTwo().act(at, { verb: 'cordon', node: 'n1' });

describe("what was the scheduler's own choice", () => {
  for (const [name, history, options, could] of [
    ['an open node', onTwo(), {}, true],
    ['a cordoned node', cordoned(100), {}, false],
    ['a node that was uncordoned just before', cordoned(100).act(4900, { verb: 'uncordon', node: 'n1' }), {}, true],
    ['a node that was cordoned afterwards', cordoned(6000), {}, true],
    ['a tainted node', onTwo().taint(100, 'a:NoSchedule'), {}, false],
    ['a node whose taint it tolerates', onTwo().taint(100, 'a:NoSchedule'), { tolerates: ['a'] }, true],
    ['a node that it should avoid', onTwo().taint(100, 'a:PreferNoSchedule'), {}, false],
    [
      'a node that it does not select',
      onTwo(),
      { traits: { nodeSelector: { 'kubernetes.io/hostname': 'n2' } } },
      false,
    ],
    ['a node that is too small', onTwo(), { traits: { requests: { cpu: 5 } } }, false],
  ])
    it(`${name} ${could ? 'could' : 'could not'} have had the pod`, () => {
      const { pods, nodes } = Timeline.of(scheduled(history, 5000, 'n2', options).end(9000));
      expect(couldHaveBeenOn(pods.get('p'), nodes.get('n1'))).to.equal(could);
    });

  it('has no verdict for a pod that it put on a node which had just been cordoned', () => {
    const { verdict, reason } = judge(scheduled(cordoned(100), 200, 'n1').end(9000));
    expect(verdict).to.equal('inconclusive');
    expect(reason).to.include('on n1 at 0.21 s, before it had seen its cordon');
  });

  it('excuses no pod that it put there after a lag budget, nor one that tolerates the cordon', () => {
    expect(judge(scheduled(cordoned(100), 3000, 'n1').end(9000)).verdict).to.equal('pass');
    expect(judge(scheduled(cordoned(100), 200, 'n1', { tolerates: ['*'] }).end(9000)).verdict).to.equal('pass');
  });

  it('gives no pass to a history with a miss', () => {
    const history = scheduled(onTwo(), 200, 'n2').add(300, 'miss', { reason: 'it missed web' });
    expect(judge(history.end(9000))).to.include({ verdict: 'inconclusive', reason: 'it missed web' });
  });
});

describe('the owner of a pod', () => {
  for (const [owner, labels, isApplied, workload, belongs] of [
    ['ReplicaSet/web-5d8f7', { 'pod-template-hash': '5d8f7' }, false, 'Deployment/web', true],
    ['ReplicaSet/web-canary', {}, false, 'Deployment/web', false],
    ['ReplicaSet/web-5d8f7', { 'pod-template-hash': '5d8f7' }, true, 'Deployment/web', false],
    ['Job/backup-29384', {}, false, 'CronJob/backup', true],
    ['Job/backup-now', {}, false, 'CronJob/backup', false],
    ['Job/backup-1', {}, true, 'CronJob/backup', false],
  ])
    it(`${owner}${isApplied ? ', which the scenario created,' : ''} is ${belongs ? '' : 'not '}of ${workload}`, () => {
      const history = isApplied ? workloadHistory().act(0, { verb: 'apply', object: owner }) : workloadHistory();
      const { pods } = Timeline.of(history.pod(100, 'p', [], { owner, fields: { traits: { labels } } }).end(200));
      expect(belongsTo(pods.get('p'), workload, 'test')).to.equal(belongs);
    });
});

describe('a pod that keeps its Ready condition on a node that is not ready', () => {
  const failed = () =>
    workloadHistory()
      .deployment(0, 'web', 2)
      .add(100, 'keep-ready', { workload: 'Deployment/web', least: 1 })
      .act(200, { verb: 'set-health', node: 'n1', health: 'not-ready' })
      .add(300, 'node', { node: 'n1', taints: [], ready: 'False' });

  it('does not count for keepReady', () => {
    const { verdict, workloads } = judge(
      failed().add(900, 'node', { node: 'n1', taints: [], ready: 'True' }).end(9000),
    );
    expect([verdict, workloads[0].ready]).to.eql(['fail', { first: 2, least: 0, last: 2 }]);
  });

  it('counts for its disruption budget, as it does for the Eviction API', () => {
    const { violations, checked } = judge(
      failed().budget(50, 'web', { minAvailable: 1 }).evict(5000, 'web-0').end(9000),
    );
    expect([violations.map(({ kind }) => kind), checked.budget]).to.eql([['assertion'], 1]);
  });
});
