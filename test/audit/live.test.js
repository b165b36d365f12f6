import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { dump, load } from 'js-yaml';
import { parseTaint } from '#lib/model/kubernetes/taint.js';
import { sharedControlPlane } from '../support/shared-control-plane.js';
import { addBareNodes, create, eventually, setTaints } from './bare-nodes.js';
import { auditJson, runAudit, workload } from './command.js';

const RBAC = 'rbac.authorization.k8s.io';

describe('evictest audit, on a cluster', () => {
  let cluster, folder, live, viewer;
  const affected = ({ workloads }) => workloads.filter(({ ok }) => !ok).map(({ name }) => name);

  before(async () => {
    cluster = await sharedControlPlane();
    const { api, kubeconfig } = cluster;
    live = ['--kubeconfig', kubeconfig];
    await addBareNodes(api, ['master', 'worker']);
    await setTaints(api, 'master', [parseTaint('node-role.kubernetes.io/control-plane:NoSchedule')]);
    const untilPods = (count, holds) =>
      eventually(async () => expect((await api.list('/api/v1/pods')).items.filter(holds)).to.have.length(count));

    await create(api, workload('Deployment', 'placed-earlier', [], { nodeSelector: { name: 'worker' } }));
    await untilPods(1, ({ spec }) => spec.nodeName);
    await setTaints(api, 'worker', [parseTaint('xyz=true:NoSchedule')]);
    // The scheduler has seen the taint once it refuses a pod for it.
    await eventually(async () => {
      await api.delete('/api/v1/namespaces/default/pods/left-out', { gracePeriodSeconds: 0 });
      await create(api, workload('Pod', 'left-out'));
      const { status } = await eventually(async () => {
        const pod = await api.get('/api/v1/namespaces/default/pods/left-out');
        expect(pod.status.conditions).to.be.an('array');
        return pod;
      });
      expect(status.conditions[0].reason).to.equal('Unschedulable');
    });
    const containers = [{ name: 'main', image: 'example.invalid/web:1', resources: { requests: { cpu: '9999' } } }];
    await create(api, workload('Pod', 'too-big', ['xyz'], { containers }));
    await create(api, workload('Pod', 'no-such-node', ['xyz'], { nodeSelector: { name: 'absent' } }));
    await create(api, workload('DaemonSet', 'agent', ['xyz']));
    await untilPods(5, ({ status }) => status.conditions);

    const rules = [{ apiGroups: [''], resources: ['pods'], verbs: ['list'] }];
    const metadata = { name: 'viewer' };
    await create(api, { apiVersion: `${RBAC}/v1`, kind: 'Role', metadata, rules });
    const binding = {
      roleRef: { apiGroup: RBAC, kind: 'Role', ...metadata },
      subjects: [{ kind: 'User', ...metadata }],
    };
    await create(api, { apiVersion: `${RBAC}/v1`, kind: 'RoleBinding', metadata, ...binding });
    const config = load(readFileSync(kubeconfig, 'utf8'));
    config.users[0].user.as = 'viewer';
    folder = mkdtempSync(join(tmpdir(), 'evictest-'));
    viewer = ['--kubeconfig', join(folder, 'viewer')];
    writeFileSync(viewer[1], dump(config));
  });

  after(async () => {
    if (folder) rmSync(folder, { recursive: true });
    // The DaemonSet and the Pending pods would land on the nodes of the tests that come later.
    const { api } = cluster;
    for (const kind of ['daemonsets', 'deployments', 'replicasets'])
      await api.delete(`/apis/apps/v1/namespaces/default/${kind}`);
    await eventually(async () => {
      await api.delete('/api/v1/namespaces/default/pods', { gracePeriodSeconds: 0 });
      expect((await api.list('/api/v1/pods')).items).to.eql([]);
    });
    for (const node of ['master', 'worker']) await api.delete(`/api/v1/nodes/${node}`);
  });

  it("gives a pod its RuntimeClass's tolerations, as admission does", async () => {
    const scheduling = { tolerations: [{ operator: 'Exists' }] };
    const runtime = {
      apiVersion: 'node.k8s.io/v1',
      kind: 'RuntimeClass',
      metadata: { name: 'vm' },
      handler: 'vm',
      scheduling,
    };
    await cluster.api.create('/apis/node.k8s.io/v1/runtimeclasses', runtime);
    const pod = workload('Pod', 'in-vm', [], { runtimeClassName: 'vm' });
    const stored = await eventually(() =>
      cluster.api.request('POST', '/api/v1/namespaces/default/pods', { body: pod, query: { dryRun: 'All' } }),
    );
    const taint = ['--taint', 'node.kubernetes.io/unreachable:NoExecute'];
    const calls = [
      [taint, [stored]],
      [taint, [pod, runtime]],
      [live, [pod]],
      [taint, [pod]],
    ];
    const results = await Promise.all(calls.map((call) => auditJson(...call)));
    expect(results.map(({ workloads: [one] }) => [one.schedulable, one.evictedAfterSeconds])).to.eql([
      [true, null],
      [true, null],
      [true, null],
      [true, 300],
    ]);
  });

  it("uses the nodes' own taints, and finds the workload whose pod was placed before them", async () => {
    const result = await auditJson(live);
    expect(result.workloads).to.have.length(5);
    expect(affected(result)).to.have.members(['placed-earlier', 'left-out']);
    expect(result.workloads[0].missing).to.eql([
      { key: 'xyz', operator: 'Equal', value: 'true', effect: 'NoSchedule' },
    ]);
    expect(result.warnings.join()).to.match(/agent has no universal.*control-plane:NoSchedule on master/);
    expect(result.exitCode).to.equal(1);
  });

  it('explains each Pending pod', async () => {
    const { pending } = await auditJson([...live, '-A']);
    const of = (prefix) => pending.find(({ name }) => name.startsWith(prefix));
    const causes = ['left-out', 'too-big', 'no-such-node', 'agent'].map((name) => of(name).cause);
    expect(causes).to.eql(['taints', 'other', 'selector', 'starting']);
    expect(of('left-out').explanation).to.include('xyz=true:NoSchedule on worker');
    expect(of('too-big').explanation).to.include('Insufficient cpu');
  });

  it("supposes a --taint in place of the nodes' own", async () => {
    const result = await auditJson([...live, '--taint', 'node.kubernetes.io/unreachable:NoExecute']);
    const seconds = Object.fromEntries(result.workloads.map((each) => [each.name, each.evictedAfterSeconds]));
    expect(seconds).to.include({ 'placed-earlier': 300, agent: null });
  });

  it("audits files against a cluster's nodes", async () => {
    const result = await auditJson(live, [workload('Deployment', 'fits', ['xyz']), workload('Deployment', 'does-not')]);
    expect(affected(result)).to.eql(['does-not']);
  });

  it('works for a user who may only list pods, and says what that leaves out', async () => {
    const result = await auditJson([...viewer, '--taint', 'xyz=true:NoSchedule']);
    expect(result.workloads.map(({ kind }) => kind)).to.eql(Array(5).fill('Pod'));
    expect(result.warnings.join()).to.match(/may not list .*Deployments/);
  });

  it('exits 2 where it can see nothing', async () => {
    const calls = [
      [viewer, /may not list nodes.*--taint/],
      [[...viewer, '-n', 'kube-system', '--taint', 'a:NoSchedule'], /may not list pods/],
      [[...live, '-n', 'absent'], /no workloads in the namespace absent/],
      [['-n', 'default', '--taint', 'a:NoSchedule'], /nothing to audit/],
    ];
    for (const [args, message] of calls) {
      const { exitCode, stderr } = await runAudit(args, { env: { KUBECONFIG: cluster.kubeconfig } });
      expect(stderr).to.match(message);
      expect(exitCode).to.equal(2);
    }
  });
});
