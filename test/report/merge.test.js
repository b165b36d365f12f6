import { missingLinesOf } from '#lib/report/changes.js';
import { shortened } from '#lib/report/printable.js';
import { expect } from 'chai';
import { execa } from 'execa';
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { resultsFileOf } from '#lib/history/results.js';
import { InputError } from '#lib/support/input-error.js';
import { mergeRuns } from '#lib/report/merge/merge-runs.js';
import { writeReports } from '#lib/report/write-reports.js';
import { ended, failing, lostEviction, passing } from './histories.js';
import { scratch, storeRun } from './runs.js';

const MAIN = fileURLToPath(import.meta.resolve('#lib/cli/main.js'));
const merge = (folders, options) => mergeRuns(folders, { out: scratch(), ...options });
const shard = (index, kubernetes = '1.34.3') =>
  storeRun([passing({ id: `s${index}`, kubernetes })], { shard: { index, count: 2 } }).folder;
const night = (day, ...histories) => storeRun(histories, { startedAt: `2026-03-0${day}T03:00:00Z` }).folder;

describe('merging runs', () => {
  it('finds runs below a folder, counts each once, and can be moved by itself', () => {
    const [root, out] = [scratch(), scratch()];
    const { folder } = storeRun([passing()], {}, join(root, 'a'));
    storeRun([failing()], {}, join(root, 'b/inner'));
    mkdirSync(join(root, 'b/inner/logs'));
    writeFileSync(join(root, 'b/inner/logs/kubelet.log'), 'a line');
    const { results } = merge([root, folder], { out });
    rmSync(root, { recursive: true });
    expect(results.map(({ verdict }) => verdict)).to.deep.equal(['pass', 'fail']);
    expect(readFileSync(join(out, results[1].history), 'utf8')).to.include('"u1"');
    expect(existsSync(join(out, 'runs/2-inner/logs/kubelet.log'))).to.equal(true);
  });

  it('does not take its own last output for a run', async () => {
    const root = scratch();
    const out = join(root, 'merged');
    storeRun([passing()], {}, join(root, 'a'));
    await writeReports(out, merge([root], { out }));
    expect(merge([root], { out }).results).to.have.length(1);
  });

  it("copies nothing from outside a run's folder", () => {
    const [root, out] = [scratch(), scratch()];
    const { folder, run } = storeRun([passing()], {}, join(root, 'a'));
    writeFileSync(join(root, 'private'), 'mine');
    mkdirSync(join(folder, 'logs'));
    symlinkSync(join(root, 'private'), join(folder, 'logs/link'));
    Object.assign(run.results[0], { history: '../private', dump: 'logs/link' });
    writeFileSync(join(folder, 'results.json'), resultsFileOf(run));
    expect(merge([folder], { out }).results[0]).to.include({ history: '', dump: undefined });
    expect(existsSync(join(out, 'runs/1-a/logs/link'))).to.equal(false);
  });

  it('notices a shard that one version or one night lacks', () => {
    expect(merge([shard(1), shard(2)]).errors).to.deep.equal([]);
    expect(merge([shard(1), shard(2), shard(1, '1.32.3')]).errors.join()).to.match(
      /^Shard 2\/2 of embedded 1\.32\.3 is missing,/,
    );
    expect(merge([shard(1), shard(2), shard(2)]).errors.join()).to.match(/^Shard 1\/2 .* from 1 of 2 runs/);
  });

  it('accepts a shard that had nothing to run', () => {
    expect(merge([shard(1), storeRun([], { shard: { index: 2, count: 2 } }).folder]).errors).to.deep.equal([]);
  });

  it('notices a run that was killed, interrupted or never uploaded', () => {
    const killed = night(1, passing());
    rmSync(join(killed, 'results.json'));
    const { errors } = merge([killed, storeRun([passing()], { interrupted: true }).folder], { expect: 3 });
    expect(errors.join('\n'))
      .to.include('was killed')
      .and.include('interrupted')
      .and.include('Expected 3 runs and found 2');
  });

  const HISTORIES = { p: passing, f: failing, i: () => ended('interrupted') };
  const CHANGES = {
    'p p': undefined,
    f: undefined,
    'p p f': 'newly failing',
    'p i f': 'newly failing',
    'p pf': 'newly failing',
    'p f f': 'still failing',
    'f f p': 'newly fixed',
    'f p p': undefined,
    'f i': undefined,
    'p f p': 'flaky',
    pf: 'flaky',
  };
  for (const [nights, change] of Object.entries(CHANGES)) {
    it(`calls the nights "${nights}" ${change ?? 'no change'}`, () => {
      const folders = nights
        .split(' ')
        .map((repeats, day) => night(day + 1, ...[...repeats].map((letter) => HISTORIES[letter]())));
      expect(merge(folders.toReversed()).changes[0]?.change).to.equal(change);
    });
  }

  it('compares like with like, and remembers the nights inside an earlier merge', async () => {
    const out = scratch();
    await writeReports(
      out,
      merge([night(1, failing()), night(2, passing(), passing({ id: 'b', kubernetes: '1.32.3' }))], { out }),
    );
    const { changes, results } = merge([night(3, failing(), failing({ id: 'b' }))], { earlier: [out] });
    expect(results).to.have.length(2);
    expect(changes.map(({ id, runs }) => [id, runs.map(({ verdict }) => verdict)])).to.deep.equal([
      ['untolerated', ['fail', 'pass', 'fail']],
    ]);
  });

  it('says why a scenario fails now, and what only the night before had', () => {
    const earlier = [
      night(1, passing({ id: 'long-gone' })),
      night(2, passing(), passing({ id: 'b' }), passing({ kubernetes: '1.32.3' })),
    ];
    const report = merge([night(3, failing())], { earlier });
    expect(report.changes[0].cause).to.equal(shortened(report.results[0].violations[0].message, 160));
    expect(missingLinesOf(report).map((line) => line.replace(/.*: /, ''))).to.eql([
      'b on embedded 1.34.3',
      'every scenario on embedded 1.32.3',
    ]);
  });

  it('reads results with only the promised fields, as an editor saves them, and keeps fields that it does not know', async () => {
    const [folder, out] = [scratch(), scratch()];
    const result = {
      id: 'a',
      cluster: 'kind',
      kubernetes: '1.34.3',
      verdict: 'fail',
      violations: [{ kind: 'never', message: 'it stayed' }],
      extra: 1,
    };
    writeFileSync(join(folder, 'results.json'), `\ufeff${JSON.stringify({ format: 1, results: [result] })}\r\n`);
    const merged = merge([folder], { out });
    await writeReports(out, merged);
    expect(merged.results[0]).to.include({ extra: 1 });
    expect(readFileSync(join(out, 'index.html'), 'utf8')).to.include('it stayed');
  });

  const REFUSALS = {
    '{"format":1,': /cannot read these results/,
    '[]': /not evictest's results/,
    '{"format":2}': /format 2.*Upgrade/,
    '{"format":1,"results":[{"id":"a","cluster":"b","kubernetes":"c","verdict":"ok"}]}': /results\[0\]\.verdict/,
  };
  for (const [content, message] of Object.entries(REFUSALS)) {
    it(`refuses ${content} before it writes anything`, () => {
      const [folder, out] = [scratch(), join(scratch(), 'out')];
      writeFileSync(join(folder, 'results.json'), content);
      expect(() => merge([night(1, passing()), folder], { out })).to.throw(InputError, message);
      expect(existsSync(out)).to.equal(false);
    });
  }

  it('refuses a folder with no run, and an output that is an input', () => {
    const folder = night(1, passing());
    expect(() => merge([scratch()])).to.throw(InputError, /no results\.json/);
    expect(() => merge([join(folder, 'nope')])).to.throw(InputError, /nope/);
    expect(() => merge([folder], { out: folder })).to.throw(InputError, /would overwrite/);
  });
});

