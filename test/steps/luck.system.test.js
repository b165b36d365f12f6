import { expect } from 'chai';
import { LUCK, LUCKY_SCRIPTS } from './luck-cases.js';
import { testVerdicts } from './verdict-tests.js';

describe('a verdict, wherever the scheduler puts the pods', () => {
  const resultsOf = testVerdicts(LUCK, { scripts: LUCKY_SCRIPTS, repeat: 2 });

  it('gives a workload the line of the attempt that met it', () => {
    for (const { workloads } of resultsOf('one-goes-one-stays'))
      expect(workloads.find(({ name }) => name === 'web').ready.least).to.equal(0);
  });

  it('needs one attempt for one workload, and says which workload the scheduler keeps away', () => {
    for (const { attempts } of resultsOf('one-replica'))
      expect(attempts.filter((one) => one.missedByChance)).to.eql([]);
    for (const { remarks } of resultsOf('prefers-another-pool'))
      expect(remarks.join('\n')).to.include('the scheduler never put Deployment web');
  });
});
