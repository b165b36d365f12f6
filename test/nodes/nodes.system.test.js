import { testVerdicts } from '../steps/verdict-tests.js';
import { ADDED, PRESSURE, SCRIPTS, SIZES } from './cases.js';

describe('nodes that have a size, are added, or are under pressure', () => {
  testVerdicts({ ...SIZES, ...ADDED, ...PRESSURE }, { scripts: SCRIPTS });
});