describe('evictest report', () => {
  const report = (args, env) =>
    execa(process.execPath, [MAIN, 'report', ...args], { reject: false, env: { NO_COLOR: '1', ...env } });
  const statusOf = async (...args) => (await report([...args, '--out', scratch()])).exitCode;

  it('exits by the merged verdicts', async () => {
    expect(await statusOf(shard(1), shard(2), night(1, lostEviction()))).to.equal(0);
    expect(await statusOf(night(1, lostEviction()), '--strict')).to.equal(1);
    expect(await statusOf(night(1, failing()), night(2, passing()))).to.equal(1);
    expect(await statusOf(shard(1))).to.equal(2);
    expect(await statusOf(night(1, passing(), ended('interrupted', undefined, { id: 'b' })))).to.equal(3);
  });

  it('writes to $ARTIFACTS, and does not count earlier verdicts', async () => {
    const ARTIFACTS = scratch();
    const { exitCode, stdout } = await report([night(2, passing()), '--earlier', night(1, failing())], { ARTIFACTS });
    expect(exitCode).to.equal(0);
    expect(stdout).to.include('newly fixed: untolerated on embedded 1.34.3');
    expect(readFileSync(join(ARTIFACTS, 'index.html'), 'utf8')).to.include('newly fixed');
  });
});
