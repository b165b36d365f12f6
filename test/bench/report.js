import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { writeReports } from '#lib/report/write-reports.js';
import { launchChromium } from '../report/chromium.js';
import { lostEviction, retaint } from '../report/histories.js';
import { scratch, storeRun } from '../report/runs.js';

const VERSIONS = ['1.25.3', '1.29.4', '1.31.4', '1.32.3'];

/** Each result has a cell and a timeline of its own, which is the most that 1,000 results can ask of the page. */
export async function benchReport() {
  const histories = Array.from({ length: 1000 }, (_, index) => {
    const start = { id: `scenario-${index >> 2}`, kubernetes: VERSIONS[index % 4] };
    return index % 5 === 0 ? lostEviction(start) : retaint(start);
  });
  const { folder, run } = storeRun(histories, {}, scratch());
  const before = performance.now();
  await writeReports(folder, run);
  const writingMs = performance.now() - before;

  const browser = await launchChromium();
  const times = [];
  try {
    for (let turn = 0; turn < 5; turn++) {
      const page = await browser.newPage();
      await page.goto(pathToFileURL(join(folder, 'index.html')).href);
      // The second frame begins only once the first, with the whole grid, has been painted.
      const painted = () =>
        new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now()))));
      times.push(await page.evaluate(painted));
      await page.close();
    }
  } finally {
    await browser.close();
  }
  const row = (what, ms) => ({ what, target: '2 s', measured: `${(ms / 1000).toFixed(2)} s`, met: ms <= 2000 });
  return [
    row('index.html opens with 1,000 results (median of 5)', times.sort((a, b) => a - b)[2]),
    row('all reports are written for 1,000 results', writingMs),
  ];
}
