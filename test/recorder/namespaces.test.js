import { expect } from 'chai';
import { start, folderWith, until } from '../support/cli.js';
import { sharedControlPlane } from '../support/shared-control-plane.js';

const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const DEFINITION = {
  metadata: { name: 'herds.recorder.example.com' },
  spec: {
    group: 'recorder.example.com',
    scope: 'Namespaced',
    names: { kind: 'Herd', plural: 'herds' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
};

// Only the pods of the second namespace tolerate the taint.
const TWINS = `
import { expect, scenario } from 'evictest';
scenario('twins', { title: 'two namespaces have the same names', needs: { workloads: true } }, async (t) => {
  const node = await t.node();
  const budget = (minAvailable) => ({
    apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata: { name: 'web' },
    spec: { minAvailable, selector: { matchLabels: { app: 'web' } } },
  });
  const pod = await t.pod({ name: 'solo', on: node });
  await t.deployment({ name: 'web', replicas: 1 });
  await t.create(budget(1));

  const other = { namespace: 'other', tolerates: ['key1'] };
  await t.deployment({ name: 'web', replicas: 2, ...other });
  await t.create(budget(2), { namespace: 'other' });
  await t.pod({ name: 'solo', ...other });

  await expect(pod).to.be.evictedAfter('0s', await node.taint('key1=value1:NoExecute'));
});`;

// The script plays the operator of a Herd. It makes a ReplicaSet that is named like a Deployment's.
const HERD = `
import { expect, scenario } from 'evictest';
scenario('herd', { title: 'a custom resource owns pods', needs: { workloads: true } }, async (t) => {
  const { api, confinement, timeline } = t.runtime;
  const type = { apiVersion: 'recorder.example.com/v1', kind: 'Herd' };
  await t.create({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'key' }, stringData: { key: 'hunter2' } });
  const [herd] = await t.create({ ...type, metadata: { name: 'cows' }, spec: { password: 'hunter2' } }, { wait: false });
  const { uid } = (await herd.read()).metadata;

  const labels = { 'pod-template-hash': 'abc' };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'example.invalid/idle:1' }] } };
  const set = { apiVersion: 'apps/v1', kind: 'ReplicaSet', metadata: { name: 'web-abc' }, spec: { selector: { matchLabels: labels }, template } };
  const confined = confinement.confine(set, { nodes: [await t.node()], bind: false });
  confined.metadata.ownerReferences = [{ ...type, name: 'cows', uid, controller: true }];
  await api.create('/apis/apps/v1/namespaces/' + t.namespace + '/replicasets', confined);
  const until = (holds) => t.runtime.until(holds, () => Infinity);
  await until(() => timeline.workloads.named('Herd/cows')?.pods[0]?.ready);

  const setSize = (size) => api.patch('/apis/' + type.apiVersion + '/namespaces/' + t.namespace + '/herds/cows', { status: { size } });
  await setSize(1);
  await expect(herd).to.reportStatus('size', 1);
  await setSize(7);
  await until(() => timeline.objects.at(uid).fields['status.size'] === 7);
});`;

describe('the history of a scenario on a real control plane', () => {
  let cluster;
  before(async () => (cluster = await sharedControlPlane()));

  async function run(id, script) {
    const flags = ['--kubeconfig', cluster.kubeconfig, '--simulated-nodes'];
    const running = start(['run', 'script.js', ...flags], { cwd: folderWith({ 'script.js': script }) });
    const { results, all } = await running.done;
    expect(results[id]?.verdict, all).to.equal('pass');
    const entries = running.history(/^histories\/(.*)\.jsonl$/.exec(results[id].history)[1]);
    return { result: results[id], entries };
  }

  it('tells apart the pods, workloads and budgets of two namespaces, and undoes both', async () => {
    const { result, entries } = await run('twins', TWINS);
    const budgets = entries.filter(({ type }) => type === 'budget');
    const [first, other] = budgets.map(({ namespace }) => namespace);
    expect([first, other]).to.eql([entries[0].namespace, `${entries[0].namespace}-other`]);

    const lines = result.workloads.map(
      ({ namespace, kind, name, wanted, ready, stillBelowBudget = false }) =>
        `${namespace} ${kind}/${name}: ${ready.last} of ${wanted}, below: ${stillBelowBudget}`,
    );
    expect(lines).to.have.members([
      'default Pod/solo: 0 of 1, below: false',
      'default Deployment/web: 0 of 1, below: true',
      'other Deployment/web: 2 of 2, below: false',
      'other Pod/solo: 1 of 1, below: false',
    ]);
    expect(result.checked).to.include({ evicted: 2, stayed: 3 });
    expect(entries.find(({ type }) => type === 'confirm').uids).to.have.length(4);

    const { items } = await cluster.api.list('/api/v1/namespaces');
    const left = items.filter(({ metadata }) => !metadata.deletionTimestamp).map(({ metadata }) => metadata.name);
    expect(left.filter((name) => name === first || name === other)).to.eql([]);
  });

  it('follows a custom resource and the pods that it owns, and has none of its secrets', async () => {
    const path = `${DEFINITIONS}/${DEFINITION.metadata.name}`;
    await cluster.api.create(DEFINITIONS, DEFINITION);
    const isEstablished = ({ type, status }) => type === 'Established' && status === 'True';
    await until(async () => (await cluster.api.get(path)).status?.conditions?.some(isEstablished));
    const { result, entries } = await run('herd', HERD).finally(() => cluster.api.delete(path));

    expect(result.workloads.map(({ kind, name }) => `${kind}/${name}`)).to.eql(['Herd/cows']);
    const objects = entries.filter(({ type }) => type === 'object');
    expect([...new Set(objects.map(({ kind }) => kind))]).to.eql(['Secret', 'Herd', 'ReplicaSet']);
    expect(objects.flatMap(({ fields }) => fields?.['status.size'] ?? [])).to.eql([1, 7]);
    expect(objects[0]).not.to.have.any.keys('digests', 'fields');
    expect(JSON.stringify(entries)).not.to.match(/hunter2|aHVudGVyMg/);
  });
});
