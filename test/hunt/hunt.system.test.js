import { expect } from 'chai';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { evictest, processesWith, start, until } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { binariesWithFault } from '../support/plant.js';
import { controllerSteps } from './controller-steps.js';

const LOST = 'kubernetes/kubernetes#107543';

/** The first history of seed 1 that holds a reply, waits it out, and recreates a pod that tolerates for 1 s. */
function historyWithHeldReply() {
  const shape = /^run,(taint,)?holdReply,taint,wait,(wait,)?recreate$/;
  for (let number = 1; ; number += 1) {
    const steps = controllerSteps(1, number);
    const fits =
      shape.test(steps.map((step) => Object.keys(step)[0]).join()) &&
      steps.some(({ wait }) => wait === 'released+500ms') &&
      [steps[0].tolerates ?? ''].flat().every((text) => text.endsWith('for 1s')) &&
      Object.keys(steps.at(-1)).length === 1;
    if (fits) return number;
  }
}

describe('evictest hunt', () => {
  it("runs on an existing cluster's nodes with no faults, and leaves it as it was", async () => {
    const cluster = await startCluster({ nodes: 3 });
    try {
      const before = await cluster.snapshot();
      const args = ['hunt', '--seed', '4', '--for', '5s', '--shrink-for', '0', ...cluster.flags];
      const { exitCode, all, run } = await evictest(args);
      expect(exitCode, all).to.equal(0);
      expect(all).to.include('without faults');
      expect(run.results.map(({ id }) => id)).to.include.members(['hunt-4-1', 'hunt-4-2']);
      expect(run.results[0]).to.include({ cluster: 'existing', suite: 'hunt' });
      expect(await cluster.snapshot()).to.eql(before);
    } finally {
      await cluster.stop();
    }
  });

  it('shrinks the lost eviction to a file that shows it again', async () => {
    const args = ['hunt', '--seed', '1', '--history', `${historyWithHeldReply()}`, '--kubernetes', '1.32.3'];
    const { exitCode, all, run, out } = await evictest(args);
    expect(exitCode, all).to.equal(0);
    expect(run.results[0]).to.include({ knownIssue: LOST, provoked: true, steps: 'findings/kubernetes-107543.yaml' });
    const { provokes, steps } = load(readFileSync(join(out, run.results[0].steps), 'utf8'));
    expect(provokes).to.equal(LOST);
    expect(steps.map((step) => Object.keys(step)[0])).to.eql(['run', 'holdReply', 'taint', 'wait', 'recreate']);
    expect(all).to.match(/shrunk to 5 steps; reproduced in [1-5] of 5 runs/);
    expect(all).to.include(`evictest run ${join(out, run.results[0].steps)} --kubernetes 1.32.3\n`);
  });

  it('finds a planted fault as a failure, and keeps it on Ctrl-C', async () => {
    const { child, done, out } = start(['hunt', '--seed', '1', '--binaries', await binariesWithFault('timers-short')]);
    await until(() => existsSync(join(out, 'findings/unexplained-early.yaml')));
    child.kill('SIGINT');
    const { exitCode, stdout, run, temp } = await done;
    expect([exitCode, run.interrupted]).to.eql([130, true]);
    expect(stdout).to.match(/\d+ a minute/);
    const failed = run.results.find(({ steps }) => steps === 'findings/unexplained-early.yaml');
    expect(failed.verdict).to.equal('fail');
    expect(existsSync(join(out, failed.history))).to.equal(true);
    // A history that was cut short is kept only if it had already shown a violation.
    expect(run.results.filter(({ reason, violations }) => reason === 'interrupted' && violations.length === 0)).to.eql(
      [],
    );
    expect(await processesWith(temp)).to.eql([]);
  });
});
