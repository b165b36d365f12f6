import { testVerdicts } from '../steps/verdict-tests.js';
import { OWN_VOLUMES, VOLUMES } from './volume-cases.js';

describe('volumes on simulated nodes', () => {
  testVerdicts({ ...VOLUMES, ...OWN_VOLUMES });
});
