import { expect } from 'chai';
import { execa } from 'execa';
import { evictest, start, until } from '../support/cli.js';
import { outcomesOf } from '../support/expected-verdicts.js';

// More workers are faster alone, but this runs beside the other tests, whose timing they would disturb.
const RUN = ['run', '--cluster', 'kind', '--workers', '2'];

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

  it('passes the core suite, and deletes the cluster', async () => {
    const { run, all, exitCode } = await evictest(RUN);
    expect([exitCode, [...new Set(Object.values(outcomesOf(run.results)))]], all).to.deep.equal([0, ['pass']]);
    expect(await clusters()).to.equal(atFirst);
  });

  it('deletes a half-made cluster on Ctrl-C', async () => {
    const run = start(RUN);
    await until(async () => (await clusters()) !== atFirst);
    run.child.kill('SIGINT');
    expect([(await run.done).exitCode, await clusters()]).to.deep.equal([130, atFirst]);
  });
});
