import { DRAIN_RULES, ROLES } from '#lib/cluster/existing/permissions.js';
import { expect } from 'chai';
import { evictest, folderWith } from '../support/cli.js';
import { kubeconfigFrom } from '../support/api-proxy.js';
import { sharedControlPlane } from '../support/shared-control-plane.js';

const RBAC = '/apis/rbac.authorization.k8s.io/v1';
const [NODE, THEIRS] = ['to-drain', '/api/v1/namespaces/default/pods/not-drained'];

const FILES = {
  'drains.yaml': 'steps: [{ run: mine }, { drain: 1 }]',
  'deletes.yaml': 'steps: [{ run: mine }, { deleteNode: 1 }]',
  'finishes.yaml': 'steps: [{ run: mine }, { finish: mine }]',
  'undeclared.ts': `import { scenario } from 'evictest';
    scenario('undeclared', { needs: { taints: [] } }, async (t) => void (await (await t.node()).delete()));`,
};

describe("a drain of a node that runs someone else's pod", () => {
  let cluster;
  const nodeNow = async () => (await cluster.snapshot()).nodes.find(({ name }) => name === NODE);

  async function runAs(name, rules, ...files) {
    const { api } = cluster;
    await api.create('/api/v1/namespaces/default/serviceaccounts', { metadata: { name } });
    await api.create(`${RBAC}/clusterroles`, { metadata: { name }, rules });
    const subjects = [{ kind: 'ServiceAccount', namespace: 'default', name }];
    await api.create(`${RBAC}/clusterrolebindings`, {
      metadata: { name },
      subjects,
      roleRef: { kind: 'ClusterRole', name },
    });
    const { status } = await api.create(`/api/v1/namespaces/default/serviceaccounts/${name}/token`, { spec: {} });
    const kubeconfig = kubeconfigFrom(cluster, (_, user) => (user.token = status.token));
    return evictest(['run', ...files, '--kubeconfig', kubeconfig, '--node', NODE], { cwd: folderWith(FILES) });
  }

  before(async () => {
    cluster = await sharedControlPlane();
    await cluster.addNode(NODE);
    await cluster.addPod('not-drained', { nodeName: NODE });
  });
  after(async () => {
    await cluster.api.delete(THEIRS, { gracePeriodSeconds: 0 });
    await cluster.api.delete(`/api/v1/nodes/${NODE}`);
  });

  it("evicts only the scenario's pod, says so, and leaves the node as it was", async () => {
    const before = await nodeNow();
    const { results, all } = await runAs('drainer', ROLES.evictest, ...Object.keys(FILES));
    expect(
      Object.values(results).map(({ verdict }) => verdict),
      all,
    ).to.deep.equal(['pass', 'skipped', 'skipped', 'skipped']);
    expect(results.drains.remarks.join()).to.include(`left default/not-drained on ${NODE}`);
    expect((await cluster.api.get(THEIRS)).metadata.deletionTimestamp).to.equal(undefined);
    expect(await nodeNow()).to.deep.equal(before);
  });

  it('is skipped, and the run is not refused, with a role that cannot evict', async () => {
    const older = ROLES.evictest.filter((rule) => !DRAIN_RULES.includes(rule));
    const { results, all } = await runAs('older-role', older, 'drains.yaml');
    expect(results.drains?.verdict, all).to.equal('skipped');
    expect(results.drains.reason).to.include('create pods/eviction');
  });
});
