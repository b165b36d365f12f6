import { stepFile } from '../steps/load.js';
import { APART, deployment, tolerating, web } from '../steps/workloads.js';

const on = (nodes, ...steps) => `nodes: ${nodes}\n${stepFile(...steps)}`;
const manifestOf = (step) => JSON.parse(step).create;
const create = (...items) => JSON.stringify({ create: { apiVersion: 'v1', kind: 'List', items: items.flat() } });
const inside = (namespace, object) => ({ ...object, metadata: { ...object.metadata, namespace } });
const rule = (resources, operations = ['CREATE'], group = '') => ({
  rules: [{ apiGroups: [group], apiVersions: ['*'], operations, resources }],
});
const notIn = (key, ...values) => ({ matchExpressions: [{ key, operator: 'NotIn', values }] });
const service = (name, namespace = 'default') => ({ clientConfig: { service: { name, namespace } } });
const NAME = 'kubernetes.io/metadata.name';

let configurations = 0;
/** Each has a name of its own, so that the scenarios run side by side. */
export const configuration = (webhook, kind = 'Validating') => ({
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: `${kind}WebhookConfiguration`,
  metadata: { name: `gate-${(configurations += 1)}` },
  webhooks: [
    {
      name: 'gate.example.test',
      sideEffects: 'None',
      admissionReviewVersions: ['v1'],
      ...service('gate'),
      ...rule(['pods']),
      ...webhook,
    },
  ],
});

/** A webhook's Deployment and Service. */
export const server = ({ replicas = 1, namespace, ...pod } = {}) =>
  [
    manifestOf(deployment('gate', replicas, pod)),
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: 'gate' },
      spec: { selector: { app: 'gate' }, ports: [{ port: 443 }] },
    },
  ].map((object) => inside(namespace, object));

const SOON = '{ expect: ready, pod: gate, within: 3s }';
const READY = '{ expect: ready, pod: gate }';
const NAMED = /gate\.example\.test/;
const STOPPED = ['delete: deployment/gate', '{ wait: gone, pod: gate }'];
/** The webhook's only pod is evicted. */
const drained = (webhook, { last = READY, kind, ...options } = {}) =>
  on(2, create(configuration(webhook, kind), server(options)), 'drain: 1', last);

const hooked = configuration({ failurePolicy: 'Ignore' });
const patchJob = {
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name: 'patch', annotations: { 'helm.sh/hook': 'post-install' } },
  spec: {
    template: {
      spec: {
        restartPolicy: 'OnFailure',
        containers: [
          {
            name: 'patch',
            image: 'example.invalid/kube-webhook-certgen:1',
            args: ['patch', `--webhook-name=${hooked.metadata.name}`, '--patch-failure-policy=Fail'],
          },
        ],
      },
    },
  },
};

const DEFINITION = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'rules.gate.example.test' },
  spec: {
    group: 'gate.example.test',
    scope: 'Cluster',
    names: { kind: 'Rule', plural: 'rules' },
    versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
  },
};
const resource = (name) => ({ apiVersion: 'gate.example.test/v1', kind: 'Rule', metadata: { name } });
const GATE_APART = JSON.parse(JSON.stringify(APART).replace('"web"', '"gate"'));
const EVERYTHING = rule(['*/*'], ['*'], '*');

export const WEBHOOKS = {
  // These two are down while the other scenarios make their nodes, namespaces and pods.
  'everything-is-refused': [
    on(2, create(configuration(EVERYTHING), server()), 'drain: 1', '{ expect: ready, within: 10s }'),
    'fail',
    NAMED,
  ],
  'down-at-the-end': [
    stepFile(web(1), create(configuration(EVERYTHING), server()), ...STOPPED, '{ expect: ready, pod: web, for: 5s }'),
    'pass',
  ],
  'guards-itself': [drained({}, { last: SOON, kind: 'Mutating' }), 'fail', NAMED],
  'guards-itself-under-a-taint': [
    on(2, create(configuration(), server(tolerating('a', 1))), 'taint: a:NoExecute', 'wait: evicted', SOON),
    'fail',
    NAMED,
  ],
  'fails-open': [drained({ failurePolicy: 'Ignore' }), 'pass'],
  'hook-makes-it-fail-closed': [on(2, create(hooked, server(), patchJob), 'drain: 1', SOON), 'fail', NAMED],
  'two-replicas': [on(3, create(configuration(), server({ replicas: 2, ...GATE_APART })), 'drain: 1', READY), 'pass'],
  'skips-its-pods': [drained({ objectSelector: notIn('app', 'gate') }), 'pass'],
  'skips-default': [drained({ namespaceSelector: notIn(NAME, 'default') }), 'pass'],
  'skips-its-namespace': [
    drained({ ...service('gate', 'gates'), namespaceSelector: notIn(NAME, 'gates') }, { namespace: 'gates' }),
    'pass',
  ],
  'skips-another-namespace': [
    drained(
      { ...service('gate', 'doors'), namespaceSelector: notIn(NAME, 'kube-system') },
      { namespace: 'doors', last: SOON },
    ),
    'fail',
    NAMED,
  ],
  'release-has-no-namespace': [drained(service('gate', 'release'), { last: SOON }), 'fail', NAMED],
  'skips-its-release': [drained({ ...service('gate', 'mine'), namespaceSelector: notIn(NAME, 'mine') }), 'pass'],
  'skips-by-condition': [
    drained({ matchConditions: [{ name: 'others', expression: "request.namespace != 'default'" }] }),
    'pass',
  ],
  'has-a-url': [drained({ clientConfig: { url: 'https://gate.invalid/admit' } }), 'pass'],
  'service-elsewhere': [drained(service('other', 'elsewhere')), 'pass'],
  'blocks-a-drain': [
    on(2, create(configuration(rule(['pods/eviction'])), server()), ...STOPPED, web(1), '{ drain: 1, timeout: 2s }'),
    'fail',
    /blocked by the webhook gate\.example\.test/,
  ],
  'admits-evictions': [drained(rule(['pods/eviction'])), 'pass'],
  'blocks-a-cordon': [
    on(1, create(configuration(rule(['nodes'], ['UPDATE'])), server()), ...STOPPED, 'cordon: 1'),
    'fail',
    NAMED,
  ],
  'resource-behind-it': [
    stepFile(
      create(resource('a'), configuration(rule(['rules'], ['CREATE'], 'gate.example.test')), server(), DEFINITION),
      ...STOPPED,
      create(resource('b')),
    ),
    'fail',
    /Rule b was not created.*gate\.example\.test/,
  ],
};
