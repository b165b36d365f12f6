import { expect } from 'chai';
import { execa } from 'execa';
import { suiteNamed } from '#lib/script/loading/catalogue.js';
import { evictest, folderWith, start, until } from '../support/cli.js';
import { outcomesOf } from '../support/expected-verdicts.js';

// More workers are faster alone, but this runs beside the other tests, whose timing they would disturb.
const RUN = ['run', '--cluster', 'kind', '--workers', '2'];

/** A pod whose preStop hook takes 4 s, and a wrong claim about how long it takes to stop. */
const stopping = (claim) =>
  JSON.stringify({
    steps: [{ run: 'web', preStopSeconds: 4, gracePeriodSeconds: 60 }, { delete: 'web' }, { expect: 'gone', ...claim }],
  });
const WRONG = {
  'gone-too-soon.yaml': stopping({ after: '40s' }),
  'gone-too-late.yaml': stopping({ after: '0s', within: '1s' }),
};

const clusters = async () => (await execa('kind', ['get', 'clusters'])).stdout;

// EVICTEST_NODE_IMAGE, if set, reaches each run by itself.
describe('on real kind', function () {
  this.timeout(600_000);
  let atFirst;

  before(async function () {
    const { failed } = await execa('sh', ['-c', 'kind version && docker info'], { reject: false });
    if (failed && process.env.CI) throw new Error('CI needs kind and a Docker engine.');
    if (failed) {
      console.log('    Skipped: these tests need kind and a Docker engine.');
      this.skip();
    }
    atFirst = await clusters();
  });

  it('passes the core suite, fails a pod that stops too soon or too late, and deletes the cluster', async () => {
    const ids = suiteNamed('core').map(({ id }) => id);
    const { results, all, exitCode } = await evictest([...RUN, ...ids, ...Object.keys(WRONG)], {
      cwd: folderWith(WRONG),
    });
    const core = ids.map((id) => results[id]);
    expect([exitCode, [...new Set(Object.values(outcomesOf(core)))]], all).to.deep.equal([1, ['pass']]);
    const observed = (id) => results[id].violations.map((violation) => violation.observed).join();
    expect(observed('gone-too-soon'), all).to.match(/^it was gone [\d.]+ s after its eviction/);
    expect(observed('gone-too-late'), all).to.match(/^it was still Terminating/);
    expect(await clusters()).to.equal(atFirst);
  });

  it('deletes a half-made cluster on Ctrl-C', async () => {
    const run = start(RUN);
    await until(async () => (await clusters()) !== atFirst);
    run.child.kill('SIGINT');
    expect([(await run.done).exitCode, await clusters()]).to.deep.equal([130, atFirst]);
  });
});
