import { Timeline } from '#lib/model/history/timeline.js';
import { judge } from '#lib/model/judge.js';
import { nodeTaints } from '#lib/model/rules/deadlines/node-taints/evictor.js';
import { podOutcomesOf } from '#lib/model/rules/deadlines/pod-outcome.js';
import { dueWindowsCloseAt, settledAt } from '#lib/model/settling.js';
import { expect } from 'chai';
import { history } from '../support/history.js';
import { outcomeOf } from './outcome.js';
import { textsOf } from '../support/remarks.js';

const [A, B] = ['a:NoExecute', 'b:NoExecute'];
const END = 99_000;
/** Due at 18 s; its window closes at 20.01 s. */
const due = (start) =>
  history(start)
    .pod(0, 'p', [`${A} for 8s`])
    .taint(10_000, A);
const call = (method, resource, name, fields) => ({ method, resource, name, by: 'node-taint-controller', ...fields });

function verdicts(cases) {
  for (const [title, [entries, outcome]] of Object.entries(cases)) {
    it(`${title}: ${outcome}`, () => expect(outcomeOf(entries)).to.equal(outcome));
  }
}

describe('a pod that fell due shortly before a backlog', () => {
  /** p is due at 18 s. 20 more pods are due later, and take 5 s at 4 a second. */
  const before = (backlogAt, evictedAt) => {
    const builder = history({ drainPodsPerSecond: 4 }).pod(0, 'p', [`${A} for 8s`]);
    for (let pod = 0; pod < 20; pod += 1) builder.pod(0, `q${pod}`, [`${A} for ${backlogAt / 1000 - 10}s`]);
    builder.taint(10_000, A);
    for (let pod = 0; pod < 20; pod += 1) builder.evicted(backlogAt + 20 + pod, `q${pod}`);
    return builder.evicted(evictedAt, 'p').end(END);
  };

  verdicts({
    'it waited with a backlog that began inside its window': [before(19_000, 23_000), 'pass'],
    'it took longer than that backlog needs': [before(19_000, 26_000), 'fail late'],
    'its window had closed when the backlog began': [before(21_000, 23_000), 'fail late'],
  });
});

describe('a pod that fell due and was not seen to go', () => {
  /** 80 pods that are due at 12 s. At 4 a second they have until 34 s. */
  const backlog = (start) => {
    const builder = history({ drainPodsPerSecond: 4, ...start });
    for (let pod = 0; pod < 80; pod += 1) builder.pod(0, `p${pod}`, [`${A} for 2s`]);
    return builder.taint(10_000, A);
  };
  const drained = (builder, everyMs) => {
    for (let pod = 0; pod < 80; pod += 1) builder.evicted(12_020 + pod * everyMs, `p${pod}`);
    return builder;
  };
  const looping = () =>
    due()
      .evicted(18_020, 'p')
      .add(18_100, 'settling')
      .pod(19_000, 'q', [`${A} for 1s`], { owner: 'Job/j' });

  verdicts({
    'its backlog outlasts the timeout, and nobody waited': [backlog({ timeoutMs: 20_000 }).end(10_040), 'inconclusive'],
    'the same, watched until the timeout': [backlog({ timeoutMs: 20_000 }).end(20_000), 'inconclusive'],
    'the taint was removed while the backlog still had time': [backlog().taint(25_000, 'a-').end(END), 'inconclusive'],
    'the backlog drained': [drained(backlog(), 150).end(END), 'pass'],
    'the history ends inside its window': [due().end(19_000), 'inconclusive'],
    'its budget is longer than the timeout': [
      due({ lagBudgetMs: 600_000, timeoutMs: 60_000 }).end(60_000),
      'inconclusive',
    ],
    'a fault holds its DELETE to the end': [
      due().fault(18_015, END, 'hold-request', 'DELETE of pod p').end(END),
      'inconclusive',
    ],
    'a replacement was due when the history ended': [looping().end(21_000), 'inconclusive'],
    'the replacement fell due only after the cutoff': [looping().add(19_500, 'cutoff').end(21_000), 'pass'],
    'the scenario’s own DELETE did not take effect': [
      due().add(18_500, 'action', { id: 9, verb: 'delete', pod: 'p', uid: 'p' }).end(END),
      'fail never',
    ],
    'its deadline is beyond the timeout': [due({ timeoutMs: 17_000 }).end(14_010), 'pass'],
  });

  it('is waited for until the timeout', () => {
    expect(settledAt(Timeline.of(backlog({ timeoutMs: 20_000 }).entries()))).to.equal(20_000);
  });

  it('is waited for if it is a replacement that was due by the cutoff', () => {
    const settles = (builder) => settledAt(Timeline.of(builder.entries()));
    expect([settles(looping().add(19_500, 'cutoff')), settles(looping().add(20_100, 'cutoff'))]).to.eql([
      18_100, 26_000,
    ]);
  });

  it('is late if the backlog drains too slowly', () => {
    expect(judge(drained(backlog(), 400).end(END)).verdict).to.equal('fail');
  });

  it('has the drain rate on a stored history of a rate-limited cluster, and not on the embedded one', () => {
    const on = (cluster) => judge(drained(backlog({ cluster, drainPodsPerSecond: undefined }), 150).end(END)).verdict;
    expect(['kind', 'existing', 'embedded'].map(on)).to.eql(['pass', 'pass', 'fail']);
  });
});

