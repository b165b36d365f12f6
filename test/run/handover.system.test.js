import { expect } from 'chai';
import { execa } from 'execa';
import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { POD, stepFile } from '../steps/load.js';
import { evictest, folderWith, MAIN, ROOT } from '../support/cli.js';

const bin = folderWith({ evictest: `#!/bin/sh\nexec "${process.execPath}" "${MAIN}" "$@"\n` });
const resultsIn = (folder) => JSON.parse(readFileSync(join(folder, 'results.json'), 'utf8')).results;

/** Runs a replay command in a copy of its report, after the user's own files have been removed. */
async function replayElsewhere(report, originals, { replay }) {
  const [cwd, out] = [folderWith(), folderWith()];
  cpSync(report, cwd, { recursive: true });
  rmSync(originals, { recursive: true });
  const env = { PATH: `${bin}:${process.env.PATH}`, ARTIFACTS: out, GITHUB_STEP_SUMMARY: '' };
  const { all } = await execa('sh', ['-c', replay], { cwd, env, reject: false, all: true });
  return [resultsIn(out).map(({ id, verdict }) => `${id} ${verdict}`), all];
}

describe('a report, handed over', () => {
  it('replays pasted and shortened steps from a merged report, and a second run keeps the first', async () => {
    const secret = 'apiVersion: v1\nkind: Secret\nmetadata: { name: db }\nstringData: { a: hunter2 }\n---\n';
    const cwd = folderWith({
      'evictest.yaml': 'timeScale: auto',
      'app/pod.yaml': secret + POD.replace('Seconds: 2', 'Seconds: 120'),
      'qa/report.yaml': stepFile(
        'oc create -f ../app/pod.yaml',
        'oc adm taint node <nodename> a=b:NoExecute',
        'pause',
        'expect: gone',
        'expect: running',
      ),
    });
    const { out, results, all } = await evictest(['run', 'qa', '--copy-inputs'], { cwd });
    expect([results.report.verdict, results.report.checked.evicted], all).to.deep.equal(['fail', 1]);
    expect(results.report.remarks.join()).to.include('pause was passed over').and.include('--time-scale 0.001');
    expect(results.report.replay).to.match(/^evictest run qa\/report.yaml --config evictest.yaml/);
    expect(readFileSync(join(out, 'app/pod.yaml'), 'utf8')).to.include('hunter2');

    await evictest(['judge', join(out, results.report.history)], { env: { ARTIFACTS: out } });
    const merged = await evictest(['report', out]);
    expect(merged.run.results.map(({ history }) => history.split('/')[1].slice(0, 2))).to.deep.equal(['1-', '2-']);
    const [verdicts, output] = await replayElsewhere(merged.out, cwd, merged.run.results[0]);
    expect(verdicts, output).to.deep.equal(['report fail']);
  });

  it('replays one scenario of a file that plain Mocha ran', async () => {
    const cwd = folderWith({
      'pod.yaml': POD,
      'test/mine.mjs': `import { expect, scenario } from 'evictest';
describe('mine', () => {
  it('is an ordinary test', () => expect(1).to.equal(1));
  scenario('a.b', { title: 'it breaks' }, async (t) => expect(await t.create('pod.yaml')).to.have.length(2));
  scenario('a.bc', {}, () => expect(1).to.equal(1));
});`,
    });
    mkdirSync(join(cwd, 'node_modules'));
    symlinkSync(ROOT, join(cwd, 'node_modules/evictest'));
    const { out, results } = await evictest([], {
      cwd,
      env: { EVICTEST_COPY_INPUTS: '1' },
      program: [join(ROOT, 'node_modules/mocha/bin/mocha.js')],
    });
    const [verdicts, output] = await replayElsewhere(out, cwd, results['a.b']);
    expect(verdicts, output).to.deep.equal(['a.b fail']);
  });
});
