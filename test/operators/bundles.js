import { fileURLToPath } from 'node:url';

export const BUNDLED_OPERATOR = fileURLToPath(new URL('bundled-operator.mjs', import.meta.url));

const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
const DEFINITION = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'gauges.example.com' },
  spec: {
    group: 'example.com',
    scope: 'Cluster',
    names: { kind: 'Gauge', plural: 'gauges' },
    versions: ['v1', 'v2'].map((name) => ({
      name,
      served: true,
      storage: name === 'v1',
      schema,
      subresources: { status: {} },
    })),
  },
};

const labels = { app: 'gauge' };
const container = {
  name: 'manager',
  image: 'gauge',
  command: ['node', '/app/bundled-operator.mjs'],
  args: ['--in=$(NAMESPACE)', '--period', '5m', '-v'],
  env: [
    { name: 'POD', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
    { name: 'NAMESPACE', valueFrom: { fieldRef: { fieldPath: 'metadata.namespace' } } },
    { name: 'LEVEL', valueFrom: { configMapKeyRef: { name: 'rules', key: 'level' } } },
  ],
  volumeMounts: [{ name: 'rules', mountPath: '/rules/main.txt', subPath: 'rule' }],
};
const pod = {
  serviceAccountName: 'gauge',
  containers: [container],
  volumes: [{ name: 'rules', configMap: { name: 'rules' } }],
};
const allowing = (...resources) => [
  { serviceAccountName: 'gauge', rules: [{ apiGroups: ['*'], resources, verbs: ['*'] }] },
];

const VERSION = {
  apiVersion: 'operators.coreos.com/v1alpha1',
  kind: 'ClusterServiceVersion',
  metadata: {
    name: 'gauge.v1',
    namespace: 'placeholder',
    annotations: { 'operatorframework.io/suggested-namespace': 'gauges' },
  },
  spec: {
    install: {
      spec: {
        clusterPermissions: allowing('nodes', 'gauges', 'customresourcedefinitions'),
        permissions: allowing('pods', 'secrets', 'leases'),
        deployments: [
          { name: 'gauge', spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } } },
        ],
      },
    },
    webhookdefinitions: [
      {
        type: 'ConversionWebhook',
        deploymentName: 'gauge',
        targetPort: 9443,
        webhookPath: '/convert',
        admissionReviewVersions: ['v1'],
        conversionCRDs: ['gauges.example.com'],
      },
    ],
  },
};

export const rulesWith = (data) =>
  JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'rules' }, data });

/** The files of an OLM bundle for that operator. */
export const BUNDLE = {
  'bundle/manifests/version.json': JSON.stringify(VERSION),
  'bundle/manifests/gauges.json': JSON.stringify(DEFINITION),
  'bundle/manifests/rules.json': rulesWith({ level: '3', rule: 'old' }),
  'bundle/metadata/annotations.yaml': 'annotations: { operators.operatorframework.io.bundle.package.v1: gauge }',
};
