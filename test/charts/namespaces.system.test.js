import { expect } from 'chai';
import { testVerdicts } from '../steps/verdict-tests.js';
import { folderWith, start } from '../support/cli.js';
import { lazily } from '../support/experiments.js';
import { installKubectl } from '../support/kubectl.js';
import { inNamespace, object, rendered, workload } from './manifests.js';
import { BESIDE, budget, db, drained, labelled, list, NAMESPACES, on, web } from './namespace-cases.js';

const json = JSON.stringify;
const TAINT = 'taint: a:NoExecute';

describe("the namespaces of manifests on a cluster that is the run's own", () => {
  const resultsOf = testVerdicts(NAMESPACES, { beside: BESIDE, repeat: 2 });

  it('names the namespace of each workload as the manifests do', () => {
    const namespacesOf = (id) => resultsOf(id)[0].workloads.map(({ namespace }) => namespace);
    expect(namespacesOf('a-budget-each')).to.have.members(['shop', 'blog']);
    expect(namespacesOf('budget-beside-it')).to.eql(['shop']);
  });
});

describe('the namespaces of a setup and of an operator', () => {
  let kubectl;
  before(async function () {
    kubectl = (await installKubectl(this)).file;
  });

  /** Its Deployment never gets a node, and is no part of any scenario. */
  const SETUP = [
    labelled('shop', { owner: 'platform' }),
    budget('shop'),
    inNamespace('shop', workload('Deployment', 'stuck', { nodeSelector: { pool: 'none' } })),
    inNamespace('shop', object('v1', 'ConfigMap', 'settings', { data: { from: 'setup' } })),
  ];
  const OPERATED = [labelled('dns'), inNamespace('dns', workload('DaemonSet', 'resolver'))];
  const operator = () => `#!/bin/sh
echo '${json({ apiVersion: 'v1', kind: 'List', items: OPERATED })}' | '${kubectl}' create -f -
exec '${kubectl}' get nodes --watch`;

  const visit = list(
    labelled('shop', { owner: 'visitor', visited: 'yes' }),
    web('shop'),
    db('shop', { tolerations: [{ operator: 'Exists' }] }),
    inNamespace('shop', object('v1', 'ConfigMap', 'settings', { data: { from: 'visitor' } })),
  );
  const visiting = on(
    2,
    'cordon: 2',
    visit,
    'uncordon: 2',
    '{ keepReady: 1, pod: web }',
    '{ evict: web }',
    'expect: ready',
  );
  const inDns = (fields) => json({ ...fields, namespace: 'dns' });
  const FILES = {
    'visit-1.yaml': visiting,
    'visit-2.yaml': visiting,
    'new-1.yaml': drained(list(web('blog'), budget('blog'))),
    'new-2.yaml': drained(list(web('blog'))),
    'dns-runs.yaml': on(2, inDns({ expect: 'ready', pod: 'daemonset/resolver' }), inDns({ expect: 'nothingPending' })),
    'dns-lost.yaml': on(
      2,
      '{ keepReady: 2, pod: daemonset/resolver }',
      TAINT,
      inDns({ expect: 'evicted', pod: 'app=resolver', node: 1 }),
    ),
    // It is alone, and so comes last.
    'left.js': `import { expect, scenario } from 'evictest';
scenario('left', { needs: { alone: true } }, async (t) => {
  const [pod, namespace] = [await t.pod({ namespace: 'shop' }), 'shop'];
  const namesOf = async (listing) => (await listing).items.map(({ metadata }) => metadata.name.split('-')[0]);
  expect(await namesOf(t.api.listNamespacedPod({ namespace }))).to.have.members([pod.name, 'stuck']);
  expect(await namesOf(t.api.listNamespacedPersistentVolumeClaim({ namespace }))).to.eql([]);
  expect((await t.api.readNamespacedConfigMap({ namespace, name: 'settings' })).data).to.eql({ from: 'setup' });
  const { labels } = (await t.api.readNamespace({ name: namespace })).metadata;
  expect(labels).to.include({ owner: 'platform' }).and.not.have.property('visited');
  await expect(await t.inNamespace('shop')).to.be.ready();
});`,
  };
  const run = lazily(async () => {
    const settings = { setup: ['setup.yaml'], operators: [{ name: 'dns', run: ['sh', 'operator.sh'] }] };
    const beside = { 'setup.yaml': rendered(SETUP), 'operator.sh': operator() };
    const cwd = folderWith({ ...FILES, ...beside, 'evictest.yaml': json(settings) });
    const running = start(['run', ...Object.keys(FILES)], { cwd });
    return { ...(await running.done), history: running.history };
  });
  const verdictsOf = async (...ids) => {
    const { results, all } = await run();
    return expect(
      ids.map((id) => results[id]?.verdict),
      all,
    );
  };

  it("lets the setup's budget guard a scenario's pods, and leaves the setup's own pods out", async () => {
    (await verdictsOf('visit-1', 'visit-2')).to.eql(['pass', 'pass']);
    const { workloads, checked, remarks } = (await run()).results['visit-1'];
    // The operator's DaemonSet has pods on the scenario's nodes.
    expect(workloads.map(({ name }) => name)).to.have.members(['web', 'db', 'resolver']);
    expect(checked.budget).to.be.above(0);
    expect(remarks.join()).to.include('ConfigMap settings is in the cluster already');
  });

  it('undoes only what a scenario added to a namespace that it found', async () => {
    (await verdictsOf('left')).to.eql(['pass']);
  });

  it('gives scenarios the real name in turn, with nothing left from the one before', async () => {
    (await verdictsOf('new-1', 'new-2')).to.eql(['pass', 'fail']);
    const isWeb = ({ type, pod }) => type === 'pod' && pod.startsWith('web-');
    for (const id of ['new-1', 'new-2']) expect((await run()).history(id).find(isWeb).namespace).to.equal('blog');
  });

  it("runs and judges the pods in an operator's own namespace", async () => {
    (await verdictsOf('dns-runs', 'dns-lost')).to.eql(['pass', 'fail']);
    const { workloads, violations } = (await run()).results['dns-lost'];
    expect(workloads.map(({ namespace, name }) => `${namespace}/${name}`)).to.eql(['dns/resolver']);
    expect(violations.map(({ message }) => message).join()).to.match(/resolver to keep 2 ready pods.*1 at the lowest/);
  });
});
