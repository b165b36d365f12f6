import { expect } from 'chai';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { mergeRuns } from '#lib/report/merge/merge-runs.js';
import { writeReports } from '#lib/report/write-reports.js';
import { failing, lostEviction, passing, Script } from './histories.js';
import { scratch, storeRun } from './runs.js';

async function pageOf(histories) {
  const { folder, run } = storeRun(histories);
  await writeReports(folder, run);
  return readFileSync(join(folder, 'index.html'), 'utf8');
}

const rowsIn = (page) => [...page.matchAll(/<th scope="row">(.*?) <small>/g)].map(([, name]) => name);
const hunted = (number) => ({ id: `hunt-1-${number}`, mode: 'hunt', suite: 'hunt' });

describe('a scenario with a name that evictest also uses', () => {
  const historiesOf = (start) => {
    const named = { title: 'a title', replay: 'evictest run mine.yaml', ...start };
    const stayed = new Script({ ...named, kubernetes: '1.33.4' }).node().pod(50, 'p1', 600).taint(200).end(7300);
    return [stayed, failing(named), lostEviction({ ...named, provokes: [] })];
  };

  for (const name of ['hunt', 'hunt-1-2', 'watch', 'explain', 'incident'])
    it(`is drawn like any other if its id and its suite are ${name}`, async () => {
      const ordinary = await pageOf(historiesOf({ id: 'ordinary-name', suite: 'custom' }));
      expect(await pageOf(historiesOf({ id: name, suite: name }))).to.equal(ordinary.replaceAll('ordinary-name', name));
    });

  it('has a row and an address of its own beside a real hunt', async () => {
    const page = await pageOf([passing({ id: 'hunt' }), passing(hunted(1)), passing(hunted(2))]);
    expect(rowsIn(page)).to.have.members(['hunt', 'hunt (scenario)']);
    expect(new Set(page.match(/<article id=".*?"/g)).size).to.equal(3);
  });

  it('is not compared with the hunt of an earlier night', () => {
    const earlier = storeRun([failing(hunted(1))], { startedAt: '2026-02-01T03:00:00Z' }).folder;
    const merged = mergeRuns([storeRun([passing({ id: 'hunt' })]).folder], { out: scratch(), earlier: [earlier] });
    expect(merged.changes).to.deep.equal([]);
  });
});

describe('a stored result that does not say what made it', () => {
  it('is told by the suite that its command gave it', () => {
    const modes = ['scenario', 'hunt', 'watch', 'explain'];
    const [folder, stored] = [scratch(), { id: 'hunt-1-2', cluster: 'kind', kubernetes: '1.34.3', verdict: 'pass' }];
    const results = ['custom', ...modes.slice(1)].map((suite) => ({ ...stored, suite }));
    writeFileSync(join(folder, 'results.json'), JSON.stringify({ format: 1, results }));
    expect(mergeRuns([folder], { out: scratch() }).results.map(({ mode }) => mode)).to.deep.equal(modes);
  });
});
