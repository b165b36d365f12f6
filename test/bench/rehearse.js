import { join } from 'node:path';
import { largeCluster, list, SHOP } from '../rehearse/inputs.js';
import { folderWith } from '../support/cli.js';
import { profiled, seconds } from './measure.js';

async function timed(input, ...flags) {
  const began = performance.now();
  const outcome = await profiled(['rehearse', join(folderWith({ 'input.json': input }), 'input.json'), ...flags]);
  const isWhole = outcome.exitCode === 1 && outcome.run.results.every(({ verdict }) => /pass|fail/.test(verdict));
  if (!isWhole) throw new Error(outcome.all);
  return { ...outcome, ms: performance.now() - began };
}

const row = (what, ms, mostMs) => ({ what, target: seconds(mostMs), measured: seconds(ms), met: ms <= mostMs });

export async function benchRehearse() {
  const [plain, proved] = [await timed(list(SHOP), '--skip-fixes'), await timed(list(SHOP))];
  const [small, large] = [
    await timed(largeCluster(10), '--skip-fixes'),
    await timed(largeCluster(100), '--skip-fixes'),
  ];
  const wrong = [...large.run.problems, ...large.run.unknown].filter(
    ({ name }) => ![0, 2].includes(name.slice('part-'.length) % 30),
  );
  return [
    {
      what: 'healthy workloads of 280 that get a line',
      target: '0',
      measured: `${wrong.length}`,
      met: wrong.length === 0,
    },
    row('a chart of 12 workloads, all three disruptions', plain.ms, 45_000),
    row('the same, with the fixes proved', proved.ms, 75_000),
    row('100 nodes and 3,000 pods: the copy and the upgrade', 1000 * large.results.upgrade.seconds, 90_000),
    row('the same, all three disruptions', large.ms, 300_000),
    { what: 'its memory', target: '600 MB', measured: `${large.megabytes} MB`, met: large.megabytes <= 600 },
    row('its time, against ten times that of a tenth of it', large.ms, 10 * small.ms),
  ];
}
