import { changesAt, triggersAt } from '#lib/model/faults/changes.js';
import { faultsAt, pointsOf } from '#lib/model/faults/points.js';
import { EVENT_VERBS, isSamePoint, nameOfFault, parseFault, WRITE_VERBS } from '#lib/model/faults/single-fault.js';
import { stableName } from '#lib/model/faults/stable-names.js';
import { Timeline } from '#lib/model/history/timeline.js';
import { judge } from '#lib/model/judge.js';
import { EventChanges } from '#lib/script/faults/event-changes.js';
import { expect } from 'chai';
import { HistoryBuilder } from '../support/history.js';

describe("a fault's name", () => {
  it('is read back as it was written, for each fault that a hunt can try', () => {
    const places = [{ name: 'db-0' }, { name: 'web-*', subresource: 'status', namespace: 'shop' }];
    const points = [...WRITE_VERBS, ...EVENT_VERBS].flatMap((verb) =>
      places.map((place, index) => ({ verb, resource: 'nodes', ...place, occurrence: index + 1 })),
    );
    const faults = points.flatMap((point) => faultsAt({ point, changes: ['undo', 'replace', 'move'] }, 'store'));
    expect(new Set(faults.map(nameOfFault)).size)
      .to.equal(faults.length)
      .and.be.above(500);
    for (const fault of faults) expect(parseFault(nameOfFault(fault))).to.eql(fault);
  });

  it('may be typed with a kind, a number for a node, and its clauses in any order', () => {
    const { point, ...rest } = parseFault(' hold  patch Node/2 then undo for 3s of store in default');
    expect(isSamePoint(point, { verb: 'patch', resource: 'nodes', name: 'node-2', occurrence: 1 })).to.equal(true);
    expect(isSamePoint(point, { verb: 'patch', resource: 'nodes', name: 'node-2', occurrence: 2 })).to.equal(false);
    expect(rest).to.eql({ kind: 'hold', of: 'store', length: '3s', meanwhile: { change: 'undo', when: 'after' } });
  });

  for (const [typed, words] of Object.entries({
    '': 'It does not name a kind of fault',
    'hld delete pods/a': '"hld" is not a kind of fault. Did you mean "hold"?',
    'hold delete': 'The object is missing',
    'hold delete db-0': '"db-0" is not an object',
    'hold delete pods/a#0': '"pods/a#0" is not an object',
    'hold tainted nodes/1': '"tainted" is an event, and "hold" does not fit it',
    'miss-event delete pods/a': '"delete" is a write',
    'deny delete pods/a': '"deny" does not fit it. Use refuse, hold,',
    'hold evict pods/a': 'never evict. Add "of"',
    'hold delete pods/a of': 'Nothing follows "of"',
    'hold delete pods/a for 3': '"3" has no unit',
    'hold delete pods/a meanwhile undo then undo': 'not both',
    'hold delete pods/a meanwile undo': 'Did you mean "meanwhile"?',
    'hold patch stores/a of x then replace': '"replace" is for a fault at a pod or a node',
    'hold delete pods/a meanwhile taint': '"taint" is for a fault at a node',
  }))
    it(`is refused as "${typed}"`, () => expect(() => parseFault(typed)).to.throw(words));
});

describe('a stable name', () => {
  const own = 'evictest-1a2b3c4d-7';
  const history = new HistoryBuilder({ namespace: own });
  for (const number of [1, 2, 10]) history.add(0, 'node', { node: `${own}-node-${number}`, taints: [], ready: 'True' });
  history.add(1, 'node-number', { node: `${own}-node-10`, number: 1 });
  const timeline = Timeline.of(history.entries());

  for (const [name, stable] of Object.entries({
    [`${own}-node-10`]: 'node-1',
    [`lease-${own}-node-10`]: 'lease-node-1',
    [`${own}-node-1`]: 'node-*',
    'web-5d8f9c7b6-x7k2p': 'web-*',
    'run-0f8fad5b-d9cb-469f-a165-70867728950e': 'run-*',
    'mysql-0': 'mysql-0',
    '': '*',
  }))
    it(`of "${name}" is ${stable}, and stays so`, () =>
      expect([stableName(timeline, name), stableName(timeline, stable)]).to.eql([stable, stable]));
});

