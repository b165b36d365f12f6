import { expect } from 'chai';
import { Timeline } from '#lib/model/history/timeline.js';
import { judge } from '#lib/model/judge.js';
import { lostTaintsOf } from '#lib/model/rules/taints.js';
import { settledAt } from '#lib/model/settling.js';
import { FAILED, operatorHistory, STORE, timer } from './operator-history.js';
import { outcomeOf } from './outcome.js';
import { textsOf } from '../support/remarks.js';

const END = 60_000;
const OWNED = { owner: 'StatefulSet/db' };
const BY_CONTROLLER = { by: 'node-taint-controller' };
const EVICTION = { method: 'POST', subresource: 'eviction' };
const UNSEEN = { operators: [{ ...STORE, callsRecorded: undefined }], callsRecorded: undefined };

/** Pod p is due between 13,000 and 13,010 ms, and must have gone by 15,010. */
const due = (pod, start) => operatorHistory(start).labelled(0, 'p', pod).taint(10_000, FAILED);
const outcome = (builder) => outcomeOf(builder.end(END));
const deletedAt = (make, times) => times.map((at) => outcome(make().deleted(at, 'p')));
const settlesAt = (builder, at) => settledAt(Timeline.of(builder.add(at, 'settling').entries()));

describe("an operator's timer", () => {
  it('is kept to its window, whatever the pod tolerates', () => {
    for (const pod of [{}, OWNED, { tolerates: [FAILED] }])
      expect(deletedAt(() => due(pod), [12_990, 13_000, 15_000, 15_001])).to.eql([
        'fail early',
        'pass',
        'pass',
        'fail late',
      ]);
    expect(outcome(due())).to.equal('fail never');
  });

  it("is not kept by a DELETE of another namespace's pod of that name, or of a custom resource", () => {
    expect(deletedAt(due, [13_000])).to.eql(['pass']);
    for (const other of [{ namespace: 'shop' }, { group: 'example.com' }])
      expect(outcome(due().deleted(13_000, 'p', other))).to.equal('fail spurious');
  });

  it('is named in the violation and in the eviction', () => {
    const { violations, evictions } = judge(due().deleted(11_000, 'p').end(END));
    expect(violations[0]).to.include({
      operator: 'store',
      expected: `pod p (p…) evicted by operator store between 13.00 s and 15.01 s, for ${FAILED}`,
      observed: 'evicted by operator store at 11.01 s, 2.00 s before its deadline',
    });
    expect(evictions[0]).to.include({ operator: 'store', lagMs: -2000 });
  });

  it('starts only for its key, its effect, and its value if it has one', () => {
    const under = (taint, wanted) => {
      const operators = [{ ...STORE, evicts: [timer(wanted)] }];
      return outcome(operatorHistory({ operators }).labelled(0, 'p').taint(10_000, taint));
    };
    expect(under('a=1:NoSchedule', 'a:NoSchedule')).to.equal('fail never');
    expect(under('a=1:NoSchedule', 'a=1:NoSchedule')).to.equal('fail never');
    expect(under('a=2:NoSchedule', 'a=1:NoSchedule')).to.equal('pass');
    expect(under('a:PreferNoSchedule', 'a:NoSchedule')).to.equal('pass');
  });

  it('is withdrawn by an untaint, and starts anew with a retaint', () => {
    const untainted = () => due().taint(10_500, `${FAILED}-`);
    expect(outcome(untainted())).to.equal('pass');
    expect(deletedAt(untainted, [13_000])).to.eql(['fail spurious']);
    expect(deletedAt(() => untainted().taint(12_600, FAILED), [13_000, 15_600])).to.eql(['fail early', 'pass']);
    expect(deletedAt(() => untainted().taint(11_000, FAILED), [13_000, 14_000])).to.eql(['pass', 'pass']);
  });

  it('is not handed on to the taint of another timer', () => {
    const operators = [{ ...STORE, evicts: [timer(), timer('b:NoSchedule', 10_000)] }];
    const swapped = () => due({}, { operators }).taint(10_500, `${FAILED}- b:NoSchedule`);
    expect(deletedAt(swapped, [13_000, 20_500])).to.eql(['fail early', 'pass']);
  });

  it("follows the pod's labels", () => {
    expect(outcome(due().relabel(10_500, 'p', 'web'))).to.equal('pass');
    expect(deletedAt(() => due().relabel(10_500, 'p', 'web'), [13_000])).to.eql(['fail spurious']);
    const selectedLater = () => due({ app: 'web' }).relabel(30_000, 'p', 'store');
    expect(deletedAt(selectedLater, [13_000, 30_000, 33_000])).to.eql(['fail spurious', 'pass', 'pass']);
    expect(outcome(selectedLater())).to.equal('fail never');
  });

  it('must not reach the next pod of the name, on any node', () => {
    const next = (node) => due().delete(11_000, 'p').labelled(11_100, 'p2', { name: 'p', node });
    expect(outcome(next('n1').deleted(13_000, 'p2', { name: 'p' }))).to.equal('fail early');
    expect(outcome(next('n2').deleted(13_000, 'p2', { name: 'p' }))).to.equal('fail spurious');
    expect(outcome(next('n1').deleted(14_100, 'p2', { name: 'p' }))).to.equal('pass');
  });

  it("counts from the taint for a pod that came later, only if it is the node's", () => {
    const perNode = { operators: [{ ...STORE, evicts: [{ ...timer(), perNode: true }] }] };
    const cameAt = (at, start) => () => operatorHistory(start).taint(10_000, FAILED).labelled(at, 'p');
    expect(deletedAt(cameAt(12_500), [13_000, 15_600])).to.eql(['fail early', 'pass']);
    expect(textsOf(judge(cameAt(12_500)().deleted(13_000, 'p').end(END)).remarks).join()).to.contain('"per: node"');
    expect(deletedAt(cameAt(12_500, perNode), [12_900, 13_000, 15_600])).to.eql(['fail early', 'pass', 'fail late']);
    expect(deletedAt(cameAt(20_000, perNode), [20_100, 23_000])).to.eql(['pass', 'fail late']);
    const afterGap = operatorHistory(perNode).taint(10_000, FAILED).taint(10_100, `${FAILED}-`).taint(10_400, FAILED);
    expect(outcome(afterGap.labelled(12_500, 'p').deleted(13_000, 'p'))).to.equal('pass');
  });

  it('is watched for as long as a timer that was wrongly kept would run', () => {
    const slow = { operators: [{ ...STORE, evicts: [timer(FAILED, 20_000)] }] };
    const next = due({}, slow).delete(11_000, 'p').labelled(11_100, 'p2', { name: 'p', node: 'n2' });
    expect(settlesAt(next, 11_200)).to.equal(32_010);
    expect(settlesAt(due({}, slow).taint(10_500, `${FAILED}-`), 11_200)).to.equal(32_010);
    expect(settlesAt(due({ app: 'web' }, slow), 11_200)).to.equal(32_010);
  });

  it('says so if the selector matches no pod under the taint', () => {
    expect(textsOf(judge(due({ app: 'web' }).end(END)).remarks).join()).to.contain(
      'matches the selector of operator store',
    );
  });
});

