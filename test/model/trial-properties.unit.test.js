import { expect } from 'chai';
import fc from 'fast-check';
import { parseHistory } from '#lib/history/read-history.js';
import { judge } from '#lib/model/judge.js';
import { toJsonl } from '../support/history.js';
import { faults, simulateTrial, styles } from './model-trial.js';

const RUNS = Number(process.env.PROPERTY_RUNS ?? 2000);
const SEED = Number(process.env.PROPERTY_SEED ?? 1);
/** Many trials share their clean runs, as in a hunt. */
const cases = fc.tuple(fc.constantFrom(...fc.sample(styles, { seed: SEED, numRuns: RUNS / 25 })), faults);

/** For each bug: the violation that must be found, and those that it may show as too. */
const BUGS = {
  'no retry': ['different-end'],
  'lost on restart': ['different-end', 'left-behind'],
  'no UID': ['wrong-object'],
  'timer by name': ['wrong-object'],
  'retry not cancelled': ['cancelled', 'different-end'],
  'timer not cancelled': ['cancelled', 'different-end'],
  'taint kept': ['left-behind', 'different-end'],
  'writes its whole cache': ['erased', 'left-behind', 'different-end', 'cancelled'],
  panics: ['crashed'],
  'retries for ever': ['restless'],
};

describe('the rules for a trial, against model operators', () => {
  it('raise no alarm for a right one, however it is written', () => {
    const seen = { pass: 0, stale: 0 };
    fc.assert(
      fc.property(cases, ([style, fault]) => {
        const { verdict, reason, violations, remarks } = judge(simulateTrial(style, fault));
        expect(violations.map(({ message }) => message)).to.eql([]);
        if (verdict !== 'pass') expect(reason).to.match(/never fired/);
        seen.pass += Number(verdict === 'pass');
        seen.stale += Number(remarks.some(({ topic }) => topic === 'stale cache'));
      }),
      { seed: SEED, numRuns: RUNS },
    );
    expect(seen.pass).to.be.above(RUNS / 2);
    expect(seen.stale).to.be.above(0);
  });

  for (const [bug, [kind, ...others]] of Object.entries(BUGS)) {
    it(`find the bug "${bug}" as ${kind}, also in the stored history`, () => {
      const failed = fc
        .sample(cases, { seed: SEED, numRuns: RUNS / 5 })
        .map(([style, fault]) => simulateTrial({ ...style, bug }, fault))
        .map((entries) => ({ entries, ...judge(entries) }))
        .filter(({ verdict }) => verdict === 'fail');
      const kinds = [...new Set(failed.flatMap(({ violations }) => violations.map((one) => one.kind)))];
      expect(kinds).to.include(kind);
      expect([kind, ...others]).to.include.members(kinds);
      const [{ entries, violations }] = failed;
      expect(judge(parseHistory(toJsonl(entries), 'h.jsonl')).violations).to.eql(violations);
    });
  }
});
