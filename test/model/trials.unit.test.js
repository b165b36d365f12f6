import { expect } from 'chai';
import { causeOf } from '#lib/history/results.js';
import { factsOf } from '#lib/kube/recorder/facts.js';
import { Timeline } from '#lib/model/history/timeline.js';
import { judge } from '#lib/model/judge.js';
import { cleanOutcomeOf } from '#lib/model/rules/trials/clean-outcome.js';
import { racesWithAStep } from '#lib/model/rules/trials/program.js';
import { afterDelays } from '#lib/model/waits.js';
import { FAILED, operatorHistory } from './operator-history.js';

const BY = 'operator/store';
const MAINTENANCE = { group: 'example.com', resource: 'maintenances', name: 'm' };
const END = 60_000;

/** An operator with no `evicts`, and one pod on n1. */
const run = (clean, pod = {}) =>
  operatorHistory({
    namespace: 'test',
    operators: [{ name: 'store', evicts: [], callsRecorded: true }],
    trial: { operator: 'store', clean },
  }).pod(0, 'p', [], pod);

function faulted(history, { from = 1100, to = 5000, fault = 'fail', aim, change } = {}) {
  const fields = {
    id: 1,
    fault,
    target: 'it',
    aim: { operator: 'store', ...aim },
    name: 'refuse delete pods/p of store',
  };
  history.add(from, 'fault', { ...fields, state: 'fired' }).add(to, 'fault', { ...fields, state: 'ended' });
  return change ? history.add(1999, 'meanwhile', { id: 1, change }) : history;
}

const told = (history, at, resource, name, fields) =>
  history.add(at, 'told', { by: BY, resource, name, change: 'modified', ...fields });
const ended = (history, objects = {}, at = END) =>
  history.add(6000, 'settling').add(at, 'end-state', { objects }).end(at);
const causesOf = (entries) => judge(entries).violations.map(causeOf);
const learn = (...runs) => cleanOutcomeOf(runs.map((entries) => Timeline.of(entries)));

describe('the rules for a trial', () => {
  describe('same end', () => {
    const withStatus = (history, status, at) =>
      ended(
        history.sent(100, 'm', { ...MAINTENANCE, method: 'PUT' })(110, 200),
        { 'maintenances/m': { count: '1', ...status } },
        at,
      );
    const clean = learn(
      ...['#a', '#a', '#b'].map((id) => withStatus(run(), { 'status.phase': 'Done', 'status.id': id })),
    );

    it('compares what the clean runs agree on, and nothing else', () => {
      const status = { 'status.phase': 'Done', 'status.id': '#c', 'status.more': '#d' };
      expect(judge(withStatus(faulted(run(clean)), status)).verdict).to.equal('pass');
      const { violations } = judge(withStatus(faulted(run(clean)), { ...status, 'status.phase': 'Running' }));
      expect(violations.map(({ message }) => message)).to.eql([
        'expected the end of the clean runs: maintenances/m has status.phase = Done; at 60.00 s, maintenances/m has status.phase = Running',
      ]);
    });

    it('takes a missing condition for a false one, but not for a true one', () => {
      const verdictWithout = (status) => {
        const condition = { 'status.conditions[Busy].status': status, 'status.conditions[Busy].type': 'Busy' };
        const agreed = learn(withStatus(run(), condition), withStatus(run(), condition));
        return judge(withStatus(faulted(run(agreed)), {})).verdict;
      };
      expect(['False', 'True'].map(verdictWithout)).to.eql(['pass', 'fail']);
    });

    it('finds a finalizer or an object that the clean runs do not have', () => {
      const held = withStatus(faulted(run(clean)), { 'status.phase': 'Done', 'finalizer a/b': 'yes' });
      expect(causesOf(held)).to.eql(['unexplained-different-end-maintenances-finalizer-after-a-failed-request']);
      const madeAt = (at) =>
        faulted(run(clean)).sent(at, 'copy', { method: 'POST', resource: 'configmaps' })(at + 10, 201);
      const objects = { 'maintenances/m': { count: '1', 'status.phase': 'Done' }, 'configmaps/copy': { count: '1' } };
      expect(judge(ended(madeAt(2000), objects)).violations[0].observed).to.include('configmaps/copy exists');
      expect(judge(ended(madeAt(200), objects)).verdict, 'it was made before the fault').to.equal('pass');
    });

    it('is neither red nor green before the back-off is over', () => {
      const entries = withStatus(faulted(run(clean)), { 'status.phase': 'Running' }, 20_000);
      expect(judge(entries)).to.include({ verdict: 'inconclusive' });
    });
  });

  describe('with the custom resource deleted meanwhile', () => {
    const undone = (pod) =>
      told(
        faulted(run(undefined, pod).changed(1000, 'Maintenance/m', 'apply'), { change: 'undo' }).changed(
          2000,
          'Maintenance/m',
          'remove',
        ),
        2010,
        'maintenances',
        'm',
      );

    it('finds a late deletion of a pod, unless the resource owns that pod', () => {
      expect(causesOf(ended(undone().deleted(4100, 'p')))).to.eql(['unexplained-cancelled-delete-pods']);
      expect(causesOf(ended(undone({ owner: 'Maintenance/m' }).deleted(4100, 'p')))).to.eql([]);
    });

    it('only remarks on a deletion within the lag budget', () => {
      const { verdict, remarks } = judge(ended(undone().deleted(3900, 'p')));
      expect([verdict, remarks.some(({ topic }) => topic === 'stale cache')]).to.eql(['pass', true]);
    });

    it('finds a finalizer that keeps the resource, and a cordon', () => {
      const history = undone().sent(1050, 'm', { ...MAINTENANCE, method: 'PUT' })(1060, 200);
      history.sent(1070, 'n1', { method: 'PATCH', resource: 'nodes' })(1080, 200);
      history.taint(1090, 'node.kubernetes.io/unschedulable:NoSchedule', { foreign: true });
      const facts = { count: '1', deleting: 'yes', 'finalizer a/b': 'yes', 'finalizer foregroundDeletion': 'yes' };
      expect(causesOf(ended(history, { 'maintenances/m': facts }))).to.eql([
        'unexplained-left-behind-cordon',
        'unexplained-left-behind-finalizer-maintenances',
      ]);
    });

    it('does not count an expectation that no longer applies', () => {
      expect(causesOf(ended(undone().failedAssertion(3000, 'evicted')))).to.eql([]);
      expect(causesOf(ended(undone().failedAssertion(1500, 'evicted')))).to.have.length(1);
    });
  });

  it('finds an object that the program deletes after an untaint in the clean runs, and has left', () => {
    const fence = { group: 'example.com', resource: 'fences', name: 'f' };
    const fenced = (history) =>
      history
        .taint(1000, FAILED)
        .sent(1100, 'f', { ...fence, method: 'POST' })(1110, 201)
        .taint(2000, `${FAILED}-`);
    const clean = learn(ended(fenced(run()).sent(2100, 'f', fence)(2110, 200), { 'fences/f': { count: '0' } }));
    const trial = (count) => ended(fenced(faulted(run(clean), { change: 'undo' })), { 'fences/f': { count } });
    expect([causesOf(trial('0')), causesOf(trial('1'))]).to.eql([[], ['unexplained-left-behind-fences']]);
  });

  it('takes an untaint for no cancellation where a later step gave another reason', () => {
    const history = (reason) => {
      const tainted = faulted(run().pod(0, 'q').taint(500, FAILED), { change: 'undo' }).taint(2000, `${FAILED}-`);
      return ended(told(reason ? tainted.delete(1000, 'q') : tainted, 2030, 'nodes', 'n1').deleted(5000, 'p'));
    };
    expect([causesOf(history(true)), causesOf(history(false))]).to.eql([[], ['unexplained-cancelled-delete-pods']]);
  });

  it("excuses the file's expectation only if the fault hid the step from the program", () => {
    const history = (name) =>
      faulted(run().changed(500, 'Maintenance/m'), { from: 510, fault: 'hold-watch', aim: { ...MAINTENANCE, name } })
        .deleted(3000, 'p')
        .failedAssertion(3020, 'running');
    expect(judge(ended(history('m'))).verdict).to.equal('pass');
    expect(causesOf(ended(history('other')))).to.eql(['unexplained-assertion-running-after-a-delay']);
  });

  it('finds a deletion that takes a later object of any kind', () => {
    const history = (knows) => {
      const one = told(faulted(run()), 100, 'persistentvolumeclaims', 'data', { uid: 'old' });
      if (knows) told(one, 1000, 'persistentvolumeclaims', 'data', { uid: 'new' });
      const call = { id: 5, by: BY, method: 'DELETE', resource: 'persistentvolumeclaims', name: 'data' };
      return ended(one.add(1100, 'call', call).add(5000, 'reply', { id: 5, status: 200, uid: 'new' }));
    };
    expect(causesOf(history(false))).to.eql(['unexplained-wrong-object-delete-persistentvolumeclaims']);
    expect(causesOf(history(true))).to.eql([]);
  });

  it("gives a file's expectation the fault's time twice, and a back-off", () => {
    expect(afterDelays(Timeline.of(faulted(run(), { from: 1000, to: 4000 }).entries()), 1000, 500)).to.equal(23_500);
  });
});

