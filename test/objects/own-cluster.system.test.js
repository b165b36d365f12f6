import { join } from 'node:path';
import { DEPLOYMENT } from '../steps/load.js';
import { testVerdicts } from '../steps/verdict-tests.js';
import { ROOT } from '../support/cli.js';
import { NIGHTLY } from '../support/experiments.js';
import { configMap, repair, REPAIR_DEFINITION } from './manifests.js';

const SETUP = [
  REPAIR_DEFINITION,
  { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'ops' } },
  configMap('settings', { mode: 'safe' }, 'ops'),
  configMap('plain', { mode: 'safe' }),
];
const BESIDE = {
  'deployment.yaml': DEPLOYMENT,
  'setup.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items: SETUP }),
  'evictest.yaml': JSON.stringify({
    setup: ['setup.json'],
    operators: [{ name: 'repair', run: ['node', join(ROOT, 'test/objects/repair-operator.mjs')] }],
  }),
};
const file = (steps, head) => JSON.stringify({ ...head, steps });
const isDone = { expect: 'exists', object: 'repair/r', matching: { status: { phase: 'Done' } } };
const isCordoned = { object: 'node/${node.1}', matching: { spec: { unschedulable: true } } };

/** It passes only on a cluster that is as the setup left it, and changes all of that. */
const CHANGES_ALL = file([
  { expect: 'absent', object: 'configmap/report', namespace: 'ops' },
  { expect: 'exists', object: 'cm/settings', matching: { data: { mode: 'safe', more: null } } },
  { expect: 'exists', object: 'configmaps/plain', namespace: 'default', matching: { data: { mode: 'safe' } } },
  { expect: 'absent', object: 'ds/agent', matching: { metadata: { labels: { seen: 'yes' } } } },
  { patch: 'configmap/settings', namespace: 'ops', with: { data: { mode: 'fast', more: '${node.1}' } }, noWait: true },
  { patch: 'daemonset.apps/agent', with: { metadata: { labels: { seen: 'yes' } } }, noWait: true },
  { delete: 'configmap/plain' },
  { create: repair({ reports: true }) },
  { expect: 'exists', object: 'configmap/report', namespace: 'ops' },
]);

const FILES = {
  repairs: [
    file(
      [
        { create: 'deployment.yaml' },
        { create: repair() },
        { ...isDone, object: 'rp/r', matching: { status: { conditions: [{ status: true, reason: '${node.1}' }] } } },
        { expect: 'exists', ...isCordoned },
        { expect: 'evicted', pod: 'web', node: 1 },
        { delete: 'repair/r' },
        { expect: 'absent', object: 'repairs.test.example.com/r' },
        { expect: 'absent', ...isCordoned },
      ],
      { nodes: 3 },
    ),
    'pass',
  ],
  'changes-all': [CHANGES_ALL, 'pass'],
  'changes-all-again': [CHANGES_ALL, 'pass'],
  'too-soon': [file([{ create: repair() }, { ...isDone, after: '20s' }]), 'fail', /it was so \d.* after that/],
  'not-for-long': [
    file([{ create: repair({ delayMs: 300 }) }, { ...isDone, expect: 'absent', for: '20s' }]),
    'fail',
    /Repair r not to have status.phase "Done" for 20.00 s.*it is there, with those fields/,
  ],
  ...(NIGHTLY && {
    'on-time': [file([{ create: repair({ delayMs: 3000 }) }, { ...isDone, after: '3s' }]), 'pass'],
    'too-late': [file([{ create: repair({ delayMs: 60_000 }) }, { ...isDone, after: '2s' }]), 'fail', /is not set/],
    'not-within': [file([{ create: repair({ delayMs: 3000 }) }, { ...isDone, within: '500ms' }]), 'fail', /not set/],
    'only-for-now': [file([{ create: repair({ delayMs: 200 }) }, { ...isDone, expect: 'absent' }]), 'fail'],
    agents: [file([{ expect: 'runsOn', pod: 'ds/agent', node: 'all' }], { nodes: 2 }), 'pass'],
    'no-namespace': [
      file([{ expect: 'absent', object: 'cm/report', namespace: 'opps' }]),
      'error',
      /no namespace opps/,
    ],
    'all-in-it': [file([{ delete: 'namespace/ops' }, isDone]), 'error', /could not be brought back/],
  }),
};

const SCRIPTS = {
  script: [
    `const { CustomObjectsApi } = await import('evictest');
    const { AppsV1Api } = await import('@kubernetes/client-node');
    const [one, settings] = [await t.object('repair/r'), await t.object('cm/settings', { namespace: 'ops' })];
    await t.create(${JSON.stringify(repair())}, { wait: false });
    await expect(one).to.be.present({ matching: { status: { phase: 'Done' } } });
    const repairs = { group: 'test.example.com', version: 'v1', plural: 'repairs' };
    expect((await t.client(CustomObjectsApi).listClusterCustomObject(repairs)).items).to.have.length(1);
    const agent = await t.client(AppsV1Api).readNamespacedDaemonSet({ name: 'agent', namespace: 'agents' });
    expect([agent.metadata.name, (await t.inNamespace('agents')).pods.length]).to.eql(['agent', 3]);
    await settings.patch({ data: { mode: 'fast' } }, { wait: false });
    await one.delete();
    await expect(one).to.be.absent();`,
    'pass',
  ],
};

describe("objects of any kind on the run's own cluster", () => {
  testVerdicts(FILES, { scripts: SCRIPTS, beside: BESIDE, repeat: 2, flags: ['--lag-budget', '1s'] });
});
