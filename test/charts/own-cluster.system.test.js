import { expect } from 'chai';
import { folderWith, start } from '../support/cli.js';
import {
  ADMISSION,
  claim,
  containers,
  definition,
  object,
  priorityClass,
  rendered,
  SHOP,
  workload,
} from './manifests.js';

const ZONE = 'topology.kubernetes.io/zone';
const TAINT = { taint: 'maintenance=now:NoExecute' };
const json = JSON.stringify;

/** Each step is on a line of its own, and the first is on line 2. */
function stepFile(steps, head = {}) {
  const fields = Object.entries(head).map(([key, value]) => `${key}: ${json(value)}`);
  return ['steps:', ...steps.map((step) => `  - ${json(step)}`), ...fields].join('\n');
}

const deployment = (podSpec, spec) => ({ create: workload('Deployment', 'web', podSpec, spec) });
const apart = (name) => ({
  podAntiAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: [
      { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: { app: name } }, namespaces: ['default'] },
    ],
  },
});
const withClaim = { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] };

const CANNOT_START = {
  'no-account': [deployment({ serviceAccountName: 'elsewhere' }), /serviceaccount "elsewhere" not found/],
  'no-claim': [deployment(withClaim), /persistentvolumeclaim "data" not found/],
  'no-pool': [deployment({ nodeSelector: { disk: 'ssd' } }), /disk=ssd.*Declare a pool.*"disk": "ssd"/],
  'no-room': [deployment({ containers: [{ ...containers[0], resources: { requests: { cpu: '9000' } } }] }), /cpu/i],
  'too-few-nodes': [deployment({ affinity: apart('web') }, { replicas: 2 }), /anti-affinity.*Declare more nodes/],
  // The shop has a class of this name, but only while it runs.
  'borrowed-class': [deployment({ priorityClassName: 'shop' }), /no PriorityClass with name shop/],
};

const POOLS = [
  { count: 2, labels: { pool: 'web', [ZONE]: 'a' } },
  { labels: { pool: 'web', [ZONE]: 'b' } },
  { labels: { pool: 'db' }, taints: ['dedicated=db:NoSchedule'] },
];
const inPool = (pool) => ({
  nodeAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: {
      nodeSelectorTerms: [{ matchExpressions: [{ key: 'pool', operator: 'In', values: [pool] }] }],
    },
  },
});
const spread = [
  {
    maxSkew: 1,
    topologyKey: ZONE,
    whenUnsatisfiable: 'DoNotSchedule',
    labelSelector: { matchLabels: { app: 'spread' } },
  },
];
const IN_DB_POOL = { nodeSelector: { pool: 'db' }, tolerations: [{ key: 'dedicated', operator: 'Exists' }] };
const PLACED = [
  workload('Deployment', 'spread', { topologySpreadConstraints: spread }, { replicas: 4 }),
  workload('Deployment', 'db', IN_DB_POOL),
  workload('Deployment', 'picky', { nodeSelector: { pool: 'db' } }),
  workload('Deployment', 'intolerant', { affinity: inPool('db') }),
];

/** It would refuse the next scenario's pods, and the removal of its own scenario's nodes. */
const POLICY = [
  object(ADMISSION, 'ValidatingAdmissionPolicy', 'strict', {
    spec: {
      matchConstraints: {
        resourceRules: [
          { apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] },
          { apiGroups: [''], apiVersions: ['v1'], operations: ['DELETE'], resources: ['nodes'] },
        ],
      },
      validations: [{ expression: 'false', message: 'the policy forbids it' }],
    },
  }),
  object(ADMISSION, 'ValidatingAdmissionPolicyBinding', 'strict', {
    spec: { policyName: 'strict', validationActions: ['Deny'] },
  }),
];

const ONLY_NODE_FAILS = [
  { run: 'web', tolerates: ['node.kubernetes.io/unreachable:NoExecute for 1s'] },
  { failNode: 'silent' },
];

