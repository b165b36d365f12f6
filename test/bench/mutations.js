import { readHistory } from '#lib/history/read-history.js';
import { join } from 'node:path';
import { evictest } from '../support/cli.js';
import { MUTATIONS, verdictsOfMutants } from '../support/mutations.js';

/** Whether known bugs hide new ones: one eviction is made wrong in each passing history of a real hunt. */
export async function benchMutations() {
  const { run, out } = await evictest(['hunt', '--seed', '1', '--for', '60s', '--shrink-for', '0']);
  const passing = run.results.filter(({ verdict }) => verdict === 'pass');
  const histories = passing.map(({ history }) => readHistory(join(out, history)));
  return Object.keys(MUTATIONS).map((kind) => {
    const { fail, known, inconclusive, pass, total } = verdictsOfMutants(kind, histories);
    return {
      what: `a ${kind} eviction, put into passing histories of a hunt`,
      target: '95% fail, none pass',
      measured: `${((100 * fail) / total).toFixed(1)}% of ${total} fail; ${known} known, ${inconclusive} inconclusive, ${pass} pass`,
      met: fail >= 0.95 * total && pass === 0 && total >= 100,
    };
  });
}
