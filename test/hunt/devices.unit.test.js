import { expect } from 'chai';
import { DEVICES } from '#lib/commands/hunt/devices/target.js';
import { edited, editsOf } from '#lib/commands/hunt/edits.js';
import { isFeltByAll } from '#lib/commands/hunt/shared-faults.js';
import { PLAIN_TIMING } from '#lib/commands/hunt/target.js';
import { scenarioOf } from '#lib/steps/to-scenario.js';
import { compile } from '#lib/steps/operation.js';

function listsOf(faults, length) {
  const source = DEVICES.on({ cluster: { devices: { rules: true }, controller: faults ? {} : undefined } });
  return Array.from({ length }, (_, index) => source.generate(1, index + 1));
}

describe('the steps of a hunt in the device taint controller', () => {
  let lists;
  before(() => void (lists = listsOf(true, 400)));

  it('are fixed by the seed, fit in the timeout, taint a device, and have at most one step that other histories feel', () => {
    expect(listsOf(true, 20)).to.eql(lists.slice(0, 20));
    for (const steps of lists) {
      expect(steps.some((step) => 'taintDevice' in step)).to.equal(true);
      scenarioOf(
        'hunt',
        { head: {}, operations: steps.map(compile), mayTaintUnusedDevices: true },
        { ...PLAIN_TIMING, timeoutMs: DEVICES.longestMs + 12_000 },
      );
      expect(steps.filter(isFeltByAll).length).to.be.at.most(1);
    }
  });

  it('have several devices and claims, every kind of write that should not matter, and faults', () => {
    const steps = lists.flat();
    const valuesOf = (field) => [...new Set(steps.flatMap((step) => step[field] ?? []))];
    expect(valuesOf('touch')).to.have.members(['slice', 'rule', 'class', 'claim', 'pod']);
    expect(valuesOf('holdWatch')).to.have.members(['slice', 'rule', 'claim', 'pod']);
    expect(valuesOf('device')).to.have.lengthOf(3);
    for (const field of ['claim', 'scheduled', 'taint', 'by', 'holdReply', 'failRequest'])
      expect(valuesOf(field), field).to.not.eql([]);
  });

  it('have a pod to check, even if the scheduler places none in time', () => {
    expect(lists.flat().some(({ scheduled }) => scheduled)).to.equal(true);
    expect(lists.filter((steps) => !steps.some(({ run, scheduled }) => run && !scheduled))).to.eql([]);
  });

  it('have no fault where the cluster offers none', () => {
    const steps = listsOf(false, 100).flat();
    expect(steps.filter((step) => compile(step).kind === 'fault' || 'restart' in step || 'cutWatch' in step)).to.eql(
      [],
    );
  });

  it('lose a step that has lost its rule when they are shrunk', () => {
    const run = { run: 'p1', device: 'gpu-0', deviceTolerates: 'a:NoExecute' };
    const steps = [run, { taintDevice: 'a:NoExecute' }, { touch: 'rule' }, { taintDevice: 'a:NoExecute-' }];
    const shorter = editsOf(steps).map((edit) => edited(steps, [edit], PLAIN_TIMING));
    expect(shorter).to.deep.include([run]);
    expect(shorter).to.deep.include([{ run: 'p1', device: 'gpu-0' }, ...steps.slice(1)]);
  });
});