const STEP_FILES = {
  shop: stepFile([{ create: 'charts/shop.yaml' }, { ...TAINT, node: [1, 2] }], { nodes: 2 }),
  'unbound-claim': stepFile([
    { create: object('v1', 'PersistentVolumeClaim', 'data', { spec: claim }) },
    deployment(withClaim),
    TAINT,
  ]),
  pools: stepFile(
    [
      { create: 'charts/placed.yaml' },
      { ...deployment({ affinity: inPool('web') }), node: [3, 4] },
      { run: 'guard', node: 'pool=db', labels: { app: 'guard' } },
      { create: workload('Deployment', 'shy', { ...IN_DB_POOL, affinity: apart('guard') }) },
      { expect: 'pending', pod: 'shy' },
    ],
    { nodes: POOLS },
  ),
  policy: stepFile([{ create: 'charts/policy.yaml' }, { run: 'web' }]),
  'then-alone': stepFile([{ run: 'web' }, TAINT], { needs: { alone: true } }),
  'only-node-fails': stepFile(ONLY_NODE_FAILS),
  'no-spares': stepFile(ONLY_NODE_FAILS, { needs: { spareNodes: 0 } }),
  ...Object.fromEntries(Object.entries(CANNOT_START).map(([id, [step]]) => [id, stepFile([step, TAINT])])),
  'bare-pod-no-account': stepFile([
    { create: object('v1', 'Pod', 'web', { spec: { containers, serviceAccountName: 'elsewhere' } }) },
    TAINT,
  ]),
};

const SCRIPTS = `import { expect, scenario } from 'evictest';
scenario('same-names', {}, async (t) => {
  const made = await t.create(${json(SHOP.map((one) => (one.kind === 'PriorityClass' ? { ...one, value: 7 } : one)))});
  const read = (kind) => made.find((one) => one.kind === kind).read();
  expect((await read('ClusterRoleBinding')).subjects[0].namespace).to.equal('shop');
  const { items } = await t.api.listNamespacedPod({ namespace: 'shop', labelSelector: 'app=web' });
  expect(items.map(({ spec }) => spec.priority)).to.deep.equal([7, 7]);
});
scenario('wrong-version', {}, (t) => t.create(${json([definition('Basket'), object('shop.example.com/v2', 'Basket', 'b')])}));
scenario('not-alone', {}, (t) => t.create(${json(priorityClass('for-all', 1, { globalDefault: true }))}));
`;

