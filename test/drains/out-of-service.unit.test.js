import { Timeline } from '#lib/model/history/timeline.js';
import { judge } from '#lib/model/judge.js';
import { settledAt } from '#lib/model/settling.js';
import { expect } from 'chai';
import { outcomeOf } from '../model/outcome.js';
import { history } from '../support/history.js';
import { forced, OUT, setHealth, withdrawn } from './bug-histories.js';

describe('a Terminating pod, after the out-of-service taint has been removed', () => {
  const ALLOWED = {
    'within the lag budget': (h) => forced(h, 7000),
    'under the next such taint': (h) => forced(h.taint(9000, `${OUT}:NoSchedule`), 21_000),
    'by its kubelet, which is back': (h) => forced(setHealth(h, 9000, 'healthy'), 9100),
    'by the script': (h) => h.delete(9000, 'p'),
  };
  for (const [how, remove] of Object.entries(ALLOWED))
    it(`may be removed ${how}`, () => expect(outcomeOf(remove(withdrawn(history())).end(40_000))).to.equal('pass'));

  it('is watched for a whole round of the garbage collector, and only that counts as a check', () => {
    expect(settledAt(Timeline.of(withdrawn(history()).entries()))).to.be.within(28_000, 28_100);
    expect(settledAt(Timeline.of(forced(withdrawn(history()), 9000).entries()))).to.be.below(10_000);
    const marked = withdrawn(history()).see(9000, 'p', { phase: 'Failed' });
    expect(settledAt(Timeline.of(marked.entries()))).to.equal(11_000);
    const stayed = (endAt) => judge(withdrawn(history()).end(endAt)).checked.stayed;
    expect([stayed(20_000), stayed(30_000)]).to.deep.equal([0, 1]);
  });
});
