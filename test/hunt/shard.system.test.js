import { expect } from 'chai';
import { evictest } from '../support/cli.js';

const numbersOf = ({ run }) => run.results.map(({ id }) => Number(id.split('-').at(-1)));

describe('hunt --shard', () => {
  it("shares one seed's histories with none run twice, and report joins them or misses one", async () => {
    const shards = await Promise.all(
      ['1/2', '2/2'].map((shard) =>
        evictest(['hunt', '--seed', '1', '--for', '2s', '--shrink-for', '0', '--shard', shard]),
      ),
    );
    for (const [offset, shard] of shards.entries()) {
      expect(shard.run?.results, shard.all).to.have.length.above(1);
      expect(numbersOf(shard)).to.deep.equal(numbersOf(shard).map((_, index) => offset + 1 + 2 * index));
    }
    const [whole, half] = await Promise.all(
      [shards, shards.slice(1)].map((some) => evictest(['report', ...some.map(({ out }) => out)])),
    );
    expect(numbersOf(whole)).to.have.members(shards.flatMap(numbersOf));
    expect(whole.run.errors).to.deep.equal([]);
    expect(half.run.errors.join()).to.include('Shard 1/2');
  });

  it('is refused without a seed', async () => {
    const { exitCode, stderr } = await evictest(['hunt', '--shard', '1/2']);
    expect(stderr).to.include('--shard needs the --seed');
    expect(exitCode).to.equal(2);
  });
});
