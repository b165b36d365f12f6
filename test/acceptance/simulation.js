// Does the simulation tell the truth? The same step files must give the same verdicts and workload lines on the
// embedded cluster and on kind. Arguments name some of them. The two reports are kept in reports/simulation.
import { workloadLinesOf } from '#lib/report/workload-lines.js';
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { evictest, folderWith, ROOT } from '../support/cli.js';
import { SKIPPED_WHEN_SIMULATED } from '../support/expected-verdicts.js';
import { ALIKE, CATALOGUED, UNLIKE } from './simulation-cases.js';
import { buildSmallImage, SMALL_IMAGE } from './small-image.js';

const files = { ...ALIKE, ...UNLIKE };
const every = [...Object.keys({ ...files, ...CATALOGUED }), ...SKIPPED_WHEN_SIMULATED];
const ids = process.argv.length > 2 ? process.argv.slice(2) : every;
const stranger = ids.find((id) => !every.includes(id));
if (stranger) throw new Error(`There is no case "${stranger}". The cases are ${every.join(', ')}.`);

async function runOn(cluster, ...flags) {
  const texts = Object.entries(files).map(([id, { nodes, steps, onKind }]) => [
    `${id}.json`,
    JSON.stringify({ nodes, steps: (cluster === 'kind' && onKind) || steps }),
  ]);
  const cwd = folderWith({ ...Object.fromEntries(texts), 'evictest.yaml': `images: ['${SMALL_IMAGE}']` });
  const names = ids.map((id) => (id in files ? `${id}.json` : id));
  const args = ['run', ...names, '--cluster', cluster, '--image', SMALL_IMAGE, ...flags];
  const { run, results, all, out } = await evictest(args, { cwd });
  if (run?.results.length !== ids.length) throw new Error(all);
  const kept = join(ROOT, 'reports/simulation', cluster);
  rmSync(kept, { recursive: true, force: true });
  cpSync(out, kept, { recursive: true });
  return results;
}

/** The verdict and the workload lines, without the times and the generated names, which differ in every run. */
function answerOf(result) {
  if (files[result.id]?.onlyVerdict) return [result.verdict];
  const lines = workloadLinesOf(result, Infinity).map(({ text }) =>
    text.replace(/ for [\d.]+ s/g, '').replace(/\b(web|batch|agent)(-[a-z0-9]{5,10})+/g, '$1-…'),
  );
  return [result.verdict, ...lines.sort()];
}

await buildSmallImage();
const [simulated, real] = [await runOn('embedded'), await runOn('kind', '--workers', '3')];
const wrong = ids.filter((id) => {
  const [here, there] = [answerOf(simulated[id]), answerOf(real[id])];
  const [same, because] = [isDeepStrictEqual(here, there), UNLIKE[id]?.because];
  const onlyReal = SKIPPED_WHEN_SIMULATED.includes(id);
  const wanted = because ? 'fail' : (ALIKE[id]?.verdict ?? CATALOGUED[id] ?? 'pass');
  const isRight = real[id].verdict === wanted && (onlyReal || (because ? simulated[id].verdict === 'pass' : same));

  const took = [simulated, real].map((results) => `${results[id].seconds.toFixed(0)} s`).join(' and ');
  const comparison = onlyReal ? 'only on kind' : same ? 'the same' : `different${because ? `, as ${because}` : ''}`;
  console.log(`${isRight ? 'ok' : 'WRONG'} ${id} (${took}): ${comparison}`);
  if (!same && !onlyReal) console.log(`  embedded: ${here.join(' | ')}`);
  console.log(`  ${same ? 'both' : 'kind'}: ${there.join(' | ')}`);
  return !isRight;
});
console.log(`${ids.length - wrong.length} of ${ids.length} are as they should be`);
if (wrong.length > 0) process.exitCode = 1;