describe('a provoked bug', () => {
  const struck = () =>
    due({ provokes: ['kubernetes/kubernetes#108982'] })
      .tolerate(11_000, 'p', [`${A} for 20s`])
      .evicted(18_020, 'p');
  const other = () => struck().pod(0, 'q', [`${A} for 15s`]);
  const gap = (from) => ({ cause: 'gap', from, reason: 'a gap' });
  const armed = (pod) => ({ id: 9, fault: 'fail', state: 'armed', target: `DELETE of pod ${pod}` });

  verdicts({
    'then a gap, and another pod is not seen to go': [
      other().add(21_000, 'doubt', gap(20_000)).end(END),
      'inconclusive early',
    ],
    'and another pod is late by a stall': [
      other().stall(25_000, 28_000, 'api').evicted(29_000, 'q').end(END),
      'inconclusive early',
    ],
    'and no fresh read confirms the other pod': [other().end(END, { confirm: false }), 'inconclusive early'],
    'and the history breaks off': [other().entries(), 'inconclusive early'],
    'and a fault on another pod never fired': [
      other().evicted(25_020, 'q').add(0, 'fault', armed('q')).end(END),
      'inconclusive early',
    ],
    'and a fault on the same pod never fired': [struck().add(0, 'fault', armed('p')).end(END), 'known #108982'],
    'then a gap, when every pod had gone': [
      other().evicted(25_020, 'q').add(31_000, 'doubt', gap(30_000)).end(END),
      'known #108982',
    ],
  });
});

describe('a scenario that checks nothing', () => {
  const held = { check: 'expect', passed: true, subject: '', expected: 'it to hold', observed: 'it did' };
  const pending = () => history().pod(0, 'p', [], { node: null }).taint(10_000, A);
  const empty = () => history().add(0, 'action', { id: 9, verb: 'apply', object: 'Deployment/tools' });

  verdicts({
    'no pod and no assertion': [history().end(10), 'error'],
    'a pod that never had a node': [pending().end(END), 'error'],
    'only an assertion': [history().add(5, 'assertion', held).end(10), 'pass'],
    'a watch with no pod': [history({ mode: 'watch' }).end(END), 'pass'],
    'a stored run of a catalogue scenario with only plain assertions': [
      history({ id: 'default-tolerations' }).end(10),
      'pass',
    ],
  });

  it('says why', () => {
    expect(judge(pending().end(END)).reason).to.match(
      /^Nothing was checked.*no pod ever had a node: p .* stayed Pending/,
    );
    expect(judge(empty().end(END)).reason).to.include('Deployment/tools made no pod');
  });
});

