import { writeReplays } from '#lib/commands/explain/replay/write-replays.js';
import { flawOf } from '#lib/history/read-history.js';
import { parseTaint } from '#lib/model/kubernetes/taint.js';
import { parseToleration } from '#lib/model/kubernetes/toleration.js';
import { expect } from 'chai';
import { folderWith } from '../support/cli.js';
import { expectOpen, explained } from './explained.js';
import { withoutBodies } from './weakened.js';
import { SECRET, TAINT, toTheSecond, without, WrittenLog } from './written-log.js';

const CONTROLLER = 'system:serviceaccount:kube-system:device-taint-eviction-controller';
const GPU = { driver: 'gpu.example.com', pool: 'worker', device: 'gpu-0' };
const UNHEALTHY = 'unhealthy:NoExecute';
const CLAIM = 'namespaces/shop/resourceclaims/gpu';

const taintOf = (at) => ({ ...parseTaint(UNHEALTHY), timeAdded: toTheSecond(at) });

class DeviceLog extends WrittenLog {
  #objects = new Map();

  /** Creates the object, or changes these fields of it. */
  write(at, path, fields = {}, verb = this.#objects.has(path) ? 'patch' : 'create') {
    const [name, , namespace] = path.split('/').reverse();
    const metadata = { name, namespace, uid: path, creationTimestamp: toTheSecond(at), annotations: { a: SECRET } };
    const body = { metadata, ...this.#objects.get(path), ...fields };
    this.#objects.set(path, body);
    this.request(at, 'alice', verb, path, { body });
    this.entries.at(-1).requestURI = this.entries.at(-1).requestURI.replace('/api/', '/apis/resource.k8s.io/');
    return this;
  }

  slice(at, taints) {
    const devices = [{ name: GPU.device, taints, attributes: { serial: { string: SECRET } } }];
    const spec = { driver: GPU.driver, nodeName: 'worker', pool: { name: GPU.pool, generation: 1 }, devices };
    return this.write(at, 'resourceslices/worker', { spec });
  }

  rule(at) {
    return this.write(at, 'devicetaintrules/broken', { spec: { deviceSelector: GPU, taint: taintOf(at) } });
  }

  deleteRule(at) {
    return this.write(at, 'devicetaintrules/broken', {}, 'delete');
  }

  /** The pod `web`, whose claim tolerates the taint for 30 s. */
  pod(at, tolerates) {
    const tolerations = [parseToleration(`${UNHEALTHY} for 30s`)];
    this.write(at, CLAIM, { spec: { devices: { config: [{ opaque: { parameters: SECRET } }] } } });
    const { metadata, spec } = this.create(at, 'web', tolerates).entries.at(-2).responseObject;
    spec.resourceClaims = [{ name: 'gpu', resourceClaimName: 'gpu' }];
    const allocation = { devices: { results: [{ ...GPU, request: 'gpu', tolerations }] } };
    return this.write(at + 0.2, CLAIM, {
      status: { allocation, reservedFor: [{ resource: 'pods', uid: metadata.uid }] },
    });
  }

  evictForDevice(at, options) {
    return this.evict(at, 'web', { ...options, user: CONTROLLER, reason: 'DeletionByDeviceTaintManager' });
  }
}

const running = (tolerates) => new DeviceLog().slice(2).pod(5, tolerates);
/** The pod is due at 40 s. */
const tainted = () => running().rule(10.4);
const withDump = (log, at = 200) => ({ 'audit.log': log.lease(at).entries, 'dump.json': log.dump(at) });
const explain = (files, question) => explained(files, { kubernetes: '1.34.3', ...question });
const isOf = (resource, verb) => (entry) =>
  entry.objectRef.resource === resource && (verb ?? entry.verb) === entry.verb;

function expectKnown({ verdict, violations }, issue) {
  expect([verdict, ...violations.map(({ knownIssue }) => knownIssue)]).to.deep.equal(['known', issue]);
}

describe('explain, on device taints', () => {
  it('passes a punctual eviction, names the device and the rule, and keeps no more of the bodies', async () => {
    const { verdict, account, incident } = await explain(tainted().evictForDevice(40.01));
    expect(verdict).to.equal('pass');
    expect(account).to.include(`${UNHEALTHY}, applied at 10:00:10.405 by alice`);
    expect(account).to.include('gpu.example.com/worker/gpu-0, tainted by the DeviceTaintRule broken');
    expect(account).to.include('by 10:00:40.405: its claim tolerates that taint for 30 s');
    expect(account).to.include('by the device taint controller');
    expect(JSON.stringify([incident.entries, incident.evidence])).not.to.include(SECRET);
    expect(JSON.parse(JSON.stringify(incident.entries)).flatMap((entry) => flawOf(entry) ?? [])).to.deep.equal([]);
  });

  it('does not pass an eviction that began before the deadline, and whose DELETE came on time', async () => {
    expectOpen(
      await explain(tainted().evictForDevice(38.5, { deleteAfter: 2 })),
      /began to evict .* before its deadline/,
    );
  });

  it("fails a pod that outlives a driver's taint, names the driver, and writes no replay", async () => {
    const { verdict, kinds, account, violations, timeline } = await explain(
      withDump(running().slice(10, [taintOf(10)])),
    );
    expect([verdict, kinds]).to.deep.equal(['fail', ['never']]);
    expect(account).to.include('tainted by its driver gpu.example.com');
    expect(writeReplays(violations, timeline, folderWith())).to.deep.equal([]);
  });

  it('ends a taint when its rule has gone, which a finalizer holds up', async () => {
    expect((await explain(withDump(tainted().deleteRule(20)))).verdict).to.equal('pass');
    const held = tainted().deleteRule(20);
    held.entries.at(-1).responseObject.metadata.finalizers = ['example.com/keep'];
    expect((await explain(withDump(held))).kinds).to.deep.equal(['never']);
  });

  it('names a known bug by its trigger', async () => {
    const afterClass = tainted().write(15, 'deviceclasses/gpu').deleteRule(20).evictForDevice(40.01);
    expectKnown(await explain(afterClass), 'evictest/deleted-device-rule');
    const stale = new DeviceLog().slice(2).rule(3).deleteRule(40).pod(41).evictForDevice(41.21);
    expectKnown(await explain(stale), 'evictest/device-watches-out-of-order');
    const refused = tainted();
    for (let turn = 0; turn < 5; turn++) refused.evictForDevice(40.01 + turn / 50, { code: 403 });
    expectKnown(await explain(withDump(refused)), 'evictest/device-delete-given-up');
  });

  it('holds each controller to its own taints', async () => {
    const both = () => running(`${TAINT} for 10s`).taint(10, TAINT).rule(10.4);
    expect((await explain(both().evict(20.01, 'web'))).verdict).to.equal('pass');
    expectOpen(await explain(both().evictForDevice(20.01)), /a DeviceTaintRule from before the audit log/);
    expect((await explain(tainted().evict(40.01, 'web'))).kinds).to.deep.equal(['spurious']);
  });

  it('fails a late eviction only if no slow watch accounts for it', async () => {
    expectOpen(await explain(tainted().evictForDevice(50)), /a delay of the controller's watch/);
    expect((await explain(tainted().evictForDevice(150))).verdict).to.equal('fail');
  });

  it('judges no pod unless the log shows how it, its claim, its slice and its rule were created', async () => {
    const log = () => tainted().slice(11).write(12, 'devicetaintrules/broken').evictForDevice(40.01);
    for (const [resource, words] of Object.entries({
      pods: /how the pod was created/,
      resourceclaims: /how resourceclaims\/shop\/gpu was created/,
      resourceslices: /how resourceslices\/worker was created/,
      devicetaintrules: /how devicetaintrules\/broken was created/,
    })) {
      const older = without(log(), isOf(resource, 'create'));
      for (const { responseObject } of older.entries.filter(isOf(resource)))
        if (responseObject) responseObject.metadata.creationTimestamp = toTheSecond(-600);
      expectOpen(await explain(older), words);
    }
    expectOpen(await explain(without(running(), isOf('resourceslices'))), /the ResourceSlice of device/);
    expectOpen(await explain(without(running(), isOf('resourceclaims'))), /which devices it has/);
    expectOpen(await explain(without(log(), isOf('devicetaintrules', 'create'))), /one API server seems to be missing/);
  });

  it('does not pass a lost eviction whose rule has no body, or lies in a missing file', async () => {
    const { entries } = tainted().lease(200);
    const bodiless = entries.flatMap((entry) => (isOf('devicetaintrules')(entry) ? withoutBodies([entry]) : entry));
    expectOpen(await explain({ entries: bodiless }), /what a write of devicetaintrules at 10:00:10.400 changed/);
    const later = new WrittenLog().lease(201).entries.slice(-1);
    const { account } = await explain({ 'audit.log.1': running().entries, 'audit.log': later });
    expect(account).to.match(/inconclusive: .* uses a device, and an audit log seems to be missing/s);
  });

  it('gives no verdict on a deadline while the clocks of the servers may differ', async () => {
    const { entries } = tainted().evictForDevice(40.01).lease(60);
    const second = new WrittenLog().lease(60).entries.map((entry) => ({ ...entry, auditID: `b${entry.auditID}` }));
    const files = { 'a/audit.log': entries, 'b/audit.log': withoutBodies(second) };
    expectOpen(await explain(files), /timeAdded, and the clocks/);
    expect((await explain(files, { clockSkewMs: 100 })).verdict).to.equal('pass');
  });
});
