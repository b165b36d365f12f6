import { expect } from 'chai';
import { testVerdicts } from '../steps/verdict-tests.js';
import { OWN_VOLUMES, SHORTENED, SHORTENED_SCRIPTS, VOLUMES } from './volume-cases.js';

describe('volumes on simulated nodes', () => {
  const resultsOf = testVerdicts({ ...VOLUMES, ...OWN_VOLUMES });

  it('says which zone it has left out, and which node stands for that of a local volume', () => {
    const remarksOf = (id) => resultsOf(id)[0].remarks.join('\n');
    expect(remarksOf('dump-on-nodes-without-zones')).to.include('pvc-1234 was created without its zone');
    expect(remarksOf('local-volume')).to.match(/ssd is on \S+node-1, because the scenario has no node rack-a7/);
  });
});

describe('a volume on a failed node, under a time scale', () => {
  testVerdicts(SHORTENED, { scripts: SHORTENED_SCRIPTS, flags: ['--time-scale', '0.01'] });
});
