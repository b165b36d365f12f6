import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { recordAudited } from '../explain/audited.js';
import { evictest, folderWith, ROOT } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { seconds } from './measure.js';

const MOCHA = { cwd: ROOT, program: [join(ROOT, 'node_modules/mocha/bin/mocha.js')] };
const SIZES = {
  'one scenario': { run: ['untolerated'], mocha: ['suites/core.ts', '--grep', 'untolerated:'] },
  'the nightly suite': { run: ['--suite', 'nightly'], mocha: ['suites/nightly.ts'] },
};

const filesIn = (folder, name) => readdirSync(folder).flatMap((one) => (name.test(one) ? join(folder, one) : []));

/** Times each command from its start to its exit. What one run has left behind is the input of the others. */
export async function benchCommands() {
  const rows = [];
  const time = async (what, args, options) => {
    const { durationMs, exitCode } = await evictest(args, options);
    // A known bug, or a gap in a log, is a result too.
    rows.push({ what, target: 'it gives a result', measured: seconds(durationMs), met: exitCode !== 2 });
  };
  for (const [size, { run, mocha }] of Object.entries(SIZES)) {
    const folder = folderWith();
    await time(`\`run\`, ${size}`, ['run', ...run]);
    await time(`plain Mocha, ${size}`, mocha, MOCHA);
    await recordAudited(['run', ...run], '1.34.3', folder);
    await time(`\`judge\`, ${size}`, ['judge', ...filesIn(join(folder, 'run/histories'), /\.jsonl$/)]);
    await time(`\`report\`, ${size}`, ['report', join(folder, 'run')]);
    await time(`\`explain\`, ${size}`, ['explain', ...filesIn(folder, /^audit-/)]);
  }
  await time('`list`', ['list']);
  await time('`audit`, the example chart', ['audit', join(ROOT, 'examples/chart'), '--taint', 'a:NoExecute']);
  const cluster = await startCluster({ nodes: 3 });
  try {
    await time('`watch --for 1s`', ['watch', '--kubeconfig', cluster.kubeconfig, '--for', '1s']);
    await time('`cleanup`', ['cleanup', '--kubeconfig', cluster.kubeconfig]);
  } finally {
    await cluster.stop();
  }
  return rows;
}
