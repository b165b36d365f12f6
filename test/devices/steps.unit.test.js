import { whyNoRules, withDeviceGates } from '#lib/cluster/devices/gates.js';
import { apiServerFlags, controllerFlags } from '#lib/cluster/embedded/flags.js';
import { withinRetryLimit } from '#lib/run/scheduling/retry-limit.js';
import { expect } from 'chai';
import { setImmediate } from 'node:timers/promises';
import { load, stepFile } from '../steps/load.js';

const RUN = '{ run: p, device: gpu-0 }';
const FOR_EVER = "{ run: p, device: gpu-0, deviceTolerates: '*:NoExecute' }";
const many = (count, item) => `[${Array.from({ length: count }, (_, index) => item(index)).join(', ')}]`;

describe('the steps for devices', () => {
  const REFUSED = [
    [['{ run: p, device: GPU_0 }'], /:2:\d+: "GPU_0" is not a device's name/],
    [['{ run: p, device: [a, a] }'], /:2:\d+: The device a is here twice/],
    [['{ run: p, device: [] }'], /:2:\d+: A claim has 1 to 32 devices/],
    [[`{ run: p, device: ${many(33, (index) => `d${index}`)} }`], /A claim has 1 to 32 devices, and this has 33/],
    [["{ run: p, device: a, deviceTolerates: 'x:PreferNoSchedule' }"], /A device has only NoSchedule and NoExecute/],
    [['{ run: p, deviceTolerates: x }'], /:2:\d+: no step names a device/],
    [[RUN, '{ run: q, claim: typo }'], /:3:\d+: no earlier step made the claim typo/],
    [[RUN, '{ run: q, claim: p, device: gpu-1 }'], /:3:\d+: .*claim p with another "device"/],
    [[RUN, '{ run: q, claim: p, node: 2 }'], /:3:\d+: .*claim p with another "node"/],
    [[RUN, '{ run: q, claim: p, deviceTolerates: x }'], /:3:\d+: .*claim p with another "deviceTolerates"/],
    [[RUN, '{ recreate: p, node: 2 }'], /:3:\d+: the devices of p are on node 1/],
    [['run: p', 'taintDevice: x:NoExecute'], /:3:\d+: no step names a device/],
    [['{ run: p, device: [a, b] }', 'taintDevice: x:NoExecute'], /:3:\d+: there are several devices/],
    [[RUN, '{ run: q, device: gpu-0, node: 2 }', 'taintDevice: x:NoExecute'], /:4:\d+: nodes 1 and 2 both have/],
    [[RUN, 'taintDevice: x:NoExcute'], /:3:\d+: "x:NoExcute" has no valid effect/],
    [[RUN, 'taintDevice: x:PreferNoSchedule'], /:3:\d+: .*A device has only/],
    [[RUN, '{ taintDevice: x:NoExecute, by: admin }'], /:3:\d+: by must be one of rule, driver/],
    [[RUN, 'taintDevice: x:NoExecute-'], /:3:\d+: device gpu-0 has no taint x:NoExecute/],
    [[RUN, 'taintDevice: x:NoSchedule', '{ taintDevice: x-, by: driver }'], /:4:\d+: .*no taint x by driver/],
    [[RUN, `{ taintDevice: ${many(5, (index) => `t${index}:NoSchedule`)}, by: driver }`], /may put 4 taints/],
    [[RUN, '{ taintDevice: x:NoExecute, device: gpu0 }'], /:3:\d+: No pod uses the device gpu0 .*Did you mean "gpu-0"/],
    [[RUN, '{ taintDevice: x:NoSchedule, device: [gpu-0, gpu-1] }'], /:3:\d+: No pod uses the device gpu-1/],
    [[RUN, '{ taintDevice: x:NoExecute, device: gpu-0, node: 2 }'], /:3:\d+: .*A pod uses the gpu-0 of node 1/],
    [[RUN, 'touch: rule'], /:3:\d+: device gpu-0 has no rule/],
    [[RUN, '{ touch: slice, pod: p }'], /:3:\d+: this is aimed at a device, and takes no "pod"/],
    [['run: p', 'touch: claim'], /:3:\d+: p has no claim/],
    [[RUN, '{ holdWatch: pod, device: gpu-0 }'], /:3:\d+: this is aimed at a pod, and takes no "device"/],
    [['{ run: p, device: [a, b] }', '{ holdWatch: rule, device: [a, b] }'], /:3:\d+: .*aimed at one device/],
    [[FOR_EVER, 'taintDevice: x:NoExecute', 'wait: deadline'], /:4:\d+: p has no deadline/],
  ];
  for (const [steps, message] of REFUSED)
    it(`refuses ${steps.join('; ').slice(0, 100)}`, () => expect(() => load(stepFile(...steps))).to.throw(message));

  it("takes a taint on another device if a pod uses it, sooner or later, or if the file is a hunt's finding", () => {
    const steps = [RUN, '{ taintDevice: x:NoExecute, device: gpu-1 }'];
    expect(load(stepFile(...steps, '{ run: q, device: gpu-1 }')).needs.devices).to.equal(true);
    const heading = '# Found by a hunt in the device taint controller on Kubernetes 1.34.3 (embedded).\n\n';
    expect(load(heading + stepFile(...steps)).needs.devices).to.equal(true);
  });

  it('asks for devices only if a step uses one, and to be alone only for the class', () => {
    const needsOf = (...steps) => {
      const { devices = false, alone = false } = load(stepFile(...steps)).needs;
      return { devices, alone };
    };
    expect(needsOf('run: p', 'touch: pod')).to.deep.equal({ devices: false, alone: false });
    expect(needsOf('taintDevice: x:NoSchedule', RUN, 'touch: rule')).to.deep.equal({ devices: true, alone: false });
    expect(needsOf('{ run: p, device: [a, b] }', 'touch: class')).to.deep.equal({ devices: true, alone: true });
  });

  it('knows that a device taint frees the name of a pod, on that node only', () => {
    const steps = [RUN, '{ run: q, device: gpu-0, node: 2 }', '{ taintDevice: x:NoExecute, node: 2 }', 'wait: 1s'];
    expect(load(stepFile(...steps, 'run: q')).needs.nodes).to.equal(2);
    expect(() => load(stepFile(...steps, 'run: p'))).to.throw(/Pod p is still there/);
  });
});

describe('the flags for device taints', () => {
  const flagsOn = (version, wiring = { devices: true }) =>
    apiServerFlags({ version, folder: '', ports: {} }, withDeviceGates(wiring, version))
      .filter((flag) => /^--(feature-gates|runtime-config)/.test(flag))
      .flatMap((flag) => flag.replace(/^[^=]*=/, '').split(','))
      .map((item) => item.replace(/^resource.k8s.io\/|=true$/g, ''));

  it('are those that each version has off', () => {
    expect(flagsOn('1.32.3')).to.deep.equal([]);
    expect(flagsOn('1.33.4')).to.have.members(['DynamicResourceAllocation', 'DRADeviceTaints', 'v1beta1', 'v1alpha3']);
    expect(flagsOn('1.34.3')).to.have.members(['DRADeviceTaints', 'v1alpha3']);
    expect(flagsOn('1.35.0')).to.have.members(['DRADeviceTaints', 'DRADeviceTaintRules', 'v1alpha3']);
    expect(flagsOn('1.36.3')).to.have.members(['DRADeviceTaintRules', 'v1beta2']);
    expect(flagsOn('1.37.0')).to.deep.equal([]);
  });

  it('leave the rules off where they crash the scheduler, unless the user turns them on', () => {
    for (const version of ['1.36.0', '1.36.2']) {
      expect(flagsOn(version)).to.deep.equal([]);
      expect(whyNoRules(version)).to.include('1.36.3 or later');
    }
    const on = { devices: true, featureGates: { DRADeviceTaintRules: true } };
    expect(flagsOn('1.36.2', on)).to.have.members(['DRADeviceTaintRules', 'v1beta2']);
  });

  it('give the controller a worker for each call that may be held, on the versions that have the flag', () => {
    const workersOn = (version, wiring) =>
      controllerFlags({ version, folder: '' }, withDeviceGates({ devices: true, relay: true, ...wiring }, version))
        .filter((flag) => flag.startsWith('--concurrent-device-taint-eviction-syncs='))
        .map((flag) => flag.split('=')[1]);
    expect(['1.34.3', '1.35.0', '1.37.1'].map((version) => workersOn(version))).to.eql([[], ['1000'], ['1000']]);
    expect(workersOn('1.35.0', { relay: false })).to.eql([]);
    const own = { controllerManagerFlags: ['--concurrent-device-taint-eviction-syncs=2'] };
    expect(workersOn('1.35.0', own)).to.eql(['2']);
  });

  it("give way to the user's, and are left out with no devices", () => {
    const off = { devices: true, featureGates: { DRADeviceTaints: false } };
    expect(flagsOn('1.34.3', off)).to.deep.equal(['DRADeviceTaints=false']);
    expect(flagsOn('1.34.3', {})).to.deep.equal([]);
  });
});

describe('scenarios side by side', () => {
  it('are only a few from 1.35, if they have devices and faults', async () => {
    const atOnce = async (version, needs) => {
      const inTurn = withinRetryLimit(version);
      let [running, most] = [0, 0];
      const run = async () => {
        most = Math.max(most, (running += 1));
        await setImmediate();
        running -= 1;
      };
      await Promise.all(Array.from({ length: 30 }, () => inTurn(needs, run)));
      return most;
    };
    const both = { devices: true, faults: true };
    expect(await atOnce('1.35.0', both)).to.equal(8);
    expect([await atOnce('1.34.3', both), await atOnce('1.35.0', { devices: true })]).to.eql([30, 30]);
  });
});
