import { expect } from 'chai';
import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { evictest, folderWith, isTainted, MAIN, processesWith, start, until } from '../support/cli.js';
import { sideBySide } from '../support/experiments.js';
import { binariesWithFault } from '../support/plant.js';

const ID = 'finite-toleration';

async function expectNothingLeft(temp) {
  expect([readdirSync(temp), await processesWith(temp)]).to.deep.equal([[], []]);
}

/** Freezes the harness from the taint until well after the 5 s deadline. */
async function suspendedAcrossDeadline(...flags) {
  const run = start(['run', ID, ...flags]);
  await run.untilEntry(ID, isTainted);
  run.child.kill('SIGSTOP');
  await setTimeout(8000);
  run.child.kill('SIGCONT');
  return run.done;
}

describe("faults of the harness's own", () => {
  describe('suspended across a deadline', () => {
    const runs = sideBySide({
      healthy: () => suspendedAcrossDeadline(),
      faulty: async () => suspendedAcrossDeadline('--binaries', await binariesWithFault('timers-short')),
    });

    it('does not fail a healthy cluster, nor collide with a run beside it', async () => {
      const healthy = await runs.healthy();
      expect(healthy.results[ID].attempts[0].reason, healthy.all).to.include('stall');
      expect([healthy.results[ID].verdict, healthy.exitCode]).to.deep.equal(['pass', 0]);
      await expectNothingLeft(healthy.temp);
    });

    it('does not pass an early eviction that it slept through', async () => {
      const faulty = await runs.faulty();
      expect(faulty.results[ID].attempts, faulty.all).to.have.length(1);
      expect(faulty.results[ID].violations[0].kind).to.equal('early');
    });
  });

  for (const program of ['etcd', 'kube-apiserver', 'kube-controller-manager']) {
    it(`${program} dies: an error that names it`, async () => {
      const run = start(['run', ID]);
      await run.untilEntry(ID, isTainted);
      const victim = (await processesWith(run.temp)).find(({ command }) =>
        command.split(' ')[0].endsWith(`/${program}`),
      );
      process.kill(victim.pid, 'SIGKILL');
      const { exitCode, stderr, results, temp } = await run.done;
      expect(stderr).to.include(`${program} was killed by signal 9`);
      // The recorder may see the outage before the death is reported, and that makes an error inconclusive.
      const sawOutage = run.history(basename(results[ID].history, '.jsonl')).some(({ type }) => type === 'doubt');
      expect([exitCode, results[ID].verdict]).to.deep.equal([2, sawOutage ? 'inconclusive' : 'error']);
      await expectNothingLeft(temp);
    });
  }

  it('is killed: no process outlives it, and cleanup removes its folder, though not while it lives', async () => {
    const run = start(['run', ID, '--time-scale', '20']);
    const cleanup = () => evictest(['cleanup'], { env: { TMPDIR: run.temp } });
    await run.untilEntry(ID, isTainted);
    await cleanup();
    expect(readdirSync(run.temp)).to.have.length(1);

    run.child.kill('SIGKILL');
    await run.done;
    await until(async () => (await processesWith(run.temp)).length === 0, 10_000);
    expect((await cleanup()).stdout).to.include('Removed');
    await expectNothingLeft(run.temp);

    const judged = await evictest(['judge', join(run.out, 'histories', `${ID}.jsonl`)]);
    expect([judged.exitCode, judged.results[ID].verdict]).to.deep.equal([3, 'inconclusive']);
  });

  it('is interrupted: it exits 130 with the reports so far', async () => {
    const run = start(['run', 'untolerated', ID, '--time-scale', '20']);
    await run.untilEntry('untolerated', ({ type }) => type === 'end');
    run.child.kill('SIGINT');
    const { exitCode, results, out, temp } = await run.done;
    expect([exitCode, results.untolerated.verdict, results[ID].verdict]).to.deep.equal([130, 'pass', 'inconclusive']);
    expect(readdirSync(out)).to.include.members(['index.html', 'junit_core.xml']);
    expect(run.history(ID).find(({ tolerations }) => tolerations).tolerations[0].tolerationSeconds).to.equal(5 * 20);
    await expectNothingLeft(temp);
  });

  it('finds its output folder full: a clear error, and no verdict', async () => {
    const out = folderWith();
    mkdirSync(join(out, 'histories'));
    symlinkSync('/dev/full', join(out, 'histories', `${ID}.jsonl`));
    const { exitCode, stderr, stdout, temp } = await evictest(['run', ID, '--out', out]);
    expect(stderr).to.match(/Cannot write .*no space left.*--out/);
    expect(stdout).not.to.include('pass');
    expect(exitCode).to.equal(2);
    await expectNothingLeft(temp);
  });

  it('sees the wall clock step by an hour: the same verdict', async () => {
    const steps = `
      const Real = Date;
      let offset = 0;
      process.on('SIGUSR2', () => (offset += 3_600_000));
      globalThis.Date = class extends Real {
        constructor(...given) { super(...(given.length > 0 ? given : [Real.now() + offset])); }
        static now() { return Real.now() + offset; }
      };`;
    const run = start(['run', ID], {
      program: ['--import', join(folderWith({ 'clock.mjs': steps }), 'clock.mjs'), MAIN],
    });
    await run.untilEntry(ID, isTainted);
    run.child.kill('SIGUSR2');
    const { results } = await run.done;
    expect(results[ID]).to.deep.include({ verdict: 'pass', attempts: [] });
  });
});