describe('a fault', () => {
  const onDelete = { resource: 'pods', name: 'p', method: 'DELETE' };

  it('that restarts the operator lets it keep its timer or count again, and not lose it', () => {
    const restarted = () => due().operatorFault(12_000, 12_500, 'restart');
    expect(deletedAt(restarted, [12_600, 13_000, 15_500, 17_400, 17_600])).to.eql([
      'fail early',
      'pass',
      'pass',
      'pass',
      'fail late',
    ]);
    expect(outcome(restarted())).to.equal('fail never');
    expect(deletedAt(() => due().operatorFault(16_000, 16_500, 'restart'), [19_500])).to.eql(['fail late']);
  });

  it('that refuses its DELETE gives it as long again to try once more', () => {
    const refused = () => due().operatorFault(13_010, 14_010, 'fail', onDelete).refused(13_010, 'p');
    expect(deletedAt(refused, [16_900, 17_100])).to.eql(['pass', 'fail late']);
    expect(outcome(refused())).to.equal('fail never');
  });

  it('excuses a DELETE that was under way at an untaint, and not one that was sent long after it', () => {
    const faulted = (kind) => due().operatorFault(13_010, 18_000, kind, onDelete).taint(14_000, `${FAILED}-`);
    expect(outcome(faulted('hold-request').deleted(13_010, 'p', { tookMs: 5000 }))).to.equal('pass');
    expect(outcome(faulted('fail').refused(13_010, 'p').deleted(18_100, 'p'))).to.equal('fail spurious');
  });

  it('does not hide an early DELETE by holding it', () => {
    const held = due().operatorFault(11_000, 13_500, 'hold-request', onDelete).deleted(11_000, 'p', { tookMs: 2510 });
    expect(judge(held.end(END)).violations[0].observed).to.equal(
      'evicted by operator store at 13.51 s, with a request that it sent at 11.00 s, 2.00 s before its deadline',
    );
  });

  it('on its watch delays what it sees, and no timer that is running', () => {
    const held = (from, name) => () =>
      due().operatorFault(from, from + 5000, 'hold-watch', { resource: 'nodes', name });
    expect(deletedAt(held(10_010, 'n1'), [18_100])).to.eql(['pass']);
    expect(deletedAt(held(10_010, 'n2'), [18_100])).to.eql(['fail late']);
    expect(deletedAt(held(12_500, 'n1'), [18_100])).to.eql(['fail late']);
  });

  it('on one program gives no time to another', () => {
    for (const [kind, aim] of [['restart'], ['hold-request', onDelete], ['cut-watch', { resource: 'nodes' }]]) {
      for (const operator of [undefined, 'other']) {
        const faulted = () => due().operatorFault(10_010, 20_000, kind, { ...aim, operator });
        expect(deletedAt(faulted, [20_100]), kind).to.eql(['fail late']);
      }
      const ofController = operatorHistory().labelled(0, 'p').taint(10_000, 'k:NoExecute');
      ofController.operatorFault(10_010, 20_000, kind, aim).deleted(20_100, 'p', BY_CONTROLLER);
      expect(outcome(ofController), kind).to.equal('fail late');
    }
  });
});

