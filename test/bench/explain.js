import { recordAudited } from '../explain/audited.js';
import { compare, describeComparison, logsIn, recordedIn } from '../explain/compare.js';
import { WEAKENINGS } from '../explain/weakened.js';
import { folderWith } from '../support/cli.js';
import { keepAsEvidence } from './evidence.js';

const RUNS = {
  'the nightly suite on 1.34.3': ['1.34.3', 'run', '--suite', 'nightly'],
  'the nightly suite on 1.32.3': ['1.32.3', 'run', '--suite', 'nightly'],
  'a hunt on 1.32.3': ['1.32.3', 'hunt', '--seed', '7', '--for', '30s', '--shrink-for', '1s'],
};

/** The rows for one folder that `recordAudited` has filled. */
async function comparisonRows(name, folder) {
  const [recorded, logs] = [recordedIn(folder), logsIn(folder)];
  const compareAll = async (weaken) => {
    const all = [];
    for (const log of logs) all.push(...(await compare(recorded, log, weaken?.(log))));
    const [same, flipped, renamed] = ['same', 'flipped', 'another bug'].map((wanted) =>
      all.filter(({ outcome }) => outcome === wanted),
    );
    for (const one of [...flipped, ...renamed]) console.error(describeComparison(one));
    return { count: all.length, same: same.length, flipped: flipped.length, renamed: renamed.length };
  };
  const describe = ({ count, same, flipped, renamed }) =>
    `${same} of ${count} the same, ${count - same - flipped - renamed} inconclusive, ${renamed} as another bug, ${flipped} flipped`;

  const whole = await compareAll();
  let { flipped } = whole;
  const rows = [
    {
      what: `\`explain\` against the recorder, ${name}`,
      target: '95% the same, and the rest inconclusive',
      measured: describe(whole),
      met: whole.count > 0 && whole.same >= 0.95 * whole.count && whole.flipped + whole.renamed === 0,
    },
  ];
  for (const [how, weaken] of Object.entries(WEAKENINGS)) {
    const counts = await compareAll(weaken);
    flipped += counts.flipped;
    rows.push({
      what: `the same, ${how}`,
      target: 'none flipped',
      measured: describe(counts),
      met: counts.flipped === 0,
    });
  }
  if (flipped > 0) keepAsEvidence(folder);
  return rows;
}

/** Kubernetes 1.32 has the lost eviction, and 1.34 has device taints. */
export async function benchExplain() {
  const rows = [];
  for (const [name, [version, ...args]] of Object.entries(RUNS)) {
    const folder = folderWith();
    await recordAudited(args, version, folder);
    rows.push(...(await comparisonRows(name, folder)));
  }
  return rows;
}
