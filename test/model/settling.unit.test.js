import { expect } from 'chai';
import { judge } from '#lib/model/judge.js';
import { settledAt, unsettledUntil } from '#lib/model/settling.js';
import { Timeline } from '#lib/model/history/timeline.js';
import { history } from '../support/history.js';
import { textsOf } from '../support/remarks.js';

const [A, B] = ['a:NoExecute', 'b:NoExecute'];
const pod = (...tolerates) => history().pod(0, 'p', tolerates);
/** Sent at 10 s and acknowledged 10 ms later. */
const tainted = (...tolerates) => pod(...tolerates).taint(10_000, A);
const eight = () => tainted(`${A} for 8s`);

describe('rule 6, settling', () => {
  const settles = (builder) => settledAt(Timeline.of(builder.entries()));

  it('watches three budgets past a standing deadline', () => expect(settles(eight())).to.equal(24_010));
  it('one past a withdrawn one', () => expect(settles(eight().taint(11_000, 'a-'))).to.equal(20_010));
  it('two past the last taint if there is none', () => expect(settles(tainted(A))).to.equal(14_010));
  it('and not at all once the pod has gone', () => expect(settles(eight().evicted(18_020, 'p'))).to.equal(18_020));

  it('watches one budget past a time that a known bug predicts', () => {
    expect(settles(tainted(`${A} for 30s`, `${B} for 1s`).taint(11_000, B))).to.equal(42_010);
    expect(settles(tainted(`${A} for 30s`).fault(29_000, 30_000, 'restart'))).to.equal(62_000);
  });

  it('watches a pod on a clean node while the eviction of the previous pod of its name may be under way', () => {
    const recreated = (builder) =>
      builder.delete(10_050, 'p').see(10_100, 'p', { gone: true }).pod(10_200, 'next', [], { name: 'p', node: 'n2' });
    expect(settles(recreated(tainted()))).to.be.within(12_200, 12_300);
    expect(settles(recreated(pod()))).to.be.below(10_300);
  });

  it('asks for such a time only when no deadline holds the watch open', () => {
    const timeline = Timeline.of(
      tainted(`${A} for 30s`, `${B} for 1s`).taint(11_000, B).add(11_010, 'settling').entries(),
    );
    expect(unsettledUntil(timeline)).to.equal(18_010);
    timeline.now = 18_010;
    expect(unsettledUntil(timeline)).to.equal(42_010);
  });

  it('copes with more flaps than a call has room for arguments', () => {
    const builder = pod(`${A} for 1s`);
    for (let flap = 1; flap <= 150_000; flap += 1)
      builder.taint(flap * 5000, A, { foreign: true }).taint(flap * 5000 + 500, 'a-', { foreign: true });
    expect(settles(builder)).to.equal(150_000 * 5000 + 4000);
  });

  it('does not wait for a deadline beyond the timeout, and checks that the pod stayed', () => {
    const builder = history({ timeoutMs: 60_000 })
      .pod(0, 'p', [`${A} for 300s`])
      .taint(10_000, A);
    expect(settles(builder)).to.equal(14_010);
    const { verdict, remarks, checked } = judge(builder.end(14_010));
    expect(verdict).to.equal('pass');
    expect(textsOf(remarks).join()).to.include('not due until 310.01 s');
    expect(checked.stayed).to.equal(1);
  });
});
