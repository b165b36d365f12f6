import { expect } from 'chai';
import { execa } from 'execa';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { load } from 'js-yaml';
import { failing, passing } from './histories.js';
import { scratch, storeRun } from './runs.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const { jobs } = load(readFileSync(join(ROOT, '.github/workflows/nightly.yml'), 'utf8'));

async function plan(inputs) {
  const env = { SCENARIOS: '', VERSION: '', CLUSTER: '', ...inputs };
  const { stdout, stderr, exitCode } = await execa(process.execPath, ['.github/plan-nightly.js'], {
    cwd: ROOT,
    env,
    reject: false,
  });
  const outputs = Object.fromEntries(stdout.split('\n').map((line) => line.split(/=(.*)/)));
  return { ...outputs, jobs: JSON.parse(outputs.jobs ?? '[]'), stderr, exitCode };
}

describe('the nightly workflow', () => {
  it('plans every shard of every kind version, the embedded versions and the hunt', async () => {
    const { jobs, hunt, runs } = await plan();
    const kind = jobs.filter(({ cluster }) => cluster === 'kind');
    for (const { image, kubernetes } of kind)
      expect(image).to.match(new RegExp(`^kindest/node:v${kubernetes}@sha256:[0-9a-f]{64}$`));
    expect(kind.filter(({ kubernetes }) => kubernetes === '1.37.0').map(({ shard }) => shard)).to.deep.equal([
      '1/2',
      '2/2',
    ]);
    expect(jobs.length).to.be.above(kind.length);
    expect(new Set(jobs.map(({ name }) => name)).size).to.equal(jobs.length);
    expect([hunt, Number(runs)]).to.deep.equal(['true', jobs.length + 1]);
  });

  it("tries the projects' own download hosts in one embedded job", async () => {
    const embedded = (await plan()).jobs.filter(({ cluster }) => cluster === 'embedded');
    expect(embedded.filter(({ micromamba }) => !micromamba).map(({ name }) => name)).to.deep.equal(['embedded-1.37.0']);
    expect(jobs.run.steps.find(({ uses }) => uses?.endsWith('/setup')).with.micromamba).to.include('matrix.micromamba');
  });

  it('plans one job for named scenarios on one version, however they are typed', async () => {
    const planned = await plan({ SCENARIOS: ' retaint,\nflap ', VERSION: 'v1.25.3 ', CLUSTER: 'embedded' });
    expect(planned).to.include({ scenarios: 'retaint flap', hunt: 'false', runs: '1' });
    expect(planned.jobs).to.deep.equal([
      { name: 'embedded-1.25.3', cluster: 'embedded', kubernetes: '1.25.3', image: '', micromamba: true, shard: '' },
    ]);
  });

  it('refuses a version with two numbers', async () => {
    const { exitCode, stderr } = await plan({ VERSION: '1.34' });
    expect(exitCode).to.equal(2);
    expect(stderr).to.include('"1.34" is not a Kubernetes version');
  });

  it('keeps expressions out of shell text', () => {
    const scripts = Object.values(jobs).flatMap(({ steps }) => steps.flatMap(({ run }) => run ?? []));
    expect(scripts.length).to.be.above(4);
    expect(scripts.join()).not.to.include('${{');
  });

  it('merges on the first night, and compares on a later one', async () => {
    const cwd = scratch();
    symlinkSync(join(ROOT, 'dist'), join(cwd, 'dist'));
    const { run } = jobs.report.steps.find(({ name }) => name === 'Merge');
    const step = (runs) => execa('bash', ['-ec', run], { cwd, env: { EVICTEST_EXPECT: runs }, reject: false });
    storeRun([passing()], { startedAt: '2026-03-09T03:00:00Z' }, join(cwd, 'reports/tonight/run-a'));
    expect((await step('1')).exitCode).to.equal(0);
    expect(existsSync(join(cwd, 'reports/merged/index.html'))).to.equal(true);

    for (const day of [1, 2])
      storeRun([failing()], { startedAt: `2026-03-0${day}T03:00:00Z` }, join(cwd, `reports/earlier/${day}`));
    const { stdout, exitCode } = await step('2');
    expect(stdout).to.include('newly fixed').and.include('Expected 2 runs and found 1');
    expect(exitCode).to.equal(2);
    expect(JSON.parse(readFileSync(join(cwd, 'reports/merged/results.json'), 'utf8')).changes[0].runs).to.have.length(
      3,
    );
  });
});
