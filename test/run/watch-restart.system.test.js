import { ROLES } from '#lib/cluster/existing/permissions.js';
import { expect } from 'chai';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { kubeconfigFrom } from '../support/api-proxy.js';
import { evictest, start, until } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';

const PODS = '/api/v1/namespaces/default/pods';
const LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases';

describe('watch, across a restart of the controller manager', () => {
  let cluster, withoutLease, withLease;

  before(async () => {
    cluster = await startCluster({ nodes: 2, restartable: true });
    const { api, addPod } = cluster;
    const toleration = { key: 'chaos', operator: 'Exists', effect: 'NoExecute' };
    for (const [name, tolerationSeconds] of Object.entries({ witness: 4, patient: 12 }))
      await addPod(name, { nodeName: 'worker-1', tolerations: [{ ...toleration, tolerationSeconds }] });
    for (const name of ['by-hand', 'drained']) await addPod(name, { nodeName: 'worker-2' });
    const spec = { nodeName: 'worker-2', containers: [{ name: 'main', image: 'example.invalid/idle:1' }] };
    const labels = { app: 'web' };
    await api.create('/apis/apps/v1/namespaces/default/replicasets', {
      metadata: { name: 'web' },
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    });
    await until(async () => (await api.list(PODS, { fieldSelector: 'status.phase=Running' })).items.length === 5);
    await until(
      async () => (await api.list('/api/v1/events', { fieldSelector: 'reason=RegisteredNode' })).items.length === 2,
    );

    const rbac = '/apis/rbac.authorization.k8s.io/v1';
    const watchAs = async (user, roles, ...args) => {
      const metadata = { name: user };
      await api.create(`${rbac}/clusterroles`, { metadata, rules: roles.flatMap((role) => ROLES[role]) });
      await api.create(`${rbac}/clusterrolebindings`, {
        metadata,
        roleRef: { kind: 'ClusterRole', name: user },
        subjects: [{ kind: 'User', name: user }],
      });
      const kubeconfig = kubeconfigFrom(cluster, (_, login) => (login.as = user));
      const run = start(['watch', '--kubeconfig', kubeconfig, ...args]);
      await run.untilEntry('watch', ({ type }) => type === 'pod');
      return run;
    };
    // This control plane elects no leader, so the test keeps the Lease as the two controllers would.
    await api.create(LEASES, { metadata: { name: 'kube-controller-manager' }, spec: { holderIdentity: 'old' } });
    const hold = (holderIdentity) =>
      api.patch(`${LEASES}/kube-controller-manager`, {
        spec: { holderIdentity, renewTime: new Date().toISOString().replace('Z', '000Z') },
      });
    const [first, second] = await Promise.all([
      watchAs('reader', ['evictest-watch'], '-n', 'default'),
      watchAs('leader', ['evictest-watch', 'evictest-watch-leader']),
    ]);

    await api.patch('/api/v1/nodes/worker-1', { spec: { taints: [{ key: 'chaos', effect: 'NoExecute' }] } });
    await api.delete(`${PODS}/by-hand`);
    await api.create(`${PODS}/drained/eviction`, {
      apiVersion: 'policy/v1',
      kind: 'Eviction',
      metadata: { name: 'drained' },
    });
    await api.patch('/apis/apps/v1/namespaces/default/replicasets/web', { spec: { replicas: 0 } });
    // The witness goes well after one lag budget, and well before the other pod's deadline.
    await until(async () => {
      await hold('old');
      return [first, second].every(({ history }) =>
        history('watch').some(({ pod, gone }) => pod === 'witness' && gone),
      );
    });
    // A real controller takes the Lease before it starts work.
    await Promise.all([cluster.restartController(), hold('new')]);
    // The new controller takes its time to start. Once it has evicted the pod, it has shown all that it will.
    for (const { untilEntry, child } of [first, second]) {
      await untilEntry('watch', ({ type }) => type === 'restart');
      await untilEntry('watch', ({ pod, deleting }) => pod === 'patient' && deleting);
      child.kill('SIGINT');
    }
    [withoutLease, withLease] = await Promise.all([first.done, second.done]);
  });
  after(() => cluster.stop());

  it('names the known bug, and says what it cannot see where it may not read the Lease', () => {
    const { verdict, knownIssue, remarks } = withoutLease.results.watch;
    expect([verdict, knownIssue], withoutLease.all).to.deep.equal(['known', 'kubernetes/kubernetes#108268']);
    expect(remarks.join()).to.include('registered the nodes again').and.include('not how long it was away');
  });

  it('takes the Lease and the nodes for one restart, which it does not call injected', () => {
    const { knownIssue, remarks } = withLease.results.watch;
    expect(knownIssue, withLease.all).to.equal('kubernetes/kubernetes#108268');
    expect(remarks.filter((text) => text.includes('restarted or changed'))).to.have.lengthOf(1);
    expect(withLease.all).to.include('seen to restart, not by evictest, and was away for');
    expect(readFileSync(join(withLease.out, 'index.html'), 'utf8'))
      .to.include('observed restarts')
      .and.not.include('injected faults');
  });

  it('says who deleted each pod, and `report` keeps that', async () => {
    const { deletions, remarks } = withLease.results.watch;
    const others = deletions.filter(({ pod }) => !['witness', 'patient'].includes(pod));
    expect(others.map(({ pod, by }) => [pod.replace(/^web-.*/, 'web'), by])).to.deep.equal([
      ['by-hand', 'user'],
      ['drained', 'eviction-api'],
      ['web', 'owner'],
    ]);
    expect(others[0])
      .to.have.all.keys('namespace', 'pod', 'uid', 'by', 'user')
      .and.include({ namespace: 'default', user: null });
    expect(remarks.join()).to.include('1 by eviction-api, 1 by owner, 1 by user');
    expect((await evictest(['report', withLease.out])).results.watch.deletions).to.deep.equal(deletions);
  });
});
