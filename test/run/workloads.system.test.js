import { expect } from 'chai';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { evictest, folderWith } from '../support/cli.js';
import { binariesWithFault } from '../support/plant.js';
import { NEAR_MISSES, PLANTED, STORIES } from './workloads-cases.js';

const CASES = [
  ...Object.entries({ ...PLANTED, ...NEAR_MISSES }).map(([id, [steps]]) => [id, steps]),
  ...Object.entries(STORIES),
];

describe('workloads, on a control plane with a fault planted in its disruption controller', () => {
  let results, all, stdout, out;
  before(async () => {
    const files = Object.fromEntries(CASES.map(([id, steps]) => [`${id}.yaml`, JSON.stringify(steps)]));
    const binaries = await binariesWithFault('budgets-miscounted');
    ({ results, all, stdout, out } = await evictest(['run', ...Object.keys(files), '--binaries', binaries], {
      cwd: folderWith(files),
    }));
    expect(Object.keys(results), all).to.have.length(CASES.length);
  });

  for (const [id, [, limit, left]] of Object.entries(PLANTED)) {
    it(`${id}: fails, and blames the one eviction that broke the budget`, () => {
      const { verdict, violations } = results[id];
      expect([verdict, violations.map(({ kind }) => kind)], all).to.deep.equal(['fail', ['budget']]);
      expect(violations[0].message).to.include(`disruption budget guard (${limit})`).and.include(`left ${left} ready`);
    });
  }

  for (const [id, [, least]] of Object.entries(NEAR_MISSES)) {
    it(`${id}: passes`, () => {
      const { verdict, checked, workloads } = results[id];
      expect([verdict, workloads[0].ready.least], all).to.deep.equal(['pass', least]);
      expect(checked.budget).to.be.at.least(1);
    });
  }

  it('says that the replacements are Pending, why, and which expectation would fail on that', () => {
    expect(stdout).to.match(
      /✓ stranded .*only eviction timing was checked.*\n +web: down for [\d.]+ s and still down at the end; 3 Pending, as they do not tolerate pool=gone:NoExecute; still below its disruption budget\n/,
    );
    expect(results.stranded.workloads[0]).to.deep.include({
      kind: 'Deployment',
      name: 'web',
      wanted: 3,
      ready: { first: 3, least: 0, last: 0 },
      pending: 3,
      terminating: 0,
    });
    expect(results.stranded.remarks.join()).to.include('- { expect: ready, pod: web }');
  });

  it('watches on until the replacements are ready, and says for how long there was none', () => {
    expect(stdout).to.match(/✓ moved .*web was down for [\d.]+ s/);
    expect(readFileSync(join(out, 'junit_custom.xml'), 'utf8')).to.match(
      /web: down for [\d.]+ s, then 2 of 2 ready; below its disruption budget for [\d.]+ s/,
    );
    expect(results.moved.remarks.join('\n')).not.to.include('expect:');
  });

  it('says that a DaemonSet lost its pod, and fails with the step that it suggests', () => {
    expect(stdout).to.match(
      /✓ agent-thrown-off .*\n +agent: down for [\d.]+ s and still down at the end; the DaemonSet has no pod, and should have 1\n/,
    );
    expect(results['agent-thrown-off'].remarks.join()).to.include('- { expect: ready, pod: agent }');
    expect(results['agent-expected'].verdict).to.equal('fail');
  });

  it('blames a request and not a taint, while a node without the taint is there', () => {
    const [{ message }] = results['too-big'].workloads[0].pendingCauses;
    expect(message).to.include('requests 9999 CPUs').and.not.include('pool=other');
  });

  it('gives the stored histories the same verdicts and the same workloads', async () => {
    const judged = await evictest(['judge', ...CASES.map(([id]) => join(out, results[id].history))]);
    const gist = (all) => CASES.map(([id]) => [id, all[id].verdict, all[id].workloads]);
    expect(gist(judged.results)).to.deep.equal(gist(results));
  });
});
