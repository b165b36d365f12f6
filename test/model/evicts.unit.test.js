import { expect } from 'chai';
import fc from 'fast-check';
import { RECORDED_OPERATOR } from '#lib/model/history/call-entries.js';
import { judge } from '#lib/model/judge.js';
import { timerOf } from '#lib/settings/file/evicts.js';
import { textsOf } from '../support/remarks.js';
import { FAILED, operatorHistory } from './operator-history.js';
import { outcomeOf } from './outcome.js';

const RUNS = { seed: Number(process.env.PROPERTY_SEED ?? 1), numRuns: Number(process.env.PROPERTY_RUNS ?? 200) };
const [AT, END, BUDGET_MS] = [10_000, 200_000, 2000];
const [NOT_READY, UNREACHABLE] = ['not-ready', 'unreachable'].map((name) => `node.kubernetes.io/${name}:NoSchedule`);
const UNTOLERATED = { taint: '*:NoSchedule', unless: 'tolerated', after: 0 };

const upTo = (min, max) => fc.integer({ min, max });
const historyWith = (items, operator = { callsRecorded: true }) =>
  operatorHistory({ operators: [{ name: 'store', evicts: [items].flat().map(timerOf), ...operator }] });
const outcome = (builder) => outcomeOf(builder.end(END));
const deletedAt = (make, times) => times.map((at) => outcome(make().deleted(at, 'p', { tookMs: 0 })));

describe('an item of "evicts"', () => {
  it('is stored in a history as it was read', () => {
    const items = [
      { ...UNTOLERATED, pollsEvery: '1s' },
      { node: 'failed', after: '3s', per: 'node', exact: true },
    ];
    const operator = { name: 'store', evicts: items.map(timerOf) };
    expect(RECORDED_OPERATOR.parse(operator)).to.eql(operator);
  });

  it('is refused if it does not say what starts the timer', () => {
    const refusals = [
      [{}, /needs "taint", or "node: failed"/],
      [{ taint: FAILED, node: 'failed' }, /one item for each/],
      [{ taint: '*' }, /'\*:NoSchedule'/],
      [{ taint: '*=a:NoSchedule' }, /'\*:NoSchedule'/],
      [{ taint: FAILED, pollsEvery: '5' }, /has no unit/],
      [{ node: 'broken' }, /failed/],
    ];
    for (const [item, message] of refusals) expect(() => timerOf({ after: '1s', ...item })).to.throw(message);
  });
});

describe("an operator's window", () => {
  it('opens 1 s early unless it is exact, never before the taint, and closes after its polls', () => {
    const times = (max) => fc.oneof(fc.constant(0), upTo(1, max));
    fc.assert(
      fc.property(times(6000), times(20_000), fc.boolean(), (afterMs, pollMs, exact) => {
        const item = { taint: FAILED, after: `${afterMs}ms`, pollsEvery: `${pollMs}ms`, exact };
        const tainted = () => historyWith(item).labelled(0, 'p').taint(AT, FAILED);
        const opens = AT + Math.max(0, afterMs - (exact ? 0 : 1000));
        const closes = AT + 10 + afterMs + (afterMs > 0 ? 2 : 1) * pollMs + BUDGET_MS;
        const [before, ...rest] = deletedAt(tainted, [opens - 1, opens, closes, closes + 1]);
        expect(before).to.match(/^fail (early|spurious)$/);
        expect(rest).to.eql(['pass', 'pass', 'fail late']);
      }),
      RUNS,
    );
  });

  it('gets no time from the polling period of a timer that was not started', () => {
    const items = [
      { taint: FAILED, after: '3s' },
      { taint: 'other:NoSchedule', after: '3s', pollsEvery: '1m' },
    ];
    const tainted = () => historyWith(items).labelled(0, 'p').taint(AT, FAILED);
    expect(deletedAt(tainted, [15_010, 15_011])).to.eql(['pass', 'fail late']);
  });

  it('does not let whole seconds hide an untaint that is ignored, with or without a relay', () => {
    const untainted = (operator) =>
      historyWith({ taint: FAILED, after: '3s' }, operator)
        .labelled(0, 'p')
        .taint(AT, FAILED)
        .taint(10_300, `${FAILED}-`);
    expect(deletedAt(untainted, [12_100, 13_000])).to.eql(['pass', 'fail spurious']);
    expect([12_100, 13_000].map((at) => outcome(untainted({}).evicted(at, 'p')))).to.eql(['pass', 'fail spurious']);
  });
});

