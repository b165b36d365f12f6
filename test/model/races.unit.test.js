import { judge } from '#lib/model/judge.js';
import { expect } from 'chai';
import fc from 'fast-check';
import { crowdedCases, runReal } from './real-controller.js';

const RUNS = Number(process.env.PROPERTY_RUNS ?? 1500);
const SEED = Number(process.env.PROPERTY_SEED ?? 1);
const cases = fc.sample(crowdedCases, { seed: SEED, numRuns: RUNS, unbiased: true });

const PLANTED = {
  'timers a second short': { seconds: (given) => (given > 2 ? given - 1 : given) },
  'timers four seconds long': { seconds: (given) => given + 4 },
  'no timer for any pod but the first': { skips: ({ uid }) => uid !== 'p1' },
  'an unseen untaint': { taints: (told, before) => [...new Set([...told, ...before])] },
};

describe('known bugs, under crowded steps, faults and owned pods', () => {
  it('explain all that a controller like the real one does wrong, and each race is met', () => {
    const violations = cases.flatMap((one, index) =>
      judge(runReal(one).entries).violations.map((found) => ({ ...found, index })),
    );
    const unexplained = violations.filter(({ knownIssue }) => !knownIssue);
    expect(unexplained.map(({ index, message }) => `case ${index}: ${message}`)).to.eql([]);
    expect([...new Set(violations.map(({ knownIssue }) => knownIssue.replace(/^.*[/#]/, '')))]).to.have.members([
      '107543',
      '108982',
      '139992',
      '140639',
      'namesake-during-delete',
      'orphaned-timer',
      'stale-pod-watch',
    ]);
  });

  // A faulty controller may do just what a real one would with other delays. No judge could tell those apart,
  // and these steps are so crowded that nearly every pod has some bug's trigger.
  for (const [fault, plant] of Object.entries(PLANTED)) {
    it(`swallow at most one in ten of the wrong outcomes of ${fault}`, () => {
      const wrong = cases.slice(0, RUNS / 5).flatMap((one) => {
        const { entries, struck } = runReal({ ...one, kubernetes: '1.34.3' }, plant);
        return judge(entries).violations.filter(({ uid }) => !struck.has(uid));
      });
      expect(wrong.length).to.be.above(20);
      expect(wrong.filter(({ knownIssue }) => knownIssue).length).to.be.at.most(wrong.length / 10);
    });
  }
});
