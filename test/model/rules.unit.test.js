import { expect } from 'chai';
import { judge } from '#lib/model/judge.js';
import { history } from '../support/history.js';
import { outcomeOf } from './outcome.js';
import { textsOf } from '../support/remarks.js';

const [A, B] = ['a:NoExecute', 'b:NoExecute'];
const pod = (...tolerates) => history().pod(0, 'p', tolerates);
/** Sent at 10 s and acknowledged 10 ms later. */
const tainted = (...tolerates) => pod(...tolerates).taint(10_000, A);
const eight = () => tainted(`${A} for 8s`);
/** On a version with no known issues, so that only the rule speaks. */
const ruling = (builder) => {
  const [start, ...rest] = builder.end(200_000);
  return outcomeOf([{ ...start, kubernetes: 'unknown' }, ...rest]);
};

/** One test of what each moment of eviction, or `stays`, earns. */
function judged(title, build, outcomes) {
  it(title, () => {
    const ending = (at) => (at === 'stays' ? build() : build().evicted(Number(at), 'p'));
    expect(Object.fromEntries(Object.keys(outcomes).map((at) => [at, ruling(ending(at))]))).to.eql(outcomes);
  });
}
/** The pod must go between these two moments, and a millisecond outside is wrong. */
const between = (from, to, before = 'early') => ({
  [from - 1]: `fail ${before}`,
  [from]: 'pass',
  [to]: 'pass',
  [to + 1]: 'fail late',
  stays: 'fail never',
});
const AT_ONCE = between(10_000, 12_010, 'spurious');
const STAYS = { 10_500: 'fail spurious', stays: 'pass' };

describe('rule 1, deadlines', () => {
  judged('counts from the sending for early, and from the reply for late', eight, between(18_000, 20_010));
  judged(
    'widens the window by a slow reply',
    () => pod(`${A} for 8s`).taint(10_000, A, { ackMs: 900, seenMs: 950 }),
    between(18_000, 20_900),
  );
  judged(
    'takes a write whose reply was lost as done when seen',
    () => pod(`${A} for 8s`).taint(10_000, A, { ackMs: null, seenMs: 300 }),
    between(18_000, 20_300),
  );
  judged(
    'dates another’s taint up to a budget before it was seen',
    () => pod(`${A} for 8s`).taint(10_000, A, { foreign: true }),
    between(16_000, 20_000),
  );
  judged('allows an eviction to be seen before its taint is', () => pod().taint(10_000, A, { seenMs: 300 }), AT_ONCE);
  judged('evicts at once with no toleration', tainted, AT_ONCE);
  for (const toleration of [`${A} for 0s`, `${A} for -5s`, B, 'a=other:NoExecute', 'a:NoSchedule']) {
    judged(`evicts at once under ${toleration}`, () => tainted(toleration), AT_ONCE);
  }
  for (const toleration of [A, 'a', '*', '*:NoExecute'])
    judged(`never evicts under ${toleration}`, () => tainted(toleration), STAYS);
  judged('gives no deadline for other effects', () => pod().taint(10_000, 'a:NoSchedule a:PreferNoSchedule'), STAYS);
  judged('gives none for another node’s taint', () => pod().taint(10_000, A, { node: 'n2' }), STAYS);
  judged(
    'uses the first toleration that matches',
    () => tainted(`${A} for 8s`, `${A} for 1s`),
    between(18_000, 20_010),
  );
  judged(
    'counts from the binding if that is later',
    () =>
      history()
        .taint(0, A)
        .pod(10_000, 'p', [`${A} for 8s`]),
    between(18_000, 20_010),
  );
  judged(
    'counts from the scheduler’s binding, not the creation',
    () =>
      history()
        .taint(0, A)
        .pod(0, 'p', [`${A} for 8s`], { node: null })
        .see(10_000, 'p', { node: 'n1' }),
    between(16_000, 20_000),
  );
  judged(
    'is due at the earliest deadline',
    () => tainted(`${A} for 30s`, `${B} for 3s`).taint(15_000, B),
    between(18_000, 20_010),
  );
  judged(
    'recomputes an edit from the same start',
    () => eight().tolerate(12_000, 'p', [`${A} for 20s`]),
    between(30_000, 32_010),
  );
  judged(
    'does not recompute to before the edit',
    () => tainted(`${A} for 30s`).tolerate(18_000, 'p', [`${A} for 1s`]),
    { 17_999: 'fail early', 18_020: 'pass', 20_010: 'pass', 20_011: 'fail late' },
  );

  it('tells namesakes apart by UID', () => {
    const entries = eight()
      .evicted(18_020, 'p')
      .pod(30_000, 'q', [`${A} for 8s`], { name: 'p' })
      .end(60_000);
    expect(judge(entries).violations.map(({ kind, uid }) => [kind, uid])).to.eql([['never', 'q']]);
  });
});

describe('rule 2, withdrawal', () => {
  judged('withdraws the deadline with the taint', () => eight().taint(12_000, 'a-'), {
    18_020: 'fail spurious',
    stays: 'pass',
  });
  judged('starts anew on a retaint', () => eight().taint(12_000, 'a-').taint(15_000, A), {
    18_020: 'fail early',
    ...between(23_000, 25_010),
  });
  judged(
    'leaves the other taint’s deadline',
    () => pod(`${A} for 5s`, `${B} for 12s`).taint(10_000, `${A} ${B}`).taint(11_000, 'a-'),
    { 15_020: 'fail early', ...between(22_000, 24_010) },
  );
  judged('calls a reprieve after the window late', () => eight().taint(20_011, 'a-'), { stays: 'fail late' });
  judged('calls the harness’s deletion after the window late', () => eight().delete(20_011, 'p'), {
    stays: 'fail late',
  });
  judged('ends the deadline when the harness deletes the pod', () => eight().delete(12_000, 'p'), { stays: 'pass' });
});

