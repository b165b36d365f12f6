import { expect } from 'chai';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { exitStatusOfRun } from '#lib/history/exit-status.js';
import { InputError } from '#lib/support/input-error.js';
import { markdownSummary } from '#lib/report/markdown.js';
import { writeReports } from '#lib/report/write-reports.js';
import { ended, failing, lostEviction, passing } from './histories.js';
import { judged, runOf, scratch, storeRun } from './runs.js';

async function written({ folder, run }) {
  await writeReports(folder, run);
  return (name) => readFileSync(join(folder, name), 'utf8');
}

describe('writeReports', () => {
  afterEach(() => delete process.env.GITHUB_STEP_SUMMARY);

  it('writes the results, a JUnit file for each suite, and the page', async () => {
    const stored = storeRun([passing(), lostEviction(), passing({ suite: '../mine' })]);
    const read = await written(stored);
    expect(readdirSync(stored.folder)).to.have.members([
      'histories',
      'index.html',
      'junit_core.xml',
      'junit_races.xml',
      'junit_.._mine.xml',
      'results.json',
    ]);
    const results = stored.run.results.map(({ remarks, ...result }) => ({
      ...result,
      remarks: remarks.map(({ text }) => text),
      remarkTopics: remarks.map(({ topic }) => ({ topic })),
    }));
    expect(results[1].remarks).not.to.be.empty;
    expect(JSON.parse(read('results.json'))).to.deep.equal({ ...stored.run, results });
  });

  it('rolls repeats into one JUnit case, and names each verdict', async () => {
    const read = await written(
      storeRun([
        ...[passing(), failing(), passing()],
        lostEviction({ suite: 'core' }),
        lostEviction({ suite: 'core', id: 'struck', provokes: [] }),
        ended('interrupted', undefined, { id: 'cut' }),
        ended('skipped', 'needs faults', { id: 'other' }),
      ]),
    );
    const cases = [
      ...read('junit_core.xml').matchAll(/<testcase [^>]* name="(.*?)"[^>]*><(\w+) [^>]*?message="(.*?):/g),
    ];
    expect(cases.map((match) => match.slice(1))).to.have.deep.members([
      ['untolerated [embedded 1.34.3]', 'failure', 'fail 1/3'],
      ['lost-eviction [embedded 1.32.3]', 'skipped', 'known'],
      ['struck [embedded 1.32.3]', 'failure', 'known'],
      ['cut [embedded 1.34.3]', 'error', 'inconclusive'],
      ['other [embedded 1.34.3]', 'skipped', 'skipped'],
    ]);
    expect(read('junit_core.xml')).to.match(/tests="5" failures="2" errors="1" time="[\d.]+" skipped="2"/);
  });

  it('fails a provoked known issue in JUnit under --strict', async () => {
    const read = await written(storeRun([lostEviction()], { strict: true }));
    expect(read('junit_races.xml')).to.include('<failure type="known"');
  });

  it('reports a run that was interrupted before its first result', async () => {
    const read = await written({ folder: join(scratch(), 'new'), run: runOf([], { interrupted: true }) });
    expect(read('junit_harness.xml')).to.match(/<error [^>]*interrupted/);
    expect(read('index.html')).to.include('The run is incomplete');
  });

  it('reports results whose histories are missing or damaged', async () => {
    const stored = storeRun([failing({ id: 'a' }), failing({ id: 'b' })]);
    rmSync(join(stored.folder, 'histories/0.jsonl'));
    writeFileSync(join(stored.folder, 'histories/1.jsonl'), 'nonsense\n');
    const read = await written(stored);
    expect(read('index.html').match(/missing or damaged/g)).to.have.length(2);
    expect(read('junit_core.xml').match(/still running at/g)).to.have.length(2);
  });

  it("keeps a long hunt's page small, and its failure drawn", async () => {
    const { folder, run } = storeRun([passing(), lostEviction({ mode: 'hunt' }), failing({}, 'the-lost-pod')]);
    const [pass, known, fail] = run.results;
    const results = [...Array(3000).fill(pass), ...Array(3000).fill(known), fail].map((result, index) => ({
      ...result,
      id: `hunt-7-${index}`,
      mode: 'hunt',
      suite: 'hunt',
      kubernetes: '1.32.3',
    }));
    const read = await written({ folder, run: { ...run, results } });
    const page = read('index.html');
    expect(page).to.have.length.below(7_000_000);
    expect(page.includes('overdue  the-lost-pod')).to.equal(true);
    expect(page.includes('hunt-7-0<'), 'a pass is drawn while known results are left out').to.equal(false);
    expect(read('junit_hunt.xml').match(/<testcase .*? name="(.*?)"/g)).to.have.length(1);
  });

  it('appends to the GitHub summary', async () => {
    const path = (process.env.GITHUB_STEP_SUMMARY = join(scratch(), 'summary.md'));
    writeFileSync(path, 'before\n');
    await written(storeRun([passing({ id: 'fine' }), failing()]));
    expect(readFileSync(path, 'utf8'))
      .to.match(/^before\n## ✗ evictest run: 1 pass, 1 fail/)
      .and.include('\n    evictest run untolerated --kubernetes 1.34.3\n')
      .and.include('| untolerated | ✗ fail |\n| fine | ✓ pass |');
  });

  it('keeps text as text in Markdown', () => {
    const text = markdownSummary(runOf([judged(failing({ id: '<b>|[a](b)\n# c', replay: 'x\n# y' }))]));
    expect(text).to.include('| \\<b\\>\\|\\[a\\](b) \\# c |').and.include('\n    x # y\n');
  });

  it('names the file that it cannot write, and has saved the results by then', async () => {
    const folder = scratch();
    mkdirSync(join(folder, 'index.html'));
    const error = await writeReports(folder, runOf([])).catch((thrown) => thrown);
    expect(error)
      .to.be.instanceOf(InputError)
      .with.property('message')
      .that.matches(/index\.html: EISDIR/);
    expect(readdirSync(folder)).to.include('results.json');
  });
});

describe('exitStatusOfRun', () => {
  const statusOf = (entries, fields) => exitStatusOfRun(runOf([judged(entries)], fields));

  it('is never green for a run with an error or an interruption, and keeps a failure at 1', () => {
    expect(statusOf(passing())).to.equal(0);
    expect(statusOf(passing(), { errors: ['no cluster'] })).to.equal(2);
    expect(statusOf(passing(), { interrupted: true })).to.equal(2);
    expect(statusOf(failing(), { errors: ['no cluster'] })).to.equal(1);
  });
});
