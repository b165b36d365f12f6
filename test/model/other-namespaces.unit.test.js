import { expect } from 'chai';
import { NeighbourBacklog } from '#lib/kube/recorder/neighbour-backlog.js';
import { outcomesOf } from '#lib/model/checks.js';
import { Timeline } from '#lib/model/history/timeline.js';
import { judge } from '#lib/model/judge.js';
import { mayWaitUntil, mostPodsAhead } from '#lib/model/rules/deadlines/unseen-backlog.js';
import { history } from '../support/history.js';

const FOREIGN = { foreign: true };
const EVICTED = { disruption: 'DeletionByTaintManager' };

/** The pod is due at 11 s. */
const watched = () =>
  history({ mode: 'watch', drainPodsPerSecond: 4 })
    .pod(0, 'p', ['a:NoExecute for 10s'], FOREIGN)
    .taint(1000, 'a:NoExecute', FOREIGN);

describe('a watch that counted a backlog of 100 pods in other namespaces', () => {
  const backlog = (from = 10_000) => watched().add(from + 15_000, 'stall', { source: 'backlog', from, pods: 100 });
  const kindsIn = (built) => judge(built.end(90_000)).violations.map(({ kind }) => kind);

  it('passes a pod that waited behind them', () => {
    expect(judge(backlog().evicted(25_000, 'p', EVICTED).end(90_000)).verdict).to.equal('pass');
  });

  it('fails one that is early, lost, or later than they can have made it', () => {
    expect(kindsIn(backlog().evicted(5000, 'p', EVICTED))).to.eql(['early']);
    expect(kindsIn(backlog())).to.eql(['never']);
    expect(kindsIn(backlog().evicted(40_000, 'p', EVICTED))).to.eql(['late']);
    expect(kindsIn(backlog(20_000).evicted(17_000, 'p', EVICTED))).to.eql(['late']);
  });
});

describe('a watch that may not read other namespaces', () => {
  function latestFor(built) {
    const timeline = Timeline.of(built.end(30_000));
    const outcomes = outcomesOf(timeline);
    return mayWaitUntil(outcomes[0], mostPodsAhead(outcomes[0], outcomes, timeline));
  }

  it('allows for as many pods as the nodes with a NoExecute taint have room for', () => {
    expect(latestFor(watched())).to.equal(13_000 + 27_500);
    expect(latestFor(watched().taint(2000, 'b:NoSchedule', { node: 'n2', ...FOREIGN }))).to.equal(13_000 + 27_500);
    expect(latestFor(watched().taint(2000, 'b:NoExecute', { node: 'n2', ...FOREIGN }))).to.equal(13_000 + 55_000);
  });

  it('allows for none once a pod that fell due later has been evicted', () => {
    const overtaken = watched().pod(0, 'q', ['a:NoExecute for 15s'], FOREIGN).evicted(16_020, 'q', EVICTED);
    expect(latestFor(overtaken)).to.equal(13_000);
  });
});

describe("other people's pods that the controller had marked before the watch began", () => {
  function countedOf(phase) {
    let counted = 0;
    const listener = { isOurs: () => false, onGrowth: (_, pods) => (counted = pods) };
    const backlog = new NeighbourBacklog({ version: '1.34.3' }, new Map(), listener);
    const conditions = [{ type: 'DisruptionTarget', status: 'True', reason: EVICTED.disruption }];
    for (let uid = 0; uid < 15; uid += 1)
      backlog.sawPod({ metadata: { uid, deletionTimestamp: 'soon' }, status: { phase, conditions } }, false);
    return counted;
  }

  it('are a backlog as they are deleted, and not as they shut down', () => {
    expect(['Running', 'Failed'].map(countedOf)).to.eql([15, 0]);
  });
});
