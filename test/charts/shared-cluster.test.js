import { expect } from 'chai';
import { evictest, folderWith } from '../support/cli.js';
import { sharedControlPlane } from '../support/shared-control-plane.js';
import { definition, rendered, SHOP, workload } from './manifests.js';

const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const CLUSTER_WIDE = [
  '/api/v1/persistentvolumes',
  '/apis/rbac.authorization.k8s.io/v1/clusterroles',
  '/apis/rbac.authorization.k8s.io/v1/clusterrolebindings',
  '/apis/scheduling.k8s.io/v1/priorityclasses',
  DEFINITIONS,
  '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations',
];
const NODES = { 'pooled-1': { pool: 'theirs' }, 'pooled-2': { 'topology.kubernetes.io/zone': 'b' } };
const AGENT = '/apis/apps/v1/namespaces/default/daemonsets';

describe('charts and pools on an existing cluster', () => {
  let cluster, found, left, simulated, real;
  const state = async () => {
    const lists = await Promise.all(CLUSTER_WIDE.map((path) => cluster.api.list(path)));
    const { nodes } = await cluster.snapshot();
    return { nodes, names: lists.flatMap(({ items }) => items.map(({ metadata }) => metadata.name)) };
  };
  const run = async (files, ...flags) => {
    const texts = Object.entries(files).map(([id, file]) => [`${id}.json`, JSON.stringify(file)]);
    const cwd = folderWith({ ...Object.fromEntries(texts), 'chart.yaml': rendered(SHOP) });
    const args = ['run', ...texts.map(([name]) => name), '--kubeconfig', cluster.kubeconfig, ...flags];
    const { results, all } = await evictest(args, { cwd });
    expect(results, all).to.have.keys(Object.keys(files));
    return results;
  };

  before(async () => {
    cluster = await sharedControlPlane();
    for (const [name, labels] of Object.entries(NODES)) await cluster.addNode(name, { labels });
    const agent = { nodeSelector: { gpu: 'yes' }, tolerations: [{ operator: 'Exists' }] };
    await cluster.api.create(AGENT, workload('DaemonSet', 'gpu-agent', agent));
    await cluster.api.create(DEFINITIONS, definition('Monitor', 'Namespaced', 'monitoring.example.com'));
    found = await state();

    const withLabels = (labels) => ({ nodes: [{ count: 2, labels }], steps: [{ run: 'web' }] });
    const db = { nodeSelector: { pool: 'db' }, tolerations: [{ key: 'dedicated', operator: 'Exists' }] };
    const pools = {
      nodes: [{ labels: { pool: 'web' } }, { labels: { pool: 'db' }, taints: ['dedicated=db:NoSchedule'] }],
      steps: [
        { create: workload('Deployment', 'db', db) },
        { create: workload('Deployment', 'intolerant', { nodeSelector: db.nodeSelector }) },
        { taint: 'maintenance=now:NoExecute', node: 'pool=db' },
      ],
    };
    [simulated, real] = await Promise.all([
      run({ shop: { steps: [{ create: 'chart.yaml' }, { taint: 'a:NoExecute' }] } }, '--simulated-nodes'),
      run(
        { pools, zone: withLabels({ 'topology.kubernetes.io/zone': 'a' }), gpu: withLabels({ gpu: 'yes' }) },
        ...['--node', Object.keys(NODES).join()],
      ),
    ]);
    left = await state();
  });
  after(async () => {
    await cluster.api.delete(`${DEFINITIONS}/monitors.monitoring.example.com`);
    await cluster.api.delete(`${AGENT}/gpu-agent`);
    for (const name of Object.keys(NODES)) await cluster.api.delete(`/api/v1/nodes/${name}`);
  });

  const evictedIn = ({ evictions }) => evictions.map(({ pod }) => pod.split('-')[0]);

  it('runs the namespaced part of a chart, and names the rest', () => {
    const { verdict, reason, remarks } = simulated.shop;
    expect(verdict, reason).to.equal('pass');
    expect(evictedIn(simulated.shop)).to.have.members(['web', 'web', 'db', 'migrate']);
    expect(remarks.join('\n'))
      .to.match(
        /no cluster-wide object.*: ValidatingWebhookConfiguration shop, APIService .*ClusterRole shop, Priority/,
      )
      .and.match(/CustomResourceDefinitions are left out: Basket first, Market main/)
      .and.match(/beyond the scenario's namespace.*: Ingress web/)
      .and.match(/operators may act on these.*: Monitor web\./)
      .and.include('an emptyDir in place of each claim');
  });

  it("gives real nodes their pool's labels and taints", () => {
    expect(real.pools.verdict, real.pools.reason).to.equal('pass');
    expect(evictedIn(real.pools)).to.deep.equal(['db']);
    const intolerant = real.pools.workloads.find(({ name }) => name === 'intolerant');
    expect(intolerant).to.deep.include({ pending: 1, ready: { first: 0, least: 0, last: 0 } });
  });

  it('refuses a label that the cluster or its other users depend on', () => {
    expect(real.zone.reason).to.match(/pooled-2 cannot have.*it has topology.kubernetes.io\/zone=b/);
    expect(real.gpu.reason).to.include('DaemonSet default/gpu-agent would start to run there');
  });

  it('leaves the cluster as it was, with the label that a pool replaced', () => expect(left).to.deep.equal(found));
});
