import { expect } from 'chai';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { evictest, processesWith } from '../support/cli.js';
import { NIGHTLY } from '../support/experiments.js';
import { KNOWN_ON_LATEST, outcomesOf, SKIPPED_WHEN_SIMULATED } from '../support/expected-verdicts.js';

/** One scenario of each family that no other test runs, and those that the tests below look into. */
const SAMPLE = [
  'controller-restart',
  'deployment-replaced',
  'device-deleted-rule',
  'device-lost-eviction-by-driver',
  'failed-delete',
  'graceful-termination',
  'job-evicted',
  'lost-eviction',
  'stale-pod-watch',
  'unreachable-evicts',
  'untaint-at-deadline',
  'value-changed',
];

describe('the catalogue, on real control planes', () => {
  describe('the nightly suite on 1.34.3', () => {
    let nightly, listed;
    before(async () => {
      listed = JSON.parse((await evictest(['list', '--json'])).stdout).filter(({ suites }) =>
        suites.includes('nightly'),
      );
      nightly = await evictest(['run', ...(NIGHTLY ? ['--suite', 'nightly'] : SAMPLE)]);
    });

    it('passes, but for the bugs that this version has, and stays green', () => {
      const outcomeOf = (id) => KNOWN_ON_LATEST[id] ?? (SKIPPED_WHEN_SIMULATED.includes(id) ? 'skipped' : 'pass');
      const ids = NIGHTLY ? listed.map(({ id }) => id) : SAMPLE;
      const expected = Object.fromEntries(ids.map((id) => [id, outcomeOf(id)]));
      expect(listed.length).to.be.at.least(50);
      expect(outcomesOf(nightly.run.results), nightly.all).to.deep.equal(expected);
      expect(nightly.exitCode).to.equal(0);
    });

    it('gives each stored history the same judgement again', async () => {
      const again = await evictest(['judge', ...nightly.run.results.map(({ history }) => join(nightly.out, history))]);
      const judgements = ({ results }) =>
        results.map(({ id, verdict, violations, evictions }) => ({ id, verdict, violations, evictions }));
      expect(judgements(again.run)).to.deep.equal(judgements(nightly.run));
    });

    it('says where the sweep flips, and that a fixed bug did not show', () => {
      expect(nightly.results['untaint-at-deadline'].closeCalls).to.have.length.above(20);
      expect(nightly.results['lost-eviction'].remarks.join()).to.include('did not show');
    });

    it("keeps the controller's log lines and the objects of a known bug", () => {
      const { controllerLog, dump } = nightly.results['failed-delete'];
      expect(controllerLog.join()).to.include('Deleting pod');
      expect(JSON.parse(readFileSync(join(nightly.out, dump))).items.map(({ kind }) => kind)).to.deep.equal([
        'Node',
        'Pod',
      ]);
    });

    it('prints plain lines to a pipe, and leaves no process or folder', async () => {
      expect(nightly.all).not.to.include('\u001b');
      expect(nightly.stderr).to.equal('');
      expect(readdirSync(nightly.temp)).to.deep.equal([]);
      expect(await processesWith(nightly.temp)).to.deep.equal([]);
    });
  });
});
