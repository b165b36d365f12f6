import { expect } from 'chai';
import fc from 'fast-check';
import { Timeline } from '#lib/model/history/timeline.js';
import { judge } from '#lib/model/judge.js';
import { settledAt } from '#lib/model/settling.js';
import { inexactStyles, simulate, stepLists, styles } from './model-operator.js';

const RUNS = Number(process.env.PROPERTY_RUNS ?? 1000);
const SEED = Number(process.env.PROPERTY_SEED ?? 1);

/** The violations that each bug can show as. */
const BUGS = {
  'untaint ignored': ['spurious', 'early'],
  'old start kept': ['early', 'spurious'],
  'timer by name': ['spurious', 'early', 'never', 'late'],
  'no retry': ['never', 'late'],
  // A timer that a later change starts may end after its window has closed, and its taint has gone.
  'lost on restart': ['never', 'late', 'spurious'],
};

function testAgainst(someStyles) {
  const cases = fc.tuple(stepLists, someStyles);

  it('raises no alarm for a correct one, however it is written', () => {
    let [passes, evictions] = [0, 0];
    fc.assert(
      fc.property(cases, ([steps, style]) => {
        const judgement = judge(simulate(steps, style));
        expect(judgement.violations.map(({ message }) => message)).to.eql([]);
        passes += Number(judgement.verdict === 'pass');
        evictions += judgement.evictions.filter(({ operator }) => operator === 'store').length;
      }),
      { seed: SEED, numRuns: RUNS },
    );
    expect(passes).to.be.above(0.95 * RUNS);
    expect(evictions).to.be.above(RUNS / 4);
  });

  for (const [bug, kinds] of Object.entries(BUGS)) {
    it(`fails one with the bug "${bug}", and watches for long enough to see it`, () => {
      const failed = fc
        .sample(cases, { seed: SEED, numRuns: RUNS })
        .map(([steps, style]) => simulate(steps, { ...style, bug }))
        .map((entries) => ({ entries, ...judge(entries) }))
        .filter(({ violations }) => violations.length > 0);
      expect(failed.length).to.be.at.least(RUNS / 200);
      for (const { entries, verdict, violations } of failed) {
        expect(verdict).to.equal('fail');
        expect(violations.map(({ operator }) => operator)).to.have.members(violations.map(() => 'store'));
        expect(kinds).to.include.members(violations.map(({ kind }) => kind));

        const { kind, atMs } = violations[0];
        const before = Timeline.of(entries.filter(({ at }) => at < atMs - 20));
        before.now = atMs - 20;
        if (before.settlingAt !== undefined) expect(settledAt(before), kind).to.be.at.least(atMs - 20);
      }
    });
  }
}

describe('the deadline rule, against model operators', () => testAgainst(styles));

describe('the deadline rule, against model operators that poll or round their times', () => {
  testAgainst(inexactStyles);

  it('fails a correct one whose "evicts" does not say so', () => {
    const kindsWith = (timing) =>
      fc
        .sample(fc.tuple(stepLists, styles), { seed: SEED, numRuns: 100 })
        .flatMap(([steps, style]) => judge(simulate(steps, { ...style, ...timing }, {})).violations)
        .map(({ kind }) => kind);
    expect(kindsWith({ pollMs: 4000 })).to.include('late');
    expect(kindsWith({ wholeSeconds: true })).to.include('early');
  });
});