describe('a fault', () => {
  /** It is evicted 9 s late, and the fault lasts for 10 s from `from`. */
  const late = (kind, target, from) =>
    due()
      .fault(from, from + 10_000, kind, target)
      .evicted(27_000, 'p')
      .end(END);

  verdicts({
    'holds the reply to another pod’s DELETE': [late('hold-reply', 'DELETE of pod q', 17_000), 'fail late'],
    'holds another pod’s DELETE': [late('hold-request', 'DELETE of pod q', 17_000), 'fail late'],
    'holds a PATCH of its node': [late('hold-request', 'PATCH of node n1', 17_000), 'fail late'],
    'holds the watch on another node': [late('hold-watch', 'the watch on node n2', 9000), 'fail late'],
    'holds the watch on another pod': [late('hold-watch', 'the watch on pod q', 9000), 'fail late'],
    'holds the watch on its node, when its timer is long set': [
      late('hold-watch', 'the watch on node n1', 17_000),
      'fail late',
    ],
    'holds the watch on its node as the taint comes': [late('hold-watch', 'the watch on node n1', 9900), 'pass'],
    'cuts the watch on nodes as the taint comes': [late('cut-watch', 'the watch on nodes', 9900), 'pass'],
    'holds its own DELETE': [late('hold-request', 'DELETE of pod p', 18_000), 'pass'],
    'holds the reply to its GET': [late('hold-reply', 'GET of pod p', 18_000), 'pass'],
    'restarts the controller at its deadline': [late('restart', 'the controller manager', 17_000), 'pass'],
    'holds the watch on the pod as its toleration is shortened': [
      history()
        .pod(0, 'p', [`${A} for 60s`])
        .taint(10_000, A)
        .tolerate(15_000, 'p', [`${A} for 8s`])
        .fault(15_005, 25_000, 'hold-watch', 'the watch on pod p')
        .evicted(25_020, 'p')
        .end(END),
      'pass',
    ],
  });
});

describe('a deletion with someone else’s reason', () => {
  const by = (disruption, at, builder = due()) => builder.evicted(at, 'p', { disruption }).end(END);
  const beside = () =>
    due()
      .pod(0, 'q', [`${A} for 8s`])
      .evicted(18_020, 'q');

  verdicts({
    'inside the window': [by('EvictionByEvictionAPI', 18_500), 'inconclusive'],
    'inside the window, beside a pod that is evicted on time': [
      by('PreemptionByScheduler', 18_500, beside()),
      'inconclusive',
    ],
    'after the window': [by('EvictionByEvictionAPI', 25_000), 'fail late'],
    'before the deadline, of the only pod': [by('EvictionByEvictionAPI', 12_000), 'error'],
    'before the deadline, beside a pod that is evicted on time': [
      by('EvictionByEvictionAPI', 12_000, beside()),
      'pass',
    ],
    'of a pod with no deadline': [by('EvictionByEvictionAPI', 12_000, history().pod(0, 'p')), 'pass'],
    'though the relay saw the controller’s DELETE': [
      by('EvictionByEvictionAPI', 18_500, due().add(18_490, 'call', call('DELETE', 'pods', 'p'))),
      'pass',
    ],
    'the controller’s own reason': [by('DeletionByTaintManager', 18_500), 'pass'],
  });
});

describe('a taint that goes, and not by the scenario', () => {
  const goes = (builder) => builder.taint(10_400, 'a-', { foreign: true }).end(END);
  const patched = (start, name = 'n1') => due(start).add(10_300, 'call', call('PATCH', 'nodes', name, { id: 7 }));
  const PRESSURE = 'node.kubernetes.io/memory-pressure';

  verdicts({
    'just after the controller’s PATCH': [goes(patched()), 'fail erased'],
    'the same, on a version with that bug': [goes(patched({ kubernetes: '1.25.3' })), 'known #128304'],
    'after a PATCH that was refused': [goes(patched().add(10_310, 'reply', { id: 7, status: 409 })), 'inconclusive'],
    'after a PATCH of another node': [goes(patched({}, 'n2')), 'inconclusive'],
    'one that the node controller manages': [
      patched()
        .evicted(18_020, 'p')
        .taint(10_200, `${PRESSURE}:NoSchedule`)
        .taint(10_400, `${PRESSURE}-`, { foreign: true })
        .end(END),
      'inconclusive',
    ],
  });
});

