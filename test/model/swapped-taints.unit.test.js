import { judge } from '#lib/model/judge.js';
import { expect } from 'chai';
import { history } from '../support/history.js';

const verdictOf = (options, evictedAt) => {
  const record = history()
    .pod(0, 'p', ['a:NoExecute for 10s', 'b:NoExecute for 10s'])
    .taint(3000, 'a:NoExecute', options);
  record.taint(9000, 'b:NoExecute', options).taint(9050, 'a-', options).evicted(evictedAt, 'p');
  return judge(record.end(30_000)).verdict;
};

describe('a taint added just before another is removed', () => {
  it('replaces it, by either timer, if someone else made both writes, as the node controller does', () => {
    expect([13_050, 16_000, 19_050].map((at) => verdictOf({ foreign: true }, at))).to.deep.equal([
      'pass',
      'fail',
      'pass',
    ]);
  });

  it("does not if they were the scenario's own, whose order is known", () => {
    expect([13_050, 19_050].map((at) => verdictOf({}, at))).to.deep.equal(['known', 'pass']);
  });
});
