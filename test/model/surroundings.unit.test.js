import { judge } from '#lib/model/judge.js';
import { settledAt } from '#lib/model/settling.js';
import { Timeline } from '#lib/model/history/timeline.js';
import { expect } from 'chai';
import { history } from '../support/history.js';
import { outcomeOf } from './outcome.js';

const BY_CONTROLLER = { disruption: 'DeletionByTaintManager' };

/** The pod is due at 11 s. */
const tainted = (start, options) =>
  history(start).pod(0, 'p', ['a:NoExecute for 10s'], options).taint(1000, 'a:NoExecute', options);

describe("a backlog of other people's pods", () => {
  const backlog = (from, to) => tainted().add(to, 'stall', { source: 'backlog', from, pods: 100 });

  it('excuses lateness of its own length, and is named', () => {
    const { verdict, reason } = judge(backlog(10_000, 25_000).evicted(26_500, 'p').end(60_000));
    expect(verdict).to.equal('inconclusive');
    expect(reason).to.match(/^a backlog .*100 evictions in 15/);
  });

  it('excuses no more than that, and no pod that stays', () => {
    expect(outcomeOf(backlog(10_000, 25_000).evicted(27_500, 'p').end(60_000))).to.equal('fail late');
    expect(outcomeOf(backlog(10_000, 25_000).end(60_000))).to.equal('fail never');
  });

  it('excuses nothing if it was over before the pod was due', () => {
    expect(outcomeOf(backlog(0, 9000).evicted(15_000, 'p').end(60_000))).to.equal('fail late');
  });

  it('excuses no early eviction, and none after a timely untaint', () => {
    expect(outcomeOf(backlog(0, 25_000).evicted(9000, 'p').end(60_000))).to.equal('fail early');
    const untainted = backlog(0, 25_000).taint(3000, 'a:NoExecute-');
    expect(outcomeOf(untainted.evicted(11_500, 'p').end(60_000))).to.equal('fail spurious');
  });

  it('leaves an eviction that came on time a pass', () => {
    expect(outcomeOf(backlog(0, 11_200).evicted(11_100, 'p').end(60_000))).to.equal('pass');
  });

  it('is waited through', () => {
    expect(settledAt(Timeline.of(backlog(10_000, 25_000).add(2000, 'settling').entries()))).to.be.above(27_000);
  });
});

describe('a round trip of 500 ms', () => {
  const far = () => tainted({ roundTripMs: 500 }, { ackMs: 500, seenMs: 500 });

  it('is part of the time at which a prompt eviction is seen, and widens the window no further', () => {
    const seenAt = (at) => outcomeOf(far().evicted(at, 'p').end(60_000));
    expect([11_100, 11_500, 13_400, 13_600].map(seenAt)).to.deep.equal(['fail early', 'pass', 'pass', 'fail late']);
  });

  it('is not held against the controller when it made an untaint come too late', () => {
    const claim = { uid: 'p', outcome: 'stays', window: { from: 11_400, to: 20_000 } };
    const slow = far().taint(10_900, 'a:NoExecute-', { ackMs: 500, seenMs: 500 }).evicted(11_520, 'p');
    expect(outcomeOf(slow.failedAssertion(11_530, 'keepRunning', 'running', { claim }).end(60_000))).to.equal(
      'inconclusive',
    );
  });
});

describe('a restart that a watch observed', () => {
  const restarted = (at, fields, start) =>
    tainted({ mode: 'watch', ...start }, { foreign: true }).add(at, 'restart', {
      id: 1,
      sign: 'nodes',
      from: 0,
      ...fields,
    });
  const evictedAt = (builder, at) => outcomeOf(builder.evicted(at, 'p', BY_CONTROLLER).end(60_000));

  it('explains a toleration that is counted again, and nothing later', () => {
    expect(evictedAt(restarted(8000), 18_000)).to.equal('known #108268');
    expect(evictedAt(restarted(8000), 30_000)).to.equal('fail late');
    expect(evictedAt(restarted(8000), 8500)).to.equal('fail early');
  });

  it('explains it also where the pod fell due while no controller ran', () => {
    expect(evictedAt(restarted(20_000), 30_000)).to.equal('known #108268');
  });

  it('does not blame a controller that may not have been running', () => {
    const untolerated = (fields) =>
      history({ mode: 'watch' })
        .pod(0, 'p', [], { foreign: true })
        .taint(5000, 'a:NoExecute', { foreign: true })
        .add(15_000, 'restart', { id: 1, sign: 'nodes', from: 0, ...fields });
    expect(evictedAt(untolerated(), 15_100)).to.equal('inconclusive');
    expect(evictedAt(untolerated({ sign: 'lease', from: 3000, awayFrom: 4000 }), 15_100)).to.equal('pass');
    expect(evictedAt(untolerated({ sign: 'lease', from: 12_000, awayFrom: 13_000 }), 15_100)).to.equal('fail late');
  });
});

describe("a watch's deletions", () => {
  const deleterOf = (fields, { kubernetes = '1.34.3', at = 5000, owner } = {}) =>
    judge(tainted({ mode: 'watch', kubernetes }, { foreign: true, owner }).evicted(at, 'p', fields).end(60_000))
      .deletions[0].by;

  it("go by the pod's condition", () => {
    const reasons = [
      'DeletionByTaintManager',
      'EvictionByEvictionAPI',
      'PreemptionByScheduler',
      'DeletionByPodGC',
      'Other',
    ];
    expect(reasons.map((disruption) => deleterOf({ disruption }))).to.deep.equal([
      'taint-controller',
      'eviction-api',
      'preemption',
      'garbage-collector',
      'unknown',
    ]);
  });

  it('name a user only where nothing in Kubernetes can have done it', () => {
    expect(deleterOf({})).to.equal('user');
    expect(deleterOf({}, { owner: 'ReplicaSet/web' })).to.equal('unknown');
    expect(deleterOf({ phase: 'Succeeded' })).to.equal('unknown');
    expect(deleterOf({}, { kubernetes: '1.25.3' })).to.equal('unknown');
  });

  it('go by the deadline where Kubernetes sets no condition', () => {
    expect(deleterOf({}, { kubernetes: '1.25.3', at: 11_100 })).to.equal('taint-controller');
  });
});