describe('a pod that is due to the operator and to the taint controller', () => {
  const both = (seconds) => due({ tolerates: [`k:NoExecute for ${seconds}s`] }).taint(10_030, 'k:NoExecute');

  it('has one check, and either may evict it at its own time', () => {
    expect(judge(both(8).deleted(13_000, 'p').end(END)).checks).to.eql({ met: 1, violated: 0, unobserved: 0 });
    expect(outcome(both(1).deleted(11_050, 'p', BY_CONTROLLER))).to.equal('pass');
    expect(outcome(both(4).deleted(14_050, 'p', BY_CONTROLLER))).to.equal('pass');
  });

  it("is not evicted on time in the other one's window", () => {
    expect(outcome(both(1).deleted(11_050, 'p'))).to.equal('fail early');
    expect(outcome(both(8).deleted(13_000, 'p', BY_CONTROLLER))).to.equal('fail early');
    expect(outcome(both(8).deleted(18_050, 'p', BY_CONTROLLER))).to.equal('fail late');
  });

  it('is not left to a known bug of the controller', () => {
    const givenUp = (app) => {
      const builder = due({ app, tolerates: ['k:NoExecute for 1s'] }).taint(10_030, 'k:NoExecute');
      builder.operatorFault(11_040, 11_500, 'fail', { operator: undefined, resource: 'pods', name: 'p' });
      for (let at = 11_040; at < 11_090; at += 10) builder.refused(at, 'p', 503, BY_CONTROLLER);
      return builder;
    };
    expect(outcome(givenUp('web'))).to.equal('known #140639');
    expect(outcome(givenUp('store'))).to.equal('fail never never');
    expect(outcome(givenUp('store').deleted(11_600, 'p'))).to.equal('fail early');
  });
});

describe('the Eviction API', () => {
  const refusedUntil = (last) => {
    const builder = due();
    for (let at = 13_010; at <= last; at += 5000) builder.refused(at, 'p', 429, EVICTION);
    return builder;
  };

  it('is one way for an operator to evict, and for nobody else', () => {
    const evicted = (builder) => outcome(builder.evicted(13_020, 'p', { disruption: 'EvictionByEvictionAPI' }));
    expect(evicted(due().sent(13_010, 'p', EVICTION)(13_020, 201))).to.equal('pass');
    expect(evicted(due())).to.equal('inconclusive');
  });

  it('may refuse for a budget, as long as the operator keeps asking', () => {
    expect(outcome(refusedUntil(23_010).deleted(28_000, 'p', EVICTION))).to.equal('pass');
    expect(outcome(refusedUntil(13_010))).to.equal('fail never');
    const { verdict, remarks } = judge(refusedUntil(END).end(END));
    expect([verdict, remarks[0].text]).to.eql([
      'pass',
      'Operator store kept asking the Eviction API for these pods, and a disruption budget kept refusing: p (p…).',
    ]);
    expect(settlesAt(refusedUntil(18_010), 10_100)).to.be.below(18_010);
  });
});

