import { expect } from 'chai';
import { evictest, folderWith } from '../support/cli.js';
import { ENDINGS } from './ending-cases.js';
import { stepFile } from './load.js';
import { testVerdicts } from './verdict-tests.js';

const POD =
  "const pod = await t.pod({ tolerates: ['a:NoExecute for 3s'] }); await (await t.node()).taint('a:NoExecute');";

describe('the end of a scenario', () => {
  testVerdicts(ENDINGS, {
    scripts: {
      'script-pod-goes': [`${POD} await expect(pod).to.be.running();`, 'fail', /to be running in the end/],
      'script-says-so': [
        `${POD} await expect(pod).to.be.running(); await expect(pod).to.be.evictedAfter('3s');`,
        'pass',
      ],
    },
  });
});

describe('a cluster whose taint controller does not run', () => {
  it('gives no pass to a pod that must survive', async () => {
    const needs = "needs: { controllerManagerFlags: ['--controllers=*,-taint-eviction-controller'] }\n";
    const steps = stepFile('{ run: p, tolerates: a }', 'taint: a:NoExecute', '{ expect: running, for: 100ms }');
    const cwd = folderWith({ 'survives.yaml': needs + steps });
    const { exitCode, all, results } = await evictest(['run', 'survives.yaml', '--lag-budget', '500ms'], { cwd });
    expect(exitCode, all).to.equal(3);
    expect(results.survives.reason).to.include('the taint controller did not evict a test pod');
  });
});
