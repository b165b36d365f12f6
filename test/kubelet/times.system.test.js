import { testVerdicts } from '../steps/verdict-tests.js';
import { TIMED_SCRIPTS, TIMES } from './cases.js';

describe('the times of a simulated kubelet, and crash loops', () => {
  testVerdicts(TIMES, { scripts: TIMED_SCRIPTS, repeat: 2 });
});