describe('the changes at a point', () => {
  const history = new HistoryBuilder({ namespace: 'test' })
    .add(0, 'node', { node: 'n1', taints: [], ready: 'True' })
    .add(0, 'node', { node: 'n2', taints: [], ready: 'True' })
    .pod(100, 'bare')
    .pod(100, 'db-0', [], { owner: 'StatefulSet/db' })
    .pod(100, 'web-x7k2p', [], { owner: 'ReplicaSet/web' })
    .taint(1000, 'a:NoSchedule b:NoSchedule')
    .taint(2000, 'a:NoSchedule-')
    .taint(3000, 'b:NoSchedule-');
  const timeline = Timeline.of(history.entries());
  const at = (time, name) => changesAt(timeline, { at: time, resource: 'pods', name }, false);

  it('undo each taint that stands', () =>
    expect([500, 1500, 2500, 3500].map((time) => triggersAt(timeline, time).map(({ taint }) => taint.key))).to.eql([
      [],
      ['a', 'b'],
      ['b'],
      [],
    ]));

  it('replace only a pod whose name comes back, and only once there is a trigger', () =>
    expect([at(1500, 'bare'), at(1500, 'db-0'), at(1500, 'web-x7k2p'), at(500, 'bare')]).to.eql([
      ['undo', 'replace', 'move'],
      ['undo', 'replace'],
      ['undo'],
      [],
    ]));

  it("come with one program's points", () => {
    const call = { method: 'DELETE', resource: 'pods', name: 'db-0', point: 'delete pods/db-0' };
    history.add(1500, 'call', { ...call, by: 'operator/store' }).add(1600, 'call', { ...call, by: 'operator/other' });
    expect(pointsOf(Timeline.of(history.entries()), 'store').map(({ at, changes }) => [at, changes])).to.eql([
      [1500, ['undo', 'replace']],
    ]);
  });
});

describe('an event', () => {
  it('is named by what it changed', () => {
    const changes = new EventChanges({ nodes: new Map([['n', { name: 'n', standing: [] }]]) });
    const taints = [{ key: 'a', effect: 'NoSchedule' }];
    const seen = (type, spec, metadata) =>
      changes.of({
        type,
        resource: 'nodes',
        object: { kind: 'Node', metadata: { name: 'n', ...metadata }, spec, status: {} },
      }).change;
    expect([
      seen('MODIFIED', { taints }),
      seen('MODIFIED', { taints }, { annotations: { a: 'b' } }),
      seen('MODIFIED', {}),
      seen('MODIFIED', {}, { labels: { a: 'b' } }),
      seen('MODIFIED', {}, { deletionTimestamp: 'now' }),
      seen('DELETED', {}),
    ]).to.eql(['tainted', 'status', 'untainted', 'modified', 'deleting', 'deleted']);
  });
});

describe('a named fault', () => {
  function verdictOf(name, states, changes = []) {
    const history = new HistoryBuilder().pod(0, 'a').taint(1000, 'k:NoExecute').evicted(1100, 'a');
    const fault = { id: 99, fault: 'hold-request', target: 'DELETE of pod a', name };
    states.forEach((state, index) => history.add(1200 + index, 'fault', { ...fault, state }));
    for (const done of changes) history.add(1300, 'meanwhile', { id: 99, change: 'undo', done });
    return judge(history.end(9000)).verdict;
  }
  const ALL = ['armed', 'fired', 'ended'];

  it('leaves a green only if it fired, and its change was made', () =>
    expect([
      verdictOf('hold delete pods/a', ALL),
      verdictOf('hold delete pods/a', ['armed', 'ended']),
      verdictOf('hold delete pods/a then undo', ALL, [undefined, true]),
      verdictOf('hold delete pods/a then undo', ALL, [undefined]),
      verdictOf('hold delete pods/a then undo', ALL),
    ]).to.eql(['pass', 'inconclusive', 'pass', 'inconclusive', 'inconclusive']));
});