describe('rule 3, the eviction', () => {
  const owned = () =>
    history()
      .pod(0, 'p', [`${A} for 8s`], { owner: 'ReplicaSet/web' })
      .taint(10_000, A);
  const call = (by) => ({ method: 'DELETE', resource: 'pods', name: 'p', by });

  it('is the first sight of deletionTimestamp, and the vanishing is reported apart', () => {
    const { verdict, evictions } = judge(eight().evicted(18_030, 'p').see(48_030, 'p', { gone: true }).end(60_000));
    expect(verdict).to.equal('pass');
    expect(evictions[0]).to.include({ uid: 'p', atMs: 18_030, lagMs: 20, goneAfterMs: 30_000 });
  });

  it('or of the deletion itself', () => {
    expect(ruling(eight().see(18_030, 'p', { gone: true }))).to.equal('pass');
  });

  it('blames the controller for its condition, or its DELETE', () => {
    expect(ruling(owned().evicted(12_000, 'p', { disruption: 'DeletionByTaintManager' }))).to.equal('fail early');
    expect(ruling(owned().add(11_990, 'call', call('node-taint-controller')).evicted(12_000, 'p'))).to.equal(
      'fail early',
    );
  });

  it('reports any other deletion as unattributed', () => {
    const notOurs = history().pod(0, 'p', [], { foreign: true });
    for (const builder of [owned(), owned().add(11_990, 'call', call('controller-manager')), notOurs]) {
      const { verdict, evictions, remarks } = judge(builder.evicted(12_000, 'p').end(60_000));
      expect([verdict, evictions]).to.eql(['pass', []]);
      expect(textsOf(remarks).join()).to.include('nothing shows that the taint controller did it');
    }
  });

  judged('needs no attribution for late or never', owned, { 20_011: 'fail late', stays: 'fail never' });
});

describe('rule 4, the lag budget', () => {
  judged(
    'can be set',
    () =>
      history({ lagBudgetMs: 500 })
        .pod(0, 'p', [`${A} for 8s`])
        .taint(10_000, A),
    between(18_000, 18_510),
  );
  judged('grows by an injected delay', () => eight().fault(18_000, 21_000, 'hold-request'), {
    17_999: 'fail early',
    23_000: 'pass',
    23_011: 'fail late',
  });
  judged(
    'does not grow by a delay at another time',
    () => eight().fault(1000, 4000, 'hold-watch'),
    between(18_000, 20_010),
  );
  for (const at of [16_000, 17_990, 19_990]) {
    judged(`lets a withdrawal at ${at} go either way`, () => eight().taint(at, 'a-'), {
      18_020: 'pass',
      stays: 'pass',
    });
  }
  judged('holds to a withdrawal more than a budget ahead', () => eight().taint(15_980, 'a-'), {
    18_020: 'fail spurious',
  });

  const flapped = (gapMs) =>
    eight()
      .taint(14_000, 'a-')
      .taint(14_000 + gapMs, A);
  judged('allows either timer after a short gap, and nothing between', () => flapped(1900), {
    17_999: 'fail early',
    18_020: 'pass',
    22_000: 'fail early',
    23_920: 'pass',
    26_000: 'fail late',
    stays: 'fail never',
  });
  judged('allows only the new timer after a long gap', () => flapped(2100), { 18_020: 'fail early', 24_120: 'pass' });

  const flappedOften = () => {
    const builder = tainted(`${A} for 100s`);
    for (let at = 15_000; at < 90_000; at += 5000) builder.taint(at - 500, 'a-').taint(at, A);
    return builder;
  };
  judged('allows any timer of a long run of flaps, and nothing between', flappedOften, {
    109_999: 'fail early',
    110_020: 'pass',
    130_020: 'pass',
    133_000: 'fail early',
    187_010: 'pass',
    187_011: 'fail late',
  });

  it('says which timer it was', () => {
    const timerAt = (at) => judge(flapped(1900).evicted(at, 'p').end(60_000)).evictions[0].timer;
    expect([timerAt(18_020), timerAt(23_920)]).to.eql(['old', 'own']);
  });
});

describe('rule 5, silence', () => {
  judged(
    'lets a replacing taint keep the timer, keep its start, or start anew',
    () => tainted(`${A} for 8s`, `${B} for 20s`).taint(15_000, `a- ${B}`),
    {
      17_999: 'fail early',
      18_020: 'pass',
      25_000: 'fail early',
      30_020: 'pass',
      35_020: 'pass',
      37_011: 'fail late',
      stays: 'fail never',
    },
  );
  judged(
    'lets a new limit count from the taint or from the edit',
    () => tainted(A).tolerate(15_000, 'p', [`${A} for 8s`]),
    {
      17_999: 'fail early',
      18_020: 'pass',
      21_500: 'fail early',
      23_020: 'pass',
      25_011: 'fail late',
      stays: 'fail never',
    },
  );
  const nodeDeleted = () =>
    eight()
      .add(12_000, 'action', { id: 99, verb: 'delete-node', node: 'n1' })
      .add(12_020, 'node', { node: 'n1', taints: [], ready: 'True', gone: true });
  judged('lets a deleted node’s timer run or lapse', nodeDeleted, { 18_020: 'pass', stays: 'pass' });
});
