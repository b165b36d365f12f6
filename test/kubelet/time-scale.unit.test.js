import { expect } from 'chai';
import fc from 'fast-check';
import { podTimesOf } from '#lib/input/own-times.js';
import { ExactScale } from '#lib/install/time-scale.js';
import { LEAST_START_MS } from '#lib/model/history/kubelet-waits.js';
import { load, stepFile } from '../steps/load.js';
import { web } from '../steps/workloads.js';
import { slow } from './cases.js';

const scaleOf = (timeScale, steps, timing) =>
  load(`nodes: 2\n${stepFile(...steps)}`, {}, { timeScale, timeoutMs: 3_600_000, ...timing }).timeScale;
const startMs = (scale, seconds) => scale.kubeletMs({ fixedMs: LEAST_START_MS, scaledMs: seconds * 1000 });

describe("--time-scale, and a simulated kubelet's waits", () => {
  it('shortens a probe with the rest', () => {
    const scale = scaleOf(0.1, [web(1, slow({ ready: 120 })), 'drain: 1', 'expect: ready']);
    expect(startMs(scale, 120)).to.equal(12_700);
  });

  it('keeps a start on its side of a wait and a "within"', () => {
    const seconds = fc.integer({ min: 1, max: 300 });
    const holds = (ready, wait, within) => {
      const steps = [web(1, slow({ ready })), 'drain: 1', `wait: ${wait}s`, `{ expect: ready, within: ${within}s }`];
      const scale = scaleOf('auto', steps);
      const shortMs = scale.ms(wait * 1000) + scale.patienceMs(within * 1000);
      expect(startMs(scale, ready) < shortMs).to.equal(ready < wait + within);
    };
    fc.assert(fc.property(seconds, seconds, seconds, holds), { seed: 1, numRuns: 30 });
  });

  it('keeps a slow start well beyond a "within", as the steps between them take time too', () => {
    const scale = scaleOf(0.1, [web(2, slow({ ready: 120 })), 'drain: 1', '{ expect: ready, within: 60s }']);
    expect(startMs(scale, 120) - scale.patienceMs(60_000)).to.be.within(5999, 7000);
  });

  it('keeps a preStop hook longer than a start that it covers', () => {
    const scale = scaleOf('auto', [web(2, slow({ ready: 20, stop: 25 })), 'keepReady: 1', 'drain: 1', 'drain: 2']);
    expect(scale.kubeletMs({ fixedMs: 0, scaledMs: 25_000 })).to.be.within(startMs(scale, 20) + 999, 10_000);
  });

  it('keeps replacements that take turns longer than the timeout of a drain', () => {
    const scale = scaleOf(0.1, [web(4, slow({ ready: 40 })), '{ drain: 1, timeout: 100s }']);
    const turns = (count) => count * startMs(scale, 40);
    expect(scale.patienceMs(100_000)).to.be.within(turns(2), turns(3));
  });

  it('does the same for a pod that no manifest shows', () => {
    const scale = scaleOf(0.1, [web(1), 'drain: 1', '{ expect: ready, within: 60s }']);
    expect(scale.patienceMs(60_000)).to.be.within(startMs(scale, 50), startMs(scale, 70));
  });

  it('refuses to shorten a wait below a start on real nodes', () => {
    const steps = [web(1, { initContainers: [{ name: 'i', image: 'i', command: ['sleep', '40'] }] }), 'wait: 60s'];
    expect(() => scaleOf(0.1, steps, { cluster: 'kind' })).to.throw('the start of Deployment web is not shortened');
  });

  it("refuses a script's scale at which a start would outlast a time that it fits in", () => {
    const scale = new ExactScale(0.1, 2000);
    scale.keep([], podTimesOf(JSON.parse(web(1, slow({ ready: 55 }))).create));
    expect(scale.ms(120_000)).to.equal(12_000);
    expect(() => scale.ms(60_000)).to.throw('the start of Deployment web would no longer take less than 60s');
  });
});