describe("an operator's deletion of a pod that is not due", () => {
  const quiet = (pod) => operatorHistory().labelled(0, 'p', pod).labelled(0, 'q', { app: 'web', node: 'n3' });

  it('fails if a taint is the only reason in sight', () => {
    expect(deletedAt(() => due({ app: 'web', ...OWNED }), [13_000])).to.eql(['fail spurious']);
    expect(deletedAt(() => due({ node: 'n2', ...OWNED }), [13_000])).to.eql(['fail spurious']);
    expect(deletedAt(() => quiet(OWNED).taint(10_000, 'other:NoSchedule'), [13_000])).to.eql(['fail spurious']);
    expect(deletedAt(quiet, [13_000])).to.eql(['fail spurious']);
  });

  it('is its own business otherwise', () => {
    const { verdict, remarks } = judge(quiet(OWNED).deleted(13_000, 'p').end(END));
    expect([verdict, textsOf(remarks)]).to.eql([
      'pass',
      ['Operator store deleted pods for reasons of its own, so their times were not judged: p (p…) at 13.01 s.'],
    ]);
    const rolledOut = () => quiet(OWNED).taint(1000, 'other:NoSchedule').changed(2000, 'Store/main');
    expect(deletedAt(rolledOut, [2100, 13_000])).to.eql(['pass', 'pass']);
    expect(deletedAt(() => due(OWNED).changed(11_000, 'Store/main'), [11_100])).to.eql(['pass']);
    expect(deletedAt(() => due().see(10_500, 'p', { phase: 'Succeeded' }), [11_000])).to.eql(['pass']);
    const noTimers = { operators: [{ ...STORE, evicts: [] }] };
    expect(deletedAt(() => due({}, noTimers), [11_000])).to.eql(['pass']);
  });

  it('is inconclusive if it may be either', () => {
    const { verdict, reason } = judge(due(OWNED).changed(9000, 'Store/main').deleted(10_100, 'p').end(END));
    expect(verdict).to.equal('inconclusive');
    expect(reason).to.contain('its answer to the change of Store/main');
    const besideNewObject = () => due(OWNED).changed(10_100, 'ConfigMap/other', 'apply');
    expect(deletedAt(besideNewObject, [10_500, 13_000])).to.eql(['inconclusive', 'pass']);
  });
});

describe("an operator's write that removes the scenario's taint", () => {
  const untainted = (builder, fields) =>
    builder
      .sent(13_100, 'n1', { method: 'PATCH', resource: 'nodes', ...fields })(13_110, 200)
      .taint(13_120, `${FAILED}-`, { foreign: true });

  it("is in order once its pods have gone, and is never taken for the node controller's bug", () => {
    const old = { kubernetes: '1.25.3' };
    expect(outcome(untainted(due({}, old).deleted(13_000, 'p')))).to.equal('pass');
    const { verdict, reason } = judge(untainted(due({}, old)).end(END));
    expect(verdict).to.equal('inconclusive');
    expect(reason).to.contain('operator store removed the taint');
  });

  it("is neither a write of the node's status nor one of a custom resource that is called nodes", () => {
    for (const other of [{ subresource: 'status' }, { group: 'example.com' }])
      expect(lostTaintsOf(Timeline.of(untainted(due(), other).end(END)))).to.have.nested.property(
        '0.operator',
        undefined,
      );
  });
});

describe('an operator that no relay sees', () => {
  const goneAt = (make, times) => times.map((at) => outcome(make().evicted(at, 'p')));

  it("is held to its times in a scenario, where nobody else deletes the scenario's pods", () => {
    for (const kubernetes of ['1.25.3', '1.34.3'])
      for (const pod of [{}, OWNED]) {
        const make = () => due(pod, { ...UNSEEN, kubernetes });
        expect(outcome(make())).to.equal('fail never');
        expect(goneAt(make, [13_100, 15_100]).join()).to.match(/^pass,fail late/);
        expect(judge(make().evicted(11_000, 'p').end(END)).violations).to.satisfy((all) =>
          all.some(({ kind, operator }) => kind === 'early' && operator === 'store'),
        );
      }
    expect(judge(due({}, UNSEEN).evicted(13_100, 'p').end(END)).remarks[0].text).to.contain('No relay shows the calls');
  });

  it('is neither blamed nor cleared where someone else may have deleted the pod', () => {
    expect(goneAt(() => due(OWNED, { ...UNSEEN, mode: 'watch' }), [11_000, 13_100])).to.eql(['inconclusive', 'pass']);
    const drained = due(OWNED, UNSEEN).evicted(11_000, 'p', { disruption: 'EvictionByEvictionAPI' });
    expect(outcome(drained)).to.equal('inconclusive');
  });

  it('has no part in a deletion that its owner claims, or that no timer of its could cause', () => {
    const watched = (pod) => due({ ...OWNED, ...pod }, { ...UNSEEN, mode: 'watch' });
    const claim = { object: OWNED.owner, reason: 'SuccessfulDelete', message: '', deletedPod: 'test/p' };
    expect(goneAt(() => watched().add(11_010, 'event', claim), [11_000])).to.eql(['pass']);
    expect(goneAt(() => watched({ node: 'n2' }), [11_000])).to.eql(['pass']);
  });
});