describe('the facts of an object at the end', () => {
  const facts = (resource, object, group = '') => factsOf({ group, resource }, object, (text) => text);

  it('keep no value but a plain status, and nothing about the past', () => {
    const conditions = [
      { type: 'Ready', status: 'True', reason: 'Retried', lastTransitionTime: '2026-01-01T00:00:00Z' },
    ];
    const status = { phase: 'Done', token: 'hunter2', retryCount: 3, since: '2026-01-01T00:00:00Z', conditions };
    const found = facts('stores', { spec: { password: 'Secret' }, status }, 'example.com');
    expect(found).to.include({
      'status.phase': 'Done',
      'status.conditions[Ready].status': 'True',
      'status.since': 'any value',
    });
    expect(JSON.stringify(found)).not.to.match(/hunter2|Secret|retry|Retried|lastTransition/);
    expect(found['spec.password']).not.to.equal(facts('stores', { spec: { password: 'Other' } })['spec.password']);
  });

  it("have none of a Secret's data, and a node's cordon and taints", () => {
    expect(facts('secrets', { data: { key: 'dg==' }, metadata: { finalizers: ['a/b'] } })).to.eql({
      'finalizer a/b': 'yes',
    });
    const taints = ['a', 'evictest/fence', 'node.kubernetes.io/not-ready'].map((key) => ({
      key,
      effect: 'NoSchedule',
    }));
    expect(facts('nodes', { spec: { unschedulable: true, taints } })).to.eql({
      cordon: 'yes',
      'taint a:NoSchedule': 'yes',
    });
  });
});

describe('a fault that races with a step', () => {
  const races = (at, change) => racesWithAStep(Timeline.of(faulted(run(), { change }).taint(at, FAILED).end(END)));

  it('has one during it, or within a lag budget of its end', () => {
    expect([1000, 1200, 6900, 7100].map((at) => races(at))).to.eql([false, true, true, false]);
  });

  it('does not race with its own change', () => expect(races(2000, 'undo')).to.equal(false));
});