describe('a timer that began before the watch', () => {
  const found = (...tolerates) =>
    history({ mode: 'watch' }).taint(0, A, { initial: true }).pod(0, 'p', tolerates, { initial: true });

  verdicts({
    'is long over under a taint that is not tolerated': [found().end(END), 'fail never'],
    'has run out, whenever it began': [found(`${A} for 60s`).end(END), 'fail never'],
    'runs out after the latest that it could': [found(`${A} for 60s`).evicted(62_001, 'p').end(END), 'fail late'],
    'may run out at any time before that': [found(`${A} for 60s`).evicted(5000, 'p').end(END), 'pass'],
    'may still be running': [found(`${A} for 300s`).end(END), 'pass'],
    'has just run out as the watch ends': [found(`${A} for 98s`).end(END), 'inconclusive'],
  });

  it('keeps the watch going until its window closes, if it is due by the cutoff', () => {
    const closesAt = (cutoff) => dueWindowsCloseAt(Timeline.of(found(`${A} for 60s`).add(cutoff, 'cutoff').entries()));
    expect([closesAt(59_000), closesAt(61_000)]).to.eql([-Infinity, 62_000]);
  });

  it('leaves a quiet watch saying that nothing fell due', () => {
    expect(textsOf(judge(found(A).end(END)).remarks).join()).to.include('nothing fell due');
  });
});

describe('a known bug needs its trigger on that pod', () => {
  const refused = (from, to, target, builder = due()) => builder.fault(from, to, 'fail', target).end(END);
  const replaced = (start) =>
    history(start)
      .pod(0, 'p', [`${A} for 1s`])
      .taint(10_000, A)
      .see(11_020, 'p', { gone: true })
      .pod(15_000, 'q', [`${A} for 1s`], { name: 'p' });
  const relayed = (builder, at, id, status) =>
    builder.add(at, 'call', call('DELETE', 'pods', 'p', { id })).add(at + 8, 'reply', { id, status });
  const old = { kubernetes: '1.32.3', callsRecorded: true };
  const tries = (count) => {
    const builder = due({ callsRecorded: true });
    for (let one = 0; one < count; one += 1) relayed(builder, 18_015 + 20 * one, 100 + one, 503);
    return refused(18_015, 20_000, 'DELETE of pod p', builder);
  };
  const duringDelete = (start) =>
    replaced(start)
      .add(11_012, 'call', call('DELETE', 'pods', 'p', { id: 100 }))
      .fault(11_015, 16_000, 'hold-reply', 'DELETE of pod p')
      .add(16_000, 'reply', { id: 100, status: 200 })
      .end(END);

  verdicts({
    'a GET failed long before the deadline': [refused(1000, 1001, 'GET of pod p'), 'fail never'],
    'a GET failed at the deadline, for less than five tries': [refused(18_015, 18_016, 'GET of pod p'), 'fail never'],
    'a GET failed at the deadline, for all five': [refused(18_015, 20_000, 'GET of pod p'), 'known #140639'],
    'the relay saw five tries fail': [tries(5), 'known #140639'],
    'the relay saw only two': [tries(2), 'fail never'],
    'the lost eviction, on a version without it, while another node’s call is held': [
      replaced().fault(11_000, 16_000, 'hold-request', 'PATCH of node n9').end(END),
      'fail never',
    ],
    'the next pod came long after the controller saw the first go': [
      duringDelete({ callsRecorded: true }),
      'fail never',
    ],
    'the same, as the first release stored it': [duringDelete(), 'known namesake-during-delete'],
    'the relay saw the DELETE of the first pod': [relayed(replaced(old), 11_015, 100, 200).end(END), 'known #107543'],
    'the relay saw no DELETE of the first pod': [replaced(old).end(END), 'fail never'],
    'the relay saw a DELETE of the second pod, which stayed': [
      relayed(relayed(replaced(old), 11_015, 100, 200), 16_020, 101, 200).end(END),
      'fail never',
    ],
  });

  it('is given where slow calls and a second try carry an immediate eviction over to the next pod', () => {
    const builder = history({ callsRecorded: true }).pod(0, 'p').taint(10_000, A).taint(10_100, 'a-');
    const calls = [
      ['GET', 200],
      ['PATCH', 200],
      ['DELETE', 404],
      ['GET', 200],
      ['PATCH', 200],
      ['DELETE', 200],
    ];
    for (const [id, [method, status]] of calls.entries())
      builder
        .add(10_030 + 200 * id, 'call', call(method, 'pods', 'p', { id }))
        .add(10_210 + 200 * id, 'reply', { id, status });
    builder.delete(10_400, 'p').pod(10_620, 'q', [], { name: 'p' }).evicted(11_100, 'q');
    expect(outcomeOf(builder.end(END))).to.equal('known stale-pod-watch');
  });

  it('is not given where an event shows that the controller saw the first pod go', () => {
    const cancelling = {
      object: 'Pod/p',
      reason: 'TaintManagerEviction',
      message: 'Cancelling deletion of Pod test/p',
    };
    const soon = () =>
      history()
        .pod(0, 'p', [`${A} for 1s`])
        .taint(10_000, A)
        .fault(11_015, 11_415, 'hold-reply', 'DELETE of pod p')
        .see(11_020, 'p', { gone: true })
        .pod(11_100, 'q', [`${A} for 1s`], { name: 'p' });
    expect([soon(), soon().add(11_300, 'event', cancelling)].map((builder) => outcomeOf(builder.end(END)))).to.eql([
      'known namesake-during-delete',
      'fail never',
    ]);
  });
});

