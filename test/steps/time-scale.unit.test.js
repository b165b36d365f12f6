import { expect } from 'chai';
import fc from 'fast-check';
import { optionsFor } from '#lib/run/cluster/groups.js';
import { readSettings } from '#lib/settings/settings.js';
import { ExactScale } from '#lib/install/time-scale.js';
import { load, stepFile } from './load.js';
import { job, web } from './workloads.js';

const pod = (seconds) => `run: web\n    tolerates: a:NoExecute for ${seconds}s`;
const RETAINT = [pod(120), 'taint: a:NoExecute', 'wait: 60s', 'untaint: a', 'wait: 5s', 'taint: a:NoExecute'];
const at = (timeScale, ...steps) => load(stepFile(...steps), {}, { timeScale });

describe('--time-scale below 1', () => {
  it('shortens a step file with auto, and keeps its short break longer than the lag budget', () => {
    const { timeScale } = at('auto', ...RETAINT);
    expect([120_000, 60_000, 5000, 400].map((ms) => timeScale.ms(ms))).to.deep.equal([12_000, 6000, 3000, 400]);
  });

  it('refuses a scale that changes the order, and names one that it then takes', () => {
    expect(() => at(0.01, ...RETAINT)).to.throw(/^steps.yaml:\d+:5: at --time-scale 0.01, .* Use --time-scale 0.1\.$/);
    expect(at(0.1, ...RETAINT).timeScale.factor).to.equal(0.1);
  });

  it('keeps the deadline of a toleration that a patch gives on its side of an untaint', () => {
    const tolerations = [{ key: 'a', operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 100 }];
    const patch = JSON.stringify({ patch: 'deployment/web', with: { spec: { template: { spec: { tolerations } } } } });
    const { timeScale } = at('auto', web(1), patch, 'taint: a:NoExecute', 'wait: 90s', 'untaint: a');
    expect(timeScale.factor).to.be.below(1);
    expect(timeScale.ms(100_000) - timeScale.ms(90_000)).to.be.above(2000);
  });

  it('leaves a race with the deadline at full length', () => {
    expect(at('auto', pod(60), 'taint: a:NoExecute', 'wait: 59980ms', 'untaint: a').timeScale.factor).to.equal(1);
  });

  for (const [name, expectation, lengthOf] of [
    ['after', 'expect: evicted\n    after: 100s', (scale) => scale.ms(100_000)],
    ['within', 'expect: evicted\n    within: 100s', (scale) => scale.patienceMs(100_000)],
    ['toleration', 'expect: hasToleration\n    toleration: a:NoExecute for 100s', (scale) => scale.ms(100_000)],
  ])
    it(`does not make a wrong "${name}" come true`, () => {
      const { timeScale } = at('auto', pod(120), 'taint: a:NoExecute', expectation);
      expect(timeScale.factor).to.be.below(1);
      expect(timeScale.ms(120_000) - lengthOf(timeScale)).to.be.above(2000);
    });

  it('keeps every untaint on its side of the deadline, and as far from it as the lag budget', () => {
    const seconds = fc.integer({ min: 1, max: 90 });
    const property = fc.property(seconds, fc.array(seconds, { minLength: 1, maxLength: 3 }), (stay, waits) => {
      const steps = [pod(stay), 'taint: a:NoExecute', ...waits.map((wait) => `wait: ${wait}s`), 'untaint: a'];
      const { timeScale } = at('auto', ...steps);
      const gapOf = (ms) => waits.reduce((left, wait) => left - ms(wait * 1000), ms(stay * 1000));
      const [full, short] = [gapOf(Number), gapOf((ms) => timeScale.ms(ms))];
      if (Math.abs(full) <= 2000) expect(short).to.equal(full);
      else expect(short * Math.sign(full)).to.be.above(2000);
    });
    fc.assert(property, { seed: 17, numRuns: 60 });
  });

  for (const [name, workload, ownMs] of [
    ["a Job's deadline", job({ spec: { activeDeadlineSeconds: 20 } }), 20_000],
    ["a pod's deadline", job({ activeDeadlineSeconds: 30 }), 30_000],
    ["a Job's back-off", job(), 10_000],
    ['minReadySeconds, for each pod of a rollout', web(3, { spec: { minReadySeconds: 15 } }), 45_000],
  ]) {
    for (const last of ['{ expect: running, for: 100s }', '{ expect: running, within: 100s }', 'wait: 100s'])
      it(`keeps "${last}" longer than ${name}`, () => {
        const { timeScale } = at('auto', workload, 'taint: a:NoSchedule', last);
        const shortMs = last.includes('within') ? timeScale.patienceMs(100_000) : timeScale.ms(100_000);
        expect(shortMs).to.be.within(ownMs + 2001, ownMs + 8000);
      });
  }

  it("refuses a scale that would end before a manifest's own time, and names that time", () => {
    const steps = [job({ spec: { activeDeadlineSeconds: 20 } }), '{ expect: running, for: 40s }'];
    expect(() => at(0.1, ...steps)).to.throw(
      'activeDeadlineSeconds of Job work is not shortened. Use --time-scale 0.6.',
    );
    const scale = new ExactScale(0.25, 2000);
    scale.keep([{ ms: 20_000, what: 'its deadline' }]);
    expect(scale.ms(12_000)).to.equal(3000);
    expect(() => scale.ms(40_000)).to.throw('40s would no longer outlast its deadline');
  });

  it("shortens the default tolerations by the API server's flags, from the user's own value", () => {
    const settings = readSettings({ timeScale: '0.1' });
    const head = "needs: { apiServerFlags: ['--default-not-ready-toleration-seconds=60'] }\n";
    const scenario = load(head + stepFile('run: web', 'failNode: silent'), {}, settings);
    expect(optionsFor([scenario], settings).apiServerFlags).to.have.members([
      '--default-not-ready-toleration-seconds=6',
      '--default-unreachable-toleration-seconds=30',
    ]);
  });

  it("multiplies a script's durations exactly, or refuses", () => {
    const scale = new ExactScale(0.1, 2000);
    expect([scale.toleration({ tolerationSeconds: 120 }).tolerationSeconds, scale.ms(60_000)]).to.deep.equal([
      12, 6000,
    ]);
    expect(() => scale.ms(5000)).to.throw(/5s would no longer be longer than .* Use --time-scale 0.45\./);
    expect(() => new ExactScale(0.5, 2000).toleration({ tolerationSeconds: 9 })).to.throw('whole number of seconds');
  });
});
