import { expect } from 'chai';
import { deviceSupportOf } from '#lib/cluster/devices/support.js';
import { accountWith, createShippedRoles } from '../support/accounts.js';
import { evictest, folderWith, start, until } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { sideBySide } from '../support/experiments.js';
import { stepFile } from '../steps/load.js';

const [V1, ALPHA] = ['/apis/resource.k8s.io/v1', '/apis/resource.k8s.io/v1alpha3'];
const ROLES = ['evictest', 'evictest-simulated-nodes'];
const THEIRS = { driver: 'gpu.example.com', pool: 'worker-1', device: 'gpu-0' };
const RUN = '{ run: p, device: gpu-0 }';
const ruleFor = (deviceSelector, effect) => ({
  apiVersion: 'resource.k8s.io/v1alpha3',
  kind: 'DeviceTaintRule',
  metadata: { name: 'theirs' },
  spec: { deviceSelector, taint: { key: 'maintenance', effect } },
});

const cwd = folderWith({
  'by-rule.yaml': stepFile(RUN, 'taintDevice: unhealthy:NoExecute', 'expect: evicted'),
  'scheduled.yaml': stepFile('{ run: p, device: gpu-0, scheduled: true }', 'expect: running'),
  'manifest.yaml': stepFile(RUN, `create: ${JSON.stringify(ruleFor({}, 'NoExecute'))}`),
  'endless.yaml': stepFile(RUN, 'taintDevice: maintenance:NoSchedule', 'wait: 2m'),
});

