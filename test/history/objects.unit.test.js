import { parseHistory } from '#lib/history/read-history.js';
import { ObjectLog } from '#lib/kube/recorder/object-log.js';
import { belongsTo } from '#lib/model/history/lives.js';
import { Timeline } from '#lib/model/history/timeline.js';
import { judge } from '#lib/model/judge.js';
import { expect } from 'chai';
import { toJsonl } from '../support/history.js';
import { workloadHistory } from '../support/workload-history.js';

const timelineOf = (record) => Timeline.of(parseHistory(toJsonl(record.end(9000)), 'h.jsonl'));
const workloadsOf = ({ workloads }) =>
  workloads.all.map(({ kind, name, readyCounts }) => `${kind}/${name} ${readyCounts.at(-1).ready}`);

/** The UID of each object is its `Kind/name`. */
function object(title, owner, fields) {
  const identity = (uid) => ({ uid, kind: uid.split('/')[0], name: uid.split('/')[1] });
  const owners = owner && [{ ...identity(owner), controller: true }];
  return { ...identity(title), group: '', namespace: 'test', owners, ...fields };
}

function podOf(owner) {
  const fields = { ownerUid: owner, ready: true, traits: { labels: { 'pod-template-hash': 'abc' } } };
  return ['p', [], { owner, fields }];
}

describe("a pod's workload", () => {
  const CASES = {
    "is its ReplicaSet's Deployment, whatever their names": ['ReplicaSet/old', 'Deployment/web', 'Deployment/web'],
    "is its ReplicaSet's custom owner": ['ReplicaSet/web-abc', 'Rollout/web', 'Rollout/web'],
    'is a ReplicaSet that only sounds like a Deployment’s': ['ReplicaSet/web-abc', undefined, 'ReplicaSet/web-abc'],
    'is its Job, and not the CronJob': ['Job/by-hand', 'CronJob/nightly', 'Job/by-hand'],
  };
  for (const [title, [owner, above, workload]] of Object.entries(CASES))
    for (const at of [50, 200])
      it(`${title}, if the owner is seen ${at < 100 ? 'before' : 'after'} the pod`, () => {
        const timeline = timelineOf(
          workloadHistory()
            .pod(100, ...podOf(owner))
            .add(at, 'object', object(owner, above)),
        );
        expect(workloadsOf(timeline)).to.eql([`${workload} 1`]);
        expect(timeline.pods.get('p').higherOwners).to.eql(above ? [above] : []);
      });

  it('is guessed from the name only of an owner that the history does not show', () => {
    expect(workloadsOf(timelineOf(workloadHistory().pod(100, ...podOf('ReplicaSet/web-abc'))))).to.eql([
      'Deployment/web 1',
    ]);
  });

  it('is not guessed for a ReplicaSet that a scenario of format 1 created', () => {
    const record = workloadHistory().act(10, { verb: 'apply', object: 'ReplicaSet/web-abc' });
    record.pod(100, 'p', [], { owner: 'ReplicaSet/web-abc', fields: { ready: true } });
    expect(workloadsOf(timelineOf(record))).to.eql(['ReplicaSet/web-abc 1']);
  });

  it('has every owner above it, also in a circle of owners', () => {
    const record = workloadHistory().pod(100, ...podOf('ReplicaSet/a'));
    record.add(110, 'object', object('ReplicaSet/a', 'Deployment/b'));
    record.add(120, 'object', object('Deployment/b', 'Store/c')).add(130, 'object', object('Store/c', 'Deployment/b'));
    const pod = timelineOf(record).pods.get('p');
    expect([belongsTo(pod, 'Store/c', 'test'), belongsTo(pod, 'Store/c', 'other')]).to.eql([true, false]);
  });
});

describe('an object of any kind', () => {
  const served = (resourceVersion, rest) => ({
    apiVersion: 'example.com/v1',
    kind: 'Store',
    metadata: { uid: 'u', name: 'db', namespace: 'test', resourceVersion },
    spec: { password: 'hunter2' },
    ...rest,
  });

  it('is recorded when it changes, with digests and only the fields that were named', () => {
    const log = new ObjectLog();
    const entries = [
      log.entryFor(served('1'), {}),
      log.entryFor(served('2'), {}),
      log.entryFor(served('4', { status: { ready: 2, token: 'hunter2' } }), { field: 'status.ready' }),
      log.entryFor(served('3', { status: { ready: 1 } }), {}),
      log.entryFor(served('5'), { gone: true, metadataOnly: true }),
    ];
    expect(entries.map(Boolean)).to.eql([true, false, true, false, true]);
    expect(JSON.stringify(entries)).not.to.include('hunter2');

    const record = workloadHistory();
    for (const [index, entry] of entries.entries()) if (entry) record.add(100 + index * 100, 'object', entry);
    const { objects } = timelineOf(record);
    const [before, first, later, last] = [50, 299, 300, undefined].map((at) => objects.at('u', at));
    expect([before, first.fields, later.fields]).to.eql([undefined, undefined, { 'status.ready': 2 }]);
    expect(later.digests).to.include({ spec: first.digests.spec }).and.have.keys('spec', 'status');
    expect(last).to.deep.include({ group: 'example.com', gone: true, fields: later.fields });
  });

  it('has no field and no digest if it is a Secret', () => {
    const secret = served('1', { apiVersion: 'v1', kind: 'Secret', data: { key: 'aHVudGVyMg==' } });
    const entry = JSON.parse(JSON.stringify(new ObjectLog().entryFor(secret, { field: 'data.key' })));
    expect(entry).to.eql({ type: 'object', uid: 'u', group: '', kind: 'Secret', namespace: 'test', name: 'db' });
  });
});

describe('two namespaces with the same names', () => {
  const twins = () =>
    workloadHistory()
      .pod(100, 'here', [], { name: 'p', fields: { ready: true } })
      .pod(200, 'there', [], { name: 'p', foreign: true, fields: { ready: true, namespace: 'other' } });

  it('have their own pods, calls and events', () => {
    const call = { by: 'node-taint-controller', method: 'DELETE', resource: 'pods', name: 'p', namespace: 'other' };
    const event = { object: 'Pod/p', reason: 'TaintManagerEviction', message: 'Cancelling deletion of Pod test/p' };
    const timeline = timelineOf(twins().add(300, 'call', call).add(400, 'event', event));
    const factsIn = (namespace) => {
      const { uid, previous, deleteCallAt } = timeline.podNamed('p', namespace);
      const calls = timeline.callsAbout('pods', 'p', namespace).length;
      return [uid, previous, deleteCallAt, calls, timeline.cancellationsOf('p', namespace)];
    };
    expect(factsIn('test')).to.eql(['here', undefined, undefined, 0, [400]]);
    expect(factsIn('other')).to.eql(['there', undefined, 300, 1, []]);
  });

  for (const [namespace, violations] of [
    [undefined, 0],
    ['other', 1],
  ])
    it(`do not lend each other a ready pod, for a keepReady in ${namespace ?? 'the first'}`, () => {
      const record = twins().add(300, 'keep-ready', { workload: 'Pod/p', least: 1, namespace });
      expect(judge(record.see(400, 'there', { ready: undefined }).end(9000)).violations).to.have.length(violations);
    });
});
