import { NIGHTLY } from '../support/experiments.js';
import { testVerdicts } from '../steps/verdict-tests.js';
import { REPORTS } from './public-reports.js';

const BY_DAY = ['one-pod-is-unready'];

describe('public reports about drains and lost nodes, each with its control', () => {
  const files = Object.entries(REPORTS)
    .filter(([id]) => NIGHTLY || BY_DAY.includes(id))
    .flatMap(([id, { file, cause }]) => [
      [id, [JSON.stringify(file(true)), 'fail', cause]],
      [`${id}-control`, [JSON.stringify(file(false)), 'pass']],
    ]);
  testVerdicts(Object.fromEntries(files), { flags: ['--time-scale', 'auto'] });
});
