import { readHistory } from '#lib/history/read-history.js';
import { join } from 'node:path';
import { keepAsEvidence } from './evidence.js';
import { MUTATIONS, verdictsOfMutants } from '../support/mutations.js';
import { profiled } from './measure.js';

const HUNTS = {
  '1.34.3': ['--kubernetes', '1.34.3'],
  '1.32.3': ['--kubernetes', '1.32.3'],
  'devices on 1.34.3': ['--kubernetes', '1.34.3', '--devices'],
};

function huntRow(name, { run, stdout, exitCode, megabytes }) {
  const perMinute = Number(/^Judged .* (\d+) a minute/m.exec(stdout)?.[1]);
  const count = (wanted) => run.results.filter(({ verdict }) => verdict === wanted).length;
  const verdicts = ['known', 'inconclusive', 'fail'].map((verdict) => `${count(verdict)} ${verdict}`).join(', ');
  const limited = !name.startsWith('devices');
  return {
    what: `a hunt of one minute, ${name}`,
    target: `none fail${limited ? '; 1,500 a minute' : ''}`,
    measured: `${run.results.length} histories, ${perMinute} a minute, ${megabytes} MB: ${verdicts}`,
    met: exitCode === 0 && (!limited || perMinute >= 1500),
  };
}

/** Whether known bugs hide new ones: one eviction is made wrong in each passing history of the hunt. */
function mutationRows({ run, out }) {
  const passing = run.results.filter(({ verdict }) => verdict === 'pass');
  const histories = passing.map(({ history }) => readHistory(join(out, history)));
  return Object.keys(MUTATIONS).map((kind) => {
    const { fail, known, inconclusive, pass, total } = verdictsOfMutants(kind, histories);
    return {
      what: `a ${kind} eviction, put into its passing histories`,
      target: '95% fail, none pass',
      measured: `${((100 * fail) / total).toFixed(1)}% of ${total} fail; ${known} known, ${inconclusive} inconclusive, ${pass} pass`,
      met: fail >= 0.95 * total && pass === 0 && total >= 100,
    };
  });
}

export async function benchHunts() {
  const rows = [];
  for (const [name, flags] of Object.entries(HUNTS)) {
    const hunted = await profiled(['hunt', '--seed', '1', '--for', '60s', '--shrink-for', '0', ...flags]);
    if (hunted.exitCode !== 0) keepAsEvidence(hunted.out);
    rows.push(huntRow(name, hunted), ...mutationRows(hunted));
  }
  return rows;
}
