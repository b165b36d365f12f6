import { restoreObject } from '#lib/kube/undo/restore-object.js';
import { expect } from 'chai';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DEPLOYMENT } from '../steps/load.js';
import { evictest, folderWith, until } from '../support/cli.js';
import { lazily } from '../support/experiments.js';
import { sharedControlPlane } from '../support/shared-control-plane.js';
import { configMap, repair, REPAIR_DEFINITION } from './manifests.js';

const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const PASSWORD = 'hunter2-Secret!';
const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login' }, stringData: { password: PASSWORD } };
const encoded = Buffer.from(PASSWORD).toString('base64');
const mine = { create: configMap('mine', { mode: 'Safe' }) };
const isMine = (matching) => ({ expect: 'exists', object: 'mine', matching, within: '200ms' });
const ofTemplate = (spec) => [{ create: 'deployment.yaml' }, { patch: 'web', with: { spec: { template: { spec } } } }];

const CASES = {
  'no-pod': [[mine, { patch: 'mine', with: { data: { mode: 'Fast' } } }, isMine({ data: { mode: 'Fast' } })], 'pass'],
  'own-node': [
    [
      { patch: 'node/${node.1}', with: { metadata: { annotations: { a: 'b' } } } },
      { expect: 'exists', object: 'no/${node.1}', matching: { metadata: { annotations: { a: 'b' } } } },
    ],
    'pass',
  ],
  template: [
    [...ofTemplate({ tolerations: [] }), { expect: 'lacksToleration', toleration: 'a' }, { expect: 'ready' }],
    'pass',
  ],
  secret: [
    [{ create: secret }, { expect: 'exists', object: 'login', matching: { data: { password: encoded } } }],
    'pass',
  ],
  differs: [[mine, isMine({ data: { mode: 'Fast' } })], 'fail', /with data.mode "Fast".* data.mode is "Safe"/s],
  gone: [[mine, { delete: 'configmap/mine' }, isMine()], 'fail', /it has been gone since/],
  'misspelt-field': [[mine, { expect: 'absent', object: 'mine', matching: { date: { a: 'b' } } }], 'error', /"data"/],
  'misspelt-kind': [[{ expect: 'absent', object: 'configmop/mine' }], 'error', /Did you mean "configmap"/],
  'off-its-nodes': [ofTemplate({ nodeSelector: null }), 'error', /keep the pods to the scenario's nodes/],
  preempts: [ofTemplate({ priorityClassName: 'system-node-critical' }), 'error', /cannot be given priorityClassName/],
  'their-role': [[{ run: 'web' }, { delete: 'clusterrole/view' }], 'error', /ClusterRole view is outside the scenario/],
  'their-repair': [[{ run: 'web' }, { create: repair() }], 'error', /Repair r is outside the scenario/],
};
const SCRIPT = `import { scenario } from 'evictest';
scenario('script', {}, async (t) => void (await (await t.object('clusterrole/view')).patch({ rules: [] })));`;

describe('objects of any kind on an existing cluster', () => {
  const run = lazily(async () => {
    const { api, kubeconfig } = await sharedControlPlane();
    await api.create(DEFINITIONS, REPAIR_DEFINITION);
    await until(() => api.get('/apis/test.example.com/v1/repairs').catch(() => undefined));
    const files = Object.fromEntries(
      Object.entries(CASES).map(([id, [steps]]) => [`${id}.json`, JSON.stringify({ steps })]),
    );
    const cwd = folderWith({ ...files, 'deployment.yaml': DEPLOYMENT, 'script.mjs': SCRIPT });
    const flags = ['--kubeconfig', kubeconfig, '--simulated-nodes', '--lag-budget', '1s'];
    return evictest(['run', ...Object.keys(files), 'script.mjs', ...flags], { cwd }).finally(() =>
      api.delete(`${DEFINITIONS}/${REPAIR_DEFINITION.metadata.name}`),
    );
  });
  const historyOf = async (id) => {
    const { out, results } = await run();
    return readFileSync(join(out, results[id].history), 'utf8');
  };

  for (const [id, [, verdict, words = /^/]] of Object.entries({ ...CASES, script: [[], 'error', /is outside/] }))
    it(`${id}: ${verdict}`, async () => {
      const { results, all } = await run();
      expect(results[id]?.verdict, all).to.equal(verdict);
      expect([results[id].reason, ...results[id].violations.map(({ message }) => message)].join()).to.match(words);
    });

  it('refuses before the first step', async () => {
    for (const id of ['their-role', 'their-repair']) expect(await historyOf(id)).not.to.include('"action"');
  });

  it("has the named fields in the history, but not a Secret's", async () => {
    expect(await historyOf('no-pod')).to.include('"fields":{"data.mode":"Fast"}');
    expect(await historyOf('secret')).to.include('"differences":{"1":[]}');
    expect(await historyOf('secret'))
      .not.to.include(PASSWORD)
      .and.not.include(encoded);
  });
});

describe('a real node that an operator has left cordoned, tainted and labelled', () => {
  it('is restored', async () => {
    const [{ api, addNode }, path] = [await sharedControlPlane(), '/api/v1/nodes/left-behind'];
    const taints = [{ key: 'theirs', effect: 'NoSchedule' }];
    await addNode('left-behind', { labels: { a: 'b' }, taints });
    const former = await api.get(path);
    const spec = { unschedulable: true, taints: [...taints, { key: 'drain', effect: 'NoSchedule' }] };
    await api.patch(path, { metadata: { labels: { a: 'c', drained: 'true' } }, spec });
    await restoreObject(api, path, former, 0);
    const node = await api.get(path).finally(() => api.delete(path));
    const left = node.spec.taints.filter(({ key }) => key !== 'node.kubernetes.io/unschedulable');
    expect([node.metadata.labels, node.spec.unschedulable, left]).to.eql([former.metadata.labels, undefined, taints]);
  });
});