describe('the checks of a result', () => {
  it('are counted, and the met ones by kind', () => {
    const builder = due()
      .evicted(18_020, 'p')
      .pod(0, 'q', [A])
      .pod(0, 'r')
      .pod(0, 's', [`${A} for 88s`]);
    const { checks, checked } = judge(builder.end(END));
    expect(checks).to.eql({ met: 2, violated: 1, unobserved: 1 });
    expect(checked).to.eql({ evicted: 1, stayed: 1, closeCall: 0, expectation: 0 });
  });

  it('lay an immediate eviction to the taint that was not tolerated, though another has replaced it', () => {
    const builder = history()
      .pod(0, 'p', [`${A} for 4s`])
      .taint(10_000, B)
      .taint(10_025, 'b-')
      .taint(10_050, A);
    const { evictions, remarks } = judge(builder.evicted(10_080, 'p').end(END));
    expect([evictions[0].timer, remarks]).to.eql([undefined, []]);
  });
});

describe('the deadline rule, with another evictor', () => {
  const operator = { ...nodeTaints, stayUnder: () => ({ seconds: 3, tolerated: true }), precisionMs: 1000 };
  const kindAt = (at) => podOutcomesOf(operator, Timeline.of(due().evicted(at, 'p').end(END)))[0].kind;

  it('takes its seconds and its precision from it', () => {
    expect([11_999, 12_000, 15_010, 15_011].map(kindAt)).to.eql(['early', 'on-time', 'on-time', 'late']);
  });
});

