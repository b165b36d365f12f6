import { restartsOf } from '#lib/commands/explain/history/controller.js';
import { expect } from 'chai';
import { expectOpen, explained } from './explained.js';
import { shifted, withoutBodies } from './weakened.js';
import { CONTROLLER, lostEviction, retainted, TAINT, toTheSecond, without, WrittenLog } from './written-log.js';

const issue = (number) => `kubernetes/kubernetes#${number}`;
const withDump = (log, at) => ({ 'audit.log': log.entries, 'dump.json': log.dump(at) });
const isTaint = ({ requestURI }) => requestURI.includes('kubectl-taint');
const tainted = (seconds = 60) => new WrittenLog().create(5, 'web', `${TAINT} for ${seconds}s`).taint(10, TAINT);

describe('explain, on an audit log with bodies', () => {
  it('says who deleted a pod, under whose taint, when it was due, and how long it took to go', async () => {
    const { verdict, account, harms, deletions } = await explained(retainted().evict(195.02, 'web').finish(225, 'web'));
    expect(verdict).to.equal('pass');
    expect(account).to.include(`${TAINT}, applied at 10:01:15.005 by alice`);
    expect(account).to.include('10:03:15.005: the pod tolerates that taint for 120 s');
    expect(account).to.include(`10:03:15.029 by the taint controller (${CONTROLLER}), 24 ms after its deadline`);
    expect(account).to.include("29.98 s later. That time is the pod's shutdown");
    expect(harms).to.deep.equal(['harmless']);
    expect(deletions).to.have.length(1);
    expect(deletions[0]).to.include({ namespace: 'shop', pod: 'web', by: 'taint-controller', user: CONTROLLER });
  });

  for (const [kind, log] of [
    ['early', tainted().evict(69, 'web')],
    ['late', tainted().evict(73.5, 'web')],
    ['spurious', tainted().taint(20, []).evict(70, 'web')],
  ]) {
    it(`fails an eviction that is ${kind}`, async () => {
      expect(await explained(log)).to.deep.include({ verdict: 'fail', kinds: [kind] });
    });
  }

  it('says "never" only with a dump, and names the bug only on a version that has it', async () => {
    const log = lostEviction();
    const alone = await explained(log);
    expectOpen(alone, /not deleted in this log.*kubectl get nodes,pods/);
    expect(alone.harms).to.deep.equal(['cannot tell']);
    const whole = withDump(log, 60);
    expect(await explained(whole)).to.deep.include({
      kinds: ['never'],
      knownIssue: issue(107543),
      harms: ['not harmless'],
    });
    expect(await explained(whole, { kubernetes: '1.34.3' })).to.include({ verdict: 'fail' });
  });

  it('names a lost eviction with no "Cancelling deletion" only if the earlier pod had no timer', async () => {
    const after = (seconds) => {
      const log = new WrittenLog()
        .create(5, 'web', `${TAINT} for ${seconds}s`, { grace: 0 })
        .taint(15 - seconds, TAINT)
        .event(15.01, 'web', 'Marking for deletion')
        .evict(15.01, 'web')
        .create(17, 'web', `${TAINT} for 5s`, { grace: 0 })
        .event(30, 'other', 'Marking for deletion')
        .lease(60);
      return explained(withDump(log, 60));
    };
    expect((await after(0)).knownIssue).to.equal(issue(107543));
    expect((await after(5)).knownIssue).not.to.equal(issue(107543));
  });

  it('does not call a cancellation harmless for an untaint that came after the pod was deleted', async () => {
    const log = tainted(5)
      .evict(15.01, 'web')
      .finish(15.02, 'web')
      .cancel(15.03, 'web')
      .taint(15.5, [])
      .create(17, 'web', `${TAINT} for 5s`)
      .taint(30, TAINT)
      .lease(60);
    expect(await explained(withDump(log, 60))).to.deep.include({ kinds: ['never'], harms: ['not harmless'] });
  });

  it('takes no dump from before the eviction as proof that the pod stayed', async () => {
    const log = tainted();
    const dump = log.dump(20);
    expect((await explained({ 'audit.log': log.evict(70.01, 'web').entries, 'dump.json': dump })).verdict).to.equal(
      'pass',
    );
  });

  it('does not pass a pod whose deadline is still to come', async () => {
    expectOpen(await explained(tainted().lease(30)), /ends before .* is due at 10:01:10/);
  });

  it('recognises a DELETE that was refused and given up', async () => {
    const log = tainted();
    for (let tries = 0; tries < 5; tries += 1) log.evict(70.01 + tries * 0.02, 'web', { code: 500 });
    const { knownIssue, account } = await explained(withDump(log.lease(200), 200));
    expect(knownIssue).to.equal(issue(140639));
    expect(account).to.include('5 DELETE requests of the taint controller, with status 500');
  });

  it("recognises a timer that began again with the controller's start", async () => {
    const log = tainted().request(40, 'system:kube-controller-manager', 'list', 'pods', {
      query: '?resourceVersion=0',
    });
    expect((await explained(log.evict(100.1, 'web'))).knownIssue).to.equal(issue(108268));
    expect((await explained(tainted().evict(100.1, 'web'))).verdict).to.equal('fail');
  });

  it("finds the controller's start among the requests of two servers whose clocks differ", () => {
    const [behind, ahead] = [{}, {}];
    const request = (source, at, user, verb) => ({
      source,
      at,
      user,
      verb,
      resource: 'pods',
      status: 200,
      resourceVersion: '0',
    });
    // By its own server's clock, the list seems to come after the work that followed it.
    const requests = [
      request(behind, 30_000, CONTROLLER, 'get'),
      request(behind, 41_000, CONTROLLER, 'get'),
      request(ahead, 42_000, 'system:kube-controller-manager', 'list'),
    ];
    const [restart] = restartsOf({ requests, controllerLines: [] }, new Map([[ahead, 2000]]));
    expect(restart).to.include({ from: 30_000, at: 41_000 });
  });

  it("does not pass an eviction whose DELETE may have been an earlier pod's", async () => {
    const path = 'namespaces/shop/pods/web';
    const replaced = () =>
      tainted(5)
        .request(15.01, CONTROLLER, 'get', path)
        .delete(15.5, 'web', 'alice', { grace: 0 })
        .create(16, 'web', `${TAINT} for 5s`);
    expectOpen(await explained(replaced().delete(21.02, 'web', CONTROLLER)), /may have been sent for that one/);
    // The pod's own DELETE may arrive before or after the first one has been answered.
    for (const at of [21.025, 21.05, 23]) {
      const twice = replaced().evict(21.02, 'web').request(at, CONTROLLER, 'delete', path, { code: 404 });
      expectOpen(await explained(twice), /may have been sent for that one/);
    }
    const andTheNext = replaced().evict(21.02, 'web').finish(22, 'web').create(23, 'web').evict(23.2, 'web');
    expect((await explained(andTheNext)).verdict).to.equal('pass');
    const afterTheNext = andTheNext.request(23.5, CONTROLLER, 'delete', path, { code: 404 });
    expectOpen(await explained(afterTheNext), /may have been sent for that one/);
    for (const refused of ['get', 'patch']) {
      const log = replaced().evict(21.02, 'web').finish(22, 'web');
      log.request(22.1, CONTROLLER, 'get', path, { code: refused === 'get' ? 404 : 200 });
      if (refused === 'patch') log.request(22.2, CONTROLLER, 'patch', `${path}/status`, { code: 404 });
      expect((await explained(log)).verdict).to.equal('pass');
      log.request(23, CONTROLLER, 'delete', path, { code: 404 });
      expectOpen(await explained(log), /may have been sent for that one/);
    }
    expect((await explained(replaced().evict(21.02, 'web'))).verdict).to.equal('pass');
  });

  it('keeps count of a DELETE that is still on its way while a second pod of that name comes and goes', async () => {
    const log = tainted(5).request(15.01, CONTROLLER, 'get', 'namespaces/shop/pods/web');
    log.delete(15.5, 'web', 'alice', { grace: 0 }).create(16, 'web', `${TAINT} for 5s`).evict(21.02, 'web');
    log.finish(22, 'web').create(23, 'web', `${TAINT} for 5s`).delete(28.02, 'web', CONTROLLER);
    const { incident, timeline } = await explained(log);
    const last = [...timeline.pods.keys()].at(-1);
    const doubt = incident.entries.find(({ type, uid }) => type === 'unproven' && uid === last);
    expect(doubt?.reason).to.include('may have been sent for that one');
  });

  it('does not pass an eviction that began before the deadline, and whose DELETE came on time', async () => {
    const begunEarly = /began to evict pod shop\/web .* at 10:01:09\.\d+, before its deadline/;
    expectOpen(await explained(tainted().evict(69.5, 'web', { deleteAfter: 1 })), begunEarly);
    const withItsOwnTry = tainted().request(69.5, CONTROLLER, 'get', 'namespaces/shop/pods/web').evict(70.01, 'web');
    expectOpen(await explained(withItsOwnTry), begunEarly);
  });

  it('passes an eviction that began at one deadline, and whose DELETE came after a second one', async () => {
    const other = 'other:NoExecute';
    const log = new WrittenLog().create(5, 'web', [`${TAINT} for 60s`, `${other} for 60s`]);
    log.taint(10, TAINT).taint(10.5, [TAINT, other]).evict(70.01, 'web', { deleteAfter: 1 });
    expect((await explained(log)).verdict).to.equal('pass');
  });

  it('recognises an eviction from a node whose taint had just gone', async () => {
    const log = new WrittenLog().taint(10, TAINT).taint(20, []).create(23, 'web').evict(23.2, 'web');
    expect((await explained(log)).knownIssue).to.equal(issue(139992));
  });

  it('does not blame the controller for a DELETE that was held up on its way', async () => {
    expectOpen(await explained(tainted().evict(70.01, 'web', { deleteAfter: 5 })), /began to evict the pod in time/);
    expectOpen(await explained(tainted().evict(72.5, 'web')), /a short delay of the controller's watch/);
  });

  it('allows for a backlog, but not once it has been worked off', async () => {
    const backlog = () => {
      const log = new WrittenLog().oldNode('other').heartbeat(0, 'other');
      const names = Array.from({ length: 100 }, (_, index) => `pod-${index}`);
      for (const name of names) log.create(5, name);
      log.create(6, 'prompt', `${TAINT} for 17s`).create(6, 'slow', `${TAINT} for 18s`).taint(10, TAINT);
      for (const [index, name] of names.entries()) log.evict(10.01 + index * 0.15, name);
      return log.evict(27.01, 'prompt');
    };
    expect((await explained(backlog().evict(28.01, 'slow'))).checked.evicted).to.equal(102);
    expect((await explained(backlog().evict(32, 'slow'))).kinds).to.deep.equal(['late']);
    const twoLate = backlog().create(27.9, 'slower').evict(32, 'slow').evict(32, 'slower');
    expect((await explained(twoLate)).verdict).not.to.equal('pass');
  });

  it('does not pass a pod whose node was deleted while it waited in a backlog', async () => {
    const log = new WrittenLog();
    const names = Array.from({ length: 100 }, (_, index) => `pod-${index}`);
    for (const name of [...names, 'lost']) log.create(5, name);
    log.taint(10, TAINT);
    for (const [index, name] of names.entries()) log.evict(10.01 + index * 0.15, name);
    const [node] = log.dump(26)[0].items;
    log.request(26, 'alice', 'delete', 'nodes/worker', { body: node }).delete(26.1, 'lost', 'alice').lease(60);
    expectOpen(await explained(log), /lost .* still waiting for its turn/);
  });

  it('keeps the pods of two namespaces apart, and judges only the one that is asked for', async () => {
    const log = tainted().create(11, 'web', `${TAINT} for 20s`, { namespace: 'bank' });
    log.evict(31.01, 'web', { namespace: 'bank' }).evict(50, 'web');
    expect((await explained(log)).kinds).to.deep.equal(['early']);
    expect(await explained(log, { onlyPod: 'bank/web' })).to.include({ verdict: 'pass' });
    expectOpen(await explained(log, { onlyPod: 'bank/db' }), /does not show a pod bank\/db/);
  });

  it('names every kind of deleter, and blames none of them on the taint controller', async () => {
    const account = (name) => `system:serviceaccount:kube-system:${name}`;
    const users = {
      owner: account('replicaset-controller'),
      preemption: 'system:kube-scheduler',
      'garbage-collector': account('pod-garbage-collector'),
      user: 'bob',
    };
    const log = new WrittenLog();
    for (const by of [...Object.keys(users), 'eviction-api']) log.create(5, by, `${TAINT} for 60s`);
    log.taint(10, TAINT);
    for (const [by, user] of Object.entries(users)) log.delete(20, by, user);
    log.request(21, 'carol', 'create', 'namespaces/shop/pods/eviction-api/eviction', { code: 201 });
    const { verdict, deletions } = await explained(log.finish(22, 'user'));
    expect(verdict).to.equal('pass');
    expect(deletions.map(({ pod, by, user }) => [pod, by, user])).to.have.deep.members(
      Object.entries({ ...users, 'eviction-api': 'carol' }).map(([by, user]) => [by, by, user]),
    );
  });

  it('neither fails nor passes what an operator deleted, or a pod whose devices it does not know', async () => {
    const device = 'system:serviceaccount:kube-system:device-taint-eviction-controller';
    expectOpen(await explained(new WrittenLog().create(5, 'web').delete(20, 'web', device)), /device taint/);
    const spared = new WrittenLog().create(5, 'web').lease(60);
    spared.entries[2].responseObject.spec.resourceClaims = [{ name: 'gpu' }];
    expect((await explained(spared)).verdict).to.equal('pass');
    spared.request(10, 'alice', 'create', 'devicetaintrules/unhealthy', { code: 201 });
    spared.entries.at(-1).requestURI = '/apis/resource.k8s.io/v1alpha3/devicetaintrules';
    expectOpen(await explained(spared), /uses a device, and the audit log does not show/);
    const failed = () => new WrittenLog().create(5, 'web').taint(10, 'storage/failed:NoSchedule');
    expectOpen(
      await explained(failed().delete(11, 'web', 'system:serviceaccount:store:operator')),
      /an operator's eviction/,
    );
    const operators = [
      { name: 'store', evicts: [{ taint: { key: 'storage/failed', effect: 'NoSchedule' }, afterMs: 3000 }] },
    ];
    expectOpen(await explained(failed().lease(60), { operators }), /operator store/);
  });
});

describe('explain, on less than that', () => {
  const ofController = ({ user }) => /controller/.test(user.username);
  const twoServers = ({ entries }, ms) => ({
    'a/audit.log': entries.filter((entry) => !ofController(entry)),
    'b/audit.log': entries.filter(ofController).map((entry) => shifted(entry, ms)),
  });

  it('says only who deleted a pod and who wrote to its node, where the log has no bodies', async () => {
    const result = await explained({ 'audit.log': withoutBodies(tainted().evict(30, 'web').entries) });
    expectOpen(result, /--steps FILE/);
    expect(result.account).to.include('written to at 10:00:10.005 by alice with kubectl-taint');
    expect(result.account).to.include('10:00:30.009 by the taint controller').and.not.to.include('key1');
  });

  it('gives no verdict that depends on which clock is right, unless it is told that they agree', async () => {
    const punctual = () => tainted().evict(70.01, 'web').finish(100, 'web').lease(100);
    expectOpen(await explained(twoServers(punctual(), -2000)), /depends on the clocks.*--clock-skew/);
    expect((await explained(twoServers(punctual(), 0), { clockSkewMs: 100 })).verdict).to.equal('pass');
    const early = tainted().evict(40, 'web').finish(70, 'web').lease(70);
    expect((await explained(twoServers(early, 2000))).kinds).to.deep.equal(['early']);
  });

  it("measures the clocks by the order of the writes' versions", async () => {
    const log = tainted().create(70, 'before', TAINT).evict(70.15, 'web').finish(70.2, 'web').lease(70.2);
    expect((await explained(twoServers(log, -2000))).verdict).to.equal('pass');
  });

  it("notices that a server's log is missing", async () => {
    const log = tainted().taint(20, []).heartbeat(100).delete(110, 'web', 'bob').lease(120);
    const withoutUntaint = log.entries.filter(({ stageTimestamp }) => !stageTimestamp.includes('10:00:20'));
    expectOpen(
      await explained({ 'audit.log': withoutUntaint }),
      /one API server seems to be missing: the taints of node worker/,
    );
  });

  it('does not pass a pod that the controller began to evict from a node with no logged taint', async () => {
    const rest = without(tainted().evict(70.01, 'web').lease(100), isTaint, ({ verb }) => verb === 'delete');
    expectOpen(await explained(rest), /seems to be missing: the node of pod shop\/web was tainted/);
  });

  describe('in the first seconds of a log', () => {
    const isCreation = (name) => (entry) => entry.verb === 'create' && entry.objectRef.name === name;
    const evicted = (createdAt) =>
      new WrittenLog().create(createdAt, 'web', `${TAINT} for 20s`).taint(10, TAINT).evict(30.01, 'web').lease(40);

    it("does not blame the controller for a taint that is in another server's log", async () => {
      for (const createdAt of [0.2, 1.2, 2.2, 3.2, 4.2, 5.2]) {
        expect((await explained(evicted(createdAt))).verdict).to.equal('pass');
        expectOpen(await explained(without(evicted(createdAt), isCreation('web'), isTaint)), /one API server/);
      }
    });

    it('gives no pass if another server created a pod', async () => {
      const log = new WrittenLog().create(1.2, 'other').create(2, 'web').lease(40);
      expect((await explained(log)).verdict).to.equal('pass');
      expectOpen(
        await explained(without(log, isCreation('other'))),
        /seems to be missing: pod shop\/other was created/,
      );
    });

    it('still judges the other pods, if one may have been created just before the log began', async () => {
      const log = new WrittenLog().heartbeat(0.8).create(1, 'other').create(2, 'web').evict(30, 'web').lease(40);
      const { entries } = without(log, isCreation('other'));
      expect((await explained({ entries: entries.slice(2) })).kinds).to.deep.equal(['spurious']);
    });

    it('still blames the controller for a pod that is older than the log', async () => {
      const { entries } = new WrittenLog().create(1, 'web').heartbeat(20).evict(50, 'web').lease(60);
      expect((await explained({ entries: entries.slice(4) })).kinds).to.deep.equal(['spurious']);
    });
  });

  it('notices that a dump shows more API servers than the logs are from', async () => {
    const log = tainted().evict(70.01, 'web');
    const renewal = (server) => ({
      ...log.entries[1],
      auditID: server,
      verb: 'update',
      requestURI: `/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/apiserver-${server}`,
    });
    const servers = ['a', 'b'].map((node) => ({
      metadata: {
        name: `kube-apiserver-${node}`,
        namespace: 'kube-system',
        uid: node,
        creationTimestamp: toTheSecond(-600),
        ownerReferences: [{ kind: 'Node', name: node, controller: true }],
      },
      spec: { nodeName: node, containers: [] },
      status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] },
    }));
    const from = (...names) => explained({ log: [...log.entries, ...names.map(renewal)], dump: servers });
    expectOpen(await from('a'), /the dump shows 2 API servers, and the audit logs are from 1/);
    expect((await from('a', 'b')).verdict).to.equal('pass');
  });

  it('notices that logs which name no cluster are of two', async () => {
    const other = new WrittenLog().oldNode('other').lease(1).create(40, 'web', [], { node: 'other' }).entries.slice(-2);
    const renamed = JSON.parse(
      JSON.stringify(other).replaceAll('-id', '-other').replaceAll('"resourceVersion"', '"x"'),
    );
    expectOpen(
      await explained({ entries: [...tainted().evict(70.01, 'web').entries, ...renamed] }),
      /of several clusters/,
    );
  });

  it('notices that a rotated file is missing', async () => {
    const { entries } = new WrittenLog().create(5, 'web').lease(10).lease(100).evict(101, 'web');
    const files = { 'audit-2026-03-01T10-00-10.000.log': entries.slice(0, 5), 'audit.log': entries.slice(5) };
    expectOpen(await explained(files), /no file covers the time/);
  });

  it('does not time a taint that is older than the log', async () => {
    const { entries } = tainted().heartbeat(50).evict(70.01, 'web');
    expectOpen(
      await explained({ 'audit.log': entries.slice(5) }),
      /does not show when key1=value1:NoExecute was applied/,
    );
  });

  it('finds an overdue pod in a dump only if the taint has a time, or is not tolerated', async () => {
    const dumped = (tolerates, dated) =>
      explained({ 'dump.json': new WrittenLog().create(5, 'web', tolerates).taint(10, TAINT, { dated }).dump(600) });
    expect((await dumped(`${TAINT} for 30s`, true)).kinds).to.deep.equal(['never']);
    expect((await dumped([], false)).kinds).to.deep.equal(['never']);
    expectOpen(await dumped(`${TAINT} for 30s`, false), /does not show when/);
    expectOpen(await dumped(`${TAINT} for 900s`, true), /is due at 10:15:11/);
    expectOpen(await dumped(TAINT, true), /no audit log.*gather_audit_logs/);
  });
});
