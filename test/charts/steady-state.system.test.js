import { expect } from 'chai';
import { testVerdicts } from '../steps/verdict-tests.js';
import { STEADY_STATE } from './steady-state-cases.js';

describe('the state that a chart is in when its step has ended', () => {
  const resultsOf = testVerdicts(STEADY_STATE, { exitCode: 1 });
  const jobsOf = (id) => resultsOf(id)[0].workloads.filter(({ kind }) => kind === 'Job');

  it('runs hooks by their weight, and once in each of their phases', () => {
    const runs = jobsOf('hooks-in-order').map(({ name, succeeded }) => `${name} ${succeeded}`);
    expect(runs).to.eql(['z-first 2', 'twice 2']);
  });

  it('runs a CronJob once', () => {
    expect(jobsOf('cron-job-has-run').map(({ succeeded }) => succeeded)).to.eql([1]);
  });

  it('names a workload that can never be ready, also in a pass', () => {
    expect(resultsOf('never-ready')[0].remarks.join()).to.match(/Deployment web cannot become ready: .*no-such-port/);
  });

  it('has no remark on the pods that an install deletes, or on an autoscaler that comes before its target', () => {
    for (const id of [
      'hook-is-deleted',
      'hook-pods',
      'cron-job-keeps-no-history',
      'autoscaler-maximum',
      'autoscaler-first',
    ])
      expect(resultsOf(id)[0].remarks.join(), id).not.to.match(/were deleted|scales nothing/);
  });

  it('names an autoscaler that has no target', () => {
    expect(resultsOf('autoscaler-of-another-name')[0].remarks.join()).to.include('its target, Deployment wbe,');
  });
});