describe("charts on a cluster that is the run's own", () => {
  let results, history, run;
  before(async () => {
    const files = {
      ...Object.fromEntries(Object.entries(STEP_FILES).map(([id, text]) => [`${id}.yaml`, text])),
      'scripts.ts': SCRIPTS,
    };
    const charts = { shop: SHOP, placed: PLACED, policy: POLICY };
    const cwd = folderWith({
      ...files,
      ...Object.fromEntries(
        Object.entries(charts).map(([name, objects]) => [`charts/${name}.yaml`, rendered(objects)]),
      ),
    });
    const started = start(['run', ...Object.keys(files)], { cwd });
    [{ results, run }, history] = [await started.done, started.history];
  });

  const remarksOf = (id) => results[id].remarks.join('\n');
  const passes = (id) => expect(results[id].verdict, results[id].reason).to.equal('pass');
  const podsOf = (id) => [
    ...new Map(history(id).flatMap((one) => (one.type === 'pod' ? [[one.uid, one]] : []))).values(),
  ];
  const evicted = (id) => results[id].evictions.map(({ pod }) => pod.split('-')[0]);
  /** The numbers of their nodes, with 0 for none. */
  const nodesOf = (name) =>
    podsOf('pools')
      .filter(({ pod }) => pod.startsWith(name))
      .map(({ node }) => Number(node?.at(-1) ?? 0))
      .sort();

  it('runs a chart in any order, and evicts its pods', () => {
    passes('shop');
    expect(evicted('shop')).to.have.members(['web', 'web', 'db', 'migrate']);
  });

  it('names all that it leaves out', () => {
    expect(remarksOf('shop'))
      .to.match(/hooks that an install does not run: Pod smoke/)
      .and.match(/backend.*: APIService v1.metrics/)
      .and.match(/no CustomResourceDefinition for them: Monitor web/)
      .and.match(/No operator runs.*: Basket first, Market main/)
      .and.match(/Service web was created without nodePort/);
  });

  it('gives each of two scenarios its own objects of the same names, and undoes all', () => {
    passes('same-names');
    expect(remarksOf('shop') + remarksOf('same-names')).not.to.include('in the cluster already');
    expect(run.errors).to.deep.equal([]);
  });

  it("keeps an admission policy to its own scenario's time", () => {
    expect(results.policy.reason).to.match(/policy\.yaml:3:.*the policy forbids it/);
    passes('then-alone');
  });

  it('asks a script to be alone for what would affect the others', () => {
    expect(results['not-alone'].reason).to.match(/PriorityClass for-all would affect.*alone: true/);
  });

  it('names the versions that a custom resource can have', () => {
    expect(results['wrong-version'].reason).to.include('does not serve shop.example.com/v2. Use shop.example.com/v1.');
  });

  it('binds a claim', () => {
    passes('unbound-claim');
    expect(evicted('unbound-claim')).to.have.length(1);
  });

  it("honours a pool's labels and taints, and a chart's selector, affinity and spread", () => {
    passes('pools');
    expect(nodesOf('db')).to.deep.equal([4]);
    expect(nodesOf('picky')).to.deep.equal([0]);
    expect(nodesOf('intolerant')).to.deep.equal([0]);
    expect(nodesOf('web')).to.deep.equal([3]);
    expect(nodesOf('spread').map((node) => ' aab'[node])).to.deep.equal(['a', 'a', 'b', 'b']);
  });

  it('lets an affinity select a pod by the labels of its run step', () => {
    expect(nodesOf('guard')).to.deep.equal([4]);
    expect(nodesOf('shy')).to.deep.equal([0]);
  });

  for (const [id, [, cause]] of Object.entries(CANNOT_START)) {
    it(`ends the step with its line and the cause: ${id}`, () => {
      expect(results[id].verdict).to.equal('error');
      expect(results[id].reason).to.include(`${id}.yaml:2:5: Deployment web never started`).and.match(cause);
      // The same message would come after the 90 s that any pod gets to start.
      expect(history(id).at(-1).at).to.be.below(45_000);
    });
  }

  it("does not take a bare pod's missing service account for a namespace that is still new", () => {
    const { verdict, reason } = results['bare-pod-no-account'];
    expect(verdict).to.equal('error');
    expect(reason).to.include('bare-pod-no-account.yaml:2:5').and.include('serviceaccount "elsewhere" not found');
    const creates = history('bare-pod-no-account').filter(({ verb }) => verb === 'create');
    expect(creates).to.have.length(1);
  });

  it('says that spare nodes were added', () => {
    passes('only-node-fails');
    expect(evicted('only-node-fails')).to.have.length(1);
    expect(remarksOf('only-node-fails')).to.match(/1 healthy spare node was added.*spareNodes: 0/);
  });

  it('lets the whole cluster fail with no spare nodes, and says what the controller made of that', () => {
    passes('no-spares');
    expect(remarksOf('no-spares')).to.include('Every node of the cluster had failed').and.not.include('was added');
    // The real controller has a race here, in which it taints a node before it has counted.
    const isTainted = json(history('no-spares').filter(({ type }) => type === 'node')).includes('NoExecute');
    expect(remarksOf('no-spares').includes('That is a race in Kubernetes')).to.equal(isTainted);
    expect(evicted('no-spares')).to.deep.equal(isTainted ? ['web'] : []);
  });
});
