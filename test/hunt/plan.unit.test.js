import { isInShard, planOf } from '#lib/commands/hunt/around/plan.js';
import { Timeline } from '#lib/model/history/timeline.js';
import { expect } from 'chai';
import fc from 'fast-check';
import { HistoryBuilder } from '../support/history.js';

const WRITES = /^(create|update|patch|delete|evict) /;

/** A clean run in which the operator `store` has these points, in this order. */
function runWith(...points) {
  const history = new HistoryBuilder();
  for (const [index, point] of points.entries()) {
    const [resource, name] = point.split(' ')[1].split('/');
    history.add(index, WRITES.test(point) ? 'call' : 'told', { by: 'operator/store', resource, name, point });
  }
  return Timeline.of(history.entries());
}

const pointsIn = ({ faults }) => [...new Set(faults.map(({ point }) => point))];
const thrice = (...points) => [1, 2, 3].map(() => runWith(...points));

describe('the plan of a hunt around a file', () => {
  it('has evictions first, then other deletions, and one write of each shape before the next of any', () => {
    const runs = thrice(
      ...['patch stores/a/status', 'create services/a', 'create services/b', 'patch nodes/node-1'],
      ...['delete services/a', 'evict pods/a', 'evict pods/b'],
    );
    expect(pointsIn(planOf(runs, 'store'))).to.eql([
      ...['evict pods/a', 'evict pods/b', 'delete services/a'],
      ...['create services/a', 'patch nodes/node-1', 'create services/b', 'patch stores/a/status'],
    ]);
  });

  it('has the last event of each kind before a write, and every change of a taint', () => {
    const runs = thrice(
      ...['added pods/a', 'status pods/a', 'tainted nodes/node-1', 'status nodes/node-1'],
      ...['delete pods/a', 'deleted pods/a', 'untainted nodes/node-1'],
    );
    expect(pointsIn(planOf(runs, 'store'))).to.have.members([
      ...['status pods/a', 'tainted nodes/node-1', 'status nodes/node-1'],
      ...['delete pods/a', 'untainted nodes/node-1'],
    ]);
  });

  it('names a write that only one run made and leaves it out, unless it takes a pod', () => {
    const runs = [
      runWith('evict pods/b', 'patch nodes/node-1', 'create services/once'),
      runWith('evict pods/a', 'patch nodes/node-1'),
      runWith('evict pods/a'),
    ];
    const plan = planOf(runs, 'store');
    expect(pointsIn(plan)).to.eql(['evict pods/a', 'evict pods/b', 'patch nodes/node-1']);
    expect(plan.irregular).to.eql(['create services/once']);
  });

  it("has no point of another program's", () => {
    expect(planOf(thrice('delete pods/a')).faults).to.eql([]);
  });

  it('gives each trial to exactly one shard', () => {
    const isInOne = (name, count) =>
      Array.from({ length: count }).filter((_, index) => isInShard(name, { index: index + 1, count })).length === 1;
    fc.assert(fc.property(fc.string(), fc.integer({ min: 1, max: 20 }), isInOne), { seed: 1 });
  });
});
