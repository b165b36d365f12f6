import { testVerdicts } from '../steps/verdict-tests.js';
import { SHORTENED, TIMED_SCRIPTS, TIMES } from './cases.js';

describe('the times of a simulated kubelet, and crash loops', () => {
  testVerdicts(TIMES, { scripts: TIMED_SCRIPTS, repeat: 2 });
});

describe('those times at --time-scale 0.1', () => {
  testVerdicts(SHORTENED, { flags: ['--time-scale', '0.1'] });
});