describe("the time of the controller's DELETE at the relay", () => {
  const deleteAt = (builder, at, id, repliedAt = at + 5) =>
    builder
      .add(at, 'call', { id, method: 'DELETE', resource: 'pods', name: 'p', by: 'node-taint-controller' })
      .add(repliedAt, 'reply', { id, status: 200 });
  const due = () =>
    history({ callsRecorded: true })
      .pod(0, 'p', [`${A} for 1s`])
      .taint(10_000, A);
  const wrongsOf = (builder) =>
    judge(builder.end(20_000)).violations.map(({ kind, knownIssue = 'unexplained' }) => `${kind} ${knownIssue}`);
  /** The DELETE of the first pod is held until the next pod of that name is due too. */
  const held = () =>
    deleteAt(due().fault(11_015, 12_205, 'hold-request', 'DELETE of pod p'), 11_015, 101, 12_215)
      .delete(11_100, 'p')
      .pod(11_200, 'q', [`${A} for 1s`], { name: 'p' });

  it('shows an eviction that is early by less than the delay of the watch', () => {
    expect(wrongsOf(deleteAt(due(), 11_005, 101).evicted(11_020, 'p'))).to.eql([]);
    expect(wrongsOf(deleteAt(due(), 10_990, 101).evicted(11_020, 'p'))).to.eql(['early unexplained']);
  });

  it("shows that an earlier pod's DELETE took the next pod, just at that pod's own deadline", () => {
    expect(wrongsOf(held().evicted(12_220, 'q'))).to.eql(['early evictest/stale-pod-watch']);
  });

  it("blames no earlier DELETE while the pod's own, which has no reply yet, may have done it", () => {
    const own = { id: 102, method: 'DELETE', resource: 'pods', name: 'p', by: 'node-taint-controller' };
    expect(wrongsOf(held().add(12_212, 'call', own).evicted(12_220, 'q'))).to.eql([]);
  });

  it("shows an eviction that the watch shows only after the scenario's own DELETE", () => {
    expect(wrongsOf(deleteAt(due(), 10_500, 101).delete(10_520, 'p'))).to.eql(['early unexplained']);
    // This DELETE may have come second.
    expect(wrongsOf(deleteAt(due(), 10_500, 101, 10_530).delete(10_520, 'p'))).to.eql([]);
  });

  it("shows it too if the scenario's own request is to the Eviction API, which accepts a pod that is being deleted", () => {
    const drained = (builder) =>
      builder.add(10_520, 'action', { id: 900, verb: 'evict', pod: 'p', uid: 'p' }).evicted(10_540, 'p');
    expect(wrongsOf(drained(deleteAt(due(), 10_500, 101)))).to.eql(['early unexplained']);
    expect(wrongsOf(drained(due()))).to.eql([]);
  });

  it('lets such an eviction be on time, and a known bug take the next pod of that name', () => {
    const builder = due().fault(11_020, 12_600, 'hold-watch', 'the watch on node n1').taint(11_010, 'a-');
    deleteAt(builder, 11_012, 101)
      .delete(11_100, 'p')
      .pod(11_400, 'q', [`${A} for 1s`], { name: 'p' });
    expect(wrongsOf(deleteAt(builder, 12_430, 102).evicted(12_450, 'q'))).to.eql([
      'spurious kubernetes/kubernetes#139992',
    ]);
  });

  it('may be long after an untaint, if the eviction had begun before', () => {
    const slow = due().fault(11_010, 15_000, 'hold-reply', 'PATCH of pod p').taint(11_500, 'a-');
    expect(wrongsOf(deleteAt(slow, 15_005, 101).evicted(15_020, 'p'))).to.eql([]);
  });
});

describe('a restart whose controller began to work at an unknown time', () => {
  /** The controller is killed at 12.9 s, and is known to be at work at `endedAt`. */
  const restarted = (seconds, [listedAt, endedAt], evictedAt) => {
    const fault = { id: 99, fault: 'restart', target: 'the controller manager' };
    return history()
      .pod(0, 'p', [`${A} for ${seconds}s`])
      .taint(13_000 - 1000 * seconds, A)
      .add(12_900, 'fault', { ...fault, state: 'fired' })
      .add(endedAt, 'fault', { ...fault, state: 'ended', listedAt })
      .evicted(evictedAt, 'p')
      .end(END);
  };
  verdicts({
    'a timer that began again is late even so': [restarted(3, [15_000, 15_300], 18_100), 'known #108268'],
    'a timer that began again would be hidden': [restarted(3, [15_000, 16_500], 18_100), 'inconclusive'],
    'the pod goes before such a timer could end': [restarted(3, [15_000, 16_500], 17_900), 'pass'],
    'such a timer is within the lag budget': [restarted(1, [15_000, 16_500], 16_200), 'pass'],
    'the history does not have that time': [restarted(3, [undefined, 16_500], 18_100), 'pass'],
  });
});