describe('a timer for any taint that the pod does not tolerate', () => {
  const KEYS = ['a', 'b', 'node.kubernetes.io/unschedulable'];

  it('demands an eviction if some taint of its effect is not tolerated, and otherwise forbids one', () => {
    const taints = fc.uniqueArray(
      fc.tuple(fc.constantFrom(...KEYS), fc.constantFrom('NoSchedule', 'PreferNoSchedule')),
      {
        minLength: 1,
        selector: String,
      },
    );
    fc.assert(
      fc.property(taints, fc.subarray([...KEYS, '*']), (applied, tolerates) => {
        const tainted = () =>
          historyWith(UNTOLERATED)
            .labelled(0, 'p', { tolerates })
            .taint(AT, applied.map((parts) => parts.join(':')).join(' '));
        const isDue = applied.some(
          ([key, effect]) => effect === 'NoSchedule' && !tolerates.includes(key) && !tolerates.includes('*'),
        );
        expect([outcome(tainted()), ...deletedAt(tainted, [AT + 100])]).to.eql(
          isDue ? ['fail never', 'pass'] : ['pass', 'fail spurious'],
        );
      }),
      RUNS,
    );
  });

  it('is cancelled by a toleration that the pod gains', () => {
    const edited = () =>
      historyWith({ ...UNTOLERATED, after: '5s' })
        .labelled(0, 'p')
        .taint(AT, FAILED)
        .tolerate(AT + 500, 'p', [FAILED]);
    expect([outcome(edited()), ...deletedAt(edited, [15_000])]).to.eql(['pass', 'fail spurious']);
  });

  it('leaves out the fence and the taints of a failed node', () => {
    for (const taint of ['evictest/fence:NoSchedule', NOT_READY, UNREACHABLE])
      expect(outcome(historyWith(UNTOLERATED).labelled(0, 'p').taint(AT, taint, { foreign: true }))).to.equal('pass');
  });

  it('says so if every pod tolerated the taint', () => {
    const { remarks } = judge(
      historyWith(UNTOLERATED)
        .labelled(0, 'p', { tolerates: ['*'] })
        .taint(AT, FAILED)
        .end(END),
    );
    expect(textsOf(remarks).join()).to.contain('lacks a toleration');
  });
});

describe('a timer for a failed node', () => {
  const failing = (taint) =>
    historyWith({ node: 'failed', after: '10s' })
      .labelled(0, 'p')
      .add(AT - 1000, 'action', { id: 1, verb: 'set-health', node: 'n1', health: 'silent' })
      .taint(AT, taint, { foreign: true, ready: taint === NOT_READY ? 'False' : 'Unknown' });

  it('starts when the node is not ready or is unreachable', () => {
    for (const taint of [NOT_READY, UNREACHABLE]) {
      expect(outcome(failing(taint))).to.equal('fail never');
      expect(deletedAt(() => failing(taint), [16_000, 19_100, 23_000])).to.eql(['fail early', 'pass', 'fail late']);
    }
  });

  it('is cancelled when the node recovers', () => {
    const recovered = () => failing(NOT_READY).taint(12_000, `${NOT_READY}-`, { foreign: true });
    expect([outcome(recovered()), ...deletedAt(recovered, [20_000])]).to.eql(['pass', 'fail spurious']);
  });

  it('may run on, or start again, when one kind of failure becomes the other', () => {
    const swapped = () =>
      failing(NOT_READY).taint(17_000, `${NOT_READY}- ${UNREACHABLE}`, { foreign: true, ready: 'Unknown' });
    expect(deletedAt(swapped, [20_000, 27_000, 30_000])).to.eql(['pass', 'pass', 'fail late']);
  });
});
