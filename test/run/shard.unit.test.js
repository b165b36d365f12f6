import { shardOf } from '#lib/run/scheduling/shard.js';
import { expect } from 'chai';
import fc from 'fast-check';

const suites = fc
  .array(fc.integer({ min: 1, max: 30 }), { maxLength: 80 })
  .map((lengths) => lengths.map((seconds, index) => ({ id: `s${index}`, seconds, needs: {} })));
const shardsOf = (scenarios, count) =>
  Array.from({ length: count }, (_, index) => shardOf(scenarios, { index: index + 1, count }));
const holds = (check) => fc.assert(fc.property(suites, fc.integer({ min: 1, max: 6 }), check), { seed: 1 });

describe('shards', () => {
  it('hold each scenario once, in whatever order the suite was loaded', () => {
    holds((scenarios, count) => {
      const shards = shardsOf(scenarios, count);
      expect(shards.flat()).to.have.members(scenarios);
      expect(shardsOf(scenarios.toReversed(), count).map((shard) => shard.toReversed())).to.deep.equal(shards);
    });
  });

  it('differ in length by no more than one scenario', () => {
    holds((scenarios, count) => {
      const lengths = shardsOf(scenarios, count).map((shard) =>
        shard.reduce((sum, { seconds }) => sum + seconds + 4, 0),
      );
      expect(Math.max(...lengths) - Math.min(...lengths)).to.be.at.most(34);
    });
  });
});