describe("simulated devices, on a cluster where someone else's pod has a device of the same name", () => {
  let cluster, kubeconfig, original, killed;
  const on = (config, ...files) => start(['run', ...files, '--kubeconfig', config, '--simulated-nodes'], { cwd });
  const namesIn = async (path) => (await cluster.api.list(path)).items.map(({ metadata }) => metadata.name);
  const deviceObjects = async () => ({
    rules: await namesIn(`${ALPHA}/devicetaintrules`),
    slices: await namesIn(`${V1}/resourceslices`),
    classes: await namesIn(`${V1}/deviceclasses`),
    claims: await namesIn(`${V1}/resourceclaims`),
  });

  async function addTheirPod() {
    const [{ api }, claims] = [cluster, `${V1}/namespaces/default/resourceclaims`];
    const pool = { name: THEIRS.pool, generation: 1, resourceSliceCount: 1 };
    await api.create(`${V1}/resourceslices`, {
      // A copy of the label does not make it a run's.
      metadata: { name: 'theirs', labels: { 'evictest/run': '0badc0de' } },
      spec: { driver: THEIRS.driver, nodeName: 'worker-1', pool, devices: [{ name: THEIRS.device }] },
    });
    const requests = [{ name: 'gpu', exactly: { deviceClassName: 'gpu' } }];
    await api.create(claims, { metadata: { name: 'theirs' }, spec: { devices: { requests } } });
    const allocation = { devices: { results: [{ request: 'gpu', ...THEIRS }] } };
    await api.patch(`${claims}/theirs/status`, { status: { allocation } });
    const resourceClaims = [{ name: 'gpu', resourceClaimName: 'theirs' }];
    await cluster.addPod('trainer', { nodeName: 'worker-1', resourceClaims });
    await until(async () => (await api.get(`${claims}/theirs`)).status.reservedFor);
  }

  before(async () => {
    cluster = await startCluster({ nodes: 1, devices: true });
    await Promise.all([addTheirPod(), createShippedRoles(cluster)]);
    kubeconfig = await accountWith(cluster, 'qa', ...ROLES, 'evictest-devices');
    original = { ...(await cluster.snapshot()), ...(await deviceObjects()) };

    const run = on(kubeconfig, 'endless.yaml');
    await run.untilEntry('endless', ({ type }) => type === 'taint-rule');
    run.child.kill('SIGKILL');
    killed = await deviceObjects();
    await cluster.api.create(`${ALPHA}/devicetaintrules`, ruleFor(THEIRS, 'NoSchedule'));
    original.rules.push('theirs');
  });
  // Each of the three first waits to see whether the killed run's heartbeat moves.
  const runs = sideBySide({
    cleaned: () => evictest(['cleanup', '--kubeconfig', kubeconfig]),
    beside: () => on(kubeconfig, 'by-rule.yaml', 'scheduled.yaml', 'manifest.yaml').done,
    lacking: async () => on(await accountWith(cluster, 'weak', ...ROLES), 'by-rule.yaml').done,
  });
  after(() => cluster.stop());

  it("evicts its own pod by a rule with no more than the shipped roles, and not the other's", async () => {
    const beside = await runs.beside();
    expect(beside.results['by-rule'].verdict, beside.all).to.equal('pass');
    const { metadata } = await cluster.api.get('/api/v1/namespaces/default/pods/trainer');
    expect(metadata.deletionTimestamp).to.equal(undefined);
  });

  it('uses no rules on a version whose scheduler they crash', async () => {
    const { api } = cluster;
    const { version } = api;
    const rulesOn = async (claimed) => {
      api.version = claimed;
      const { devices } = await deviceSupportOf({ api, kind: 'existing' }, 'probe').finally(
        () => (api.version = version),
      );
      return devices.rules;
    };
    expect([await rulesOn('1.36.2'), await rulesOn('1.36.3')]).to.eql([undefined, 'resource.k8s.io/v1alpha3']);
  });

  it('refuses a rule in a manifest', async () => {
    const beside = await runs.beside();
    expect(beside.results.manifest.verdict, beside.all).to.equal('error');
    expect(beside.results.manifest.reason).to.match(/manifest.yaml:3.*could taint other people's devices/);
  });

  it("creates no class beside someone else's rule, and skips what needs one", async () => {
    const beside = await runs.beside();
    expect(beside.results.scheduled.verdict, beside.all).to.equal('skipped');
    expect(beside.results.scheduled.reason).to.include('DeviceClass');
  });

  it('skips for a user who lacks the role, and names it', async () => {
    const lacking = await runs.lacking();
    expect(lacking.results['by-rule'].verdict, lacking.all).to.equal('skipped');
    expect(lacking.results['by-rule'].reason).to.include('evictest-devices');
  });

  it("leaves all as it was, once cleanup has removed a killed run's rule, slice and class", async () => {
    const cleaned = await runs.cleaned();
    expect([killed.rules.length, killed.slices.length, killed.classes.length]).to.deep.equal([1, 2, 1]);
    expect(cleaned.stdout).to.include('1 DeviceTaintRule, 1 ResourceSlice, 1 DeviceClass');
    expect(cleaned.exitCode, cleaned.all).to.equal(0);
    expect({ ...(await cluster.snapshot()), ...(await deviceObjects()) }).to.deep.equal(original);
  });

  it("would have evicted the other's pod with the rule that it refused, as a watch judges where it may", async () => {
    const watchAs = async (user, ...roles) => {
      const run = start(['watch', '--kubeconfig', await accountWith(cluster, user, ...roles), '--for', '8s']);
      await run.untilEntry('watch', ({ type }) => type === 'claim' || type === 'devices-unread');
      return run;
    };
    const watches = await Promise.all([
      watchAs('reader', 'evictest-watch', 'evictest-watch-devices'),
      watchAs('blind', 'evictest-watch'),
    ]);
    await cluster.api.create(`${ALPHA}/devicetaintrules`, { ...ruleFor({}, 'NoExecute'), metadata: { name: 'all' } });
    const [reader, blind] = await Promise.all(watches.map(({ done }) => done));

    expect(reader.results.watch.verdict, reader.all).to.equal('pass');
    expect(reader.results.watch.evictions.map(({ device }) => device)).to.eql(['gpu.example.com/worker-1/gpu-0']);
    expect(blind.results.watch.evictions, blind.all).to.eql([]);
    expect(blind.results.watch.remarks.join()).to.include('Device taints are not judged');
  });
});
