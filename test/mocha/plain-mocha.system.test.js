import { expect } from 'chai';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isTainted, ROOT, start } from '../support/cli.js';

const mocha = (args, env) => start(args, { cwd: ROOT, env, program: [join(ROOT, 'node_modules/mocha/bin/mocha.js')] });

describe('plain mocha', () => {
  it('runs only what --grep selects of the core suite, through the same engine, with any reporter', async () => {
    const { stdout, run, exitCode } = await mocha(['--grep', 'untolerated|shortest', '--reporter', 'json'], {
      EVICTEST_REPEAT: '2',
    }).done;
    const { passes } = JSON.parse(stdout);
    expect(passes.map(({ title }) => title.split(':')[0])).to.deep.equal(['shortest-toleration', 'untolerated']);
    expect(passes[0].duration).to.be.at.least(3000);
    expect([exitCode, run.results.length]).to.deep.equal([0, 4]);
  });

  it('runs another suite in place of core, and with EVICTEST_STRICT fails a known bug with its explanation', async () => {
    const { stdout, run, exitCode } = await mocha(['suites/races.ts', '--grep', 'overflow|untolerated'], {
      EVICTEST_STRICT: '1',
    }).done;
    expect(stdout).to.match(/1 failing[^]*observed[^]*replay/);
    expect([exitCode, run.results.map(({ id }) => id)]).to.deep.equal([1, ['toleration-overflow']]);
  });

  it('fails on a bad setting', async () => {
    const { stdout, exitCode } = await mocha([], { EVICTEST_CLUSTER: 'knd' }).done;
    expect(stdout).to.include('Did you mean "kind"');
    expect(exitCode).to.equal(1);
  });

  it('cleans up and exits 143 on SIGTERM', async () => {
    const run = mocha(['--grep', 'retaint']);
    await run.untilEntry('retaint', isTainted);
    run.child.kill('SIGTERM');
    const { exitCode, temp, ...outcome } = await run.done;
    expect([
      exitCode,
      outcome.run.interrupted,
      readdirSync(temp).filter((name) => name.startsWith('evictest')),
    ]).to.deep.equal([143, true, []]);
  });
});
