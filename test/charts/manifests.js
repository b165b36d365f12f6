/** Small manifests of the shapes that real charts have. */

export const containers = [{ name: 'main', image: 'registry.k8s.io/pause:3.10' }];
export const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
const RBAC = 'rbac.authorization.k8s.io';
export const ADMISSION = 'admissionregistration.k8s.io/v1';

export function object(apiVersion, kind, name, fields = {}) {
  return { apiVersion, kind, ...fields, metadata: { name, ...fields.metadata } };
}

export function workload(kind, name, podSpec = {}, spec = {}, metadata = {}) {
  const template = { metadata: { labels: { app: name } }, spec: { containers, ...podSpec } };
  return object('apps/v1', kind, name, {
    metadata,
    spec: { selector: { matchLabels: { app: name } }, template, ...spec },
  });
}

export function hook(when, kind, name) {
  const [metadata, spec] = [{ annotations: { 'helm.sh/hook': when } }, { containers, restartPolicy: 'Never' }];
  return kind === 'Pod'
    ? object('v1', kind, name, { metadata, spec })
    : object('batch/v1', kind, name, { metadata, spec: { template: { spec } } });
}

export function priorityClass(name, value, fields) {
  return object('scheduling.k8s.io/v1', 'PriorityClass', name, { value, ...fields });
}

export function definition(kind, scope = 'Namespaced', group = 'shop.example.com') {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: 'v1', served: true, storage: true, schema }];
  return object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `${plural}.${group}`, {
    spec: { group, scope, names: { kind, plural }, versions },
  });
}

export const clusterRoleBinding = object(`${RBAC}/v1`, 'ClusterRoleBinding', 'shop', {
  roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'shop' },
  subjects: [{ kind: 'ServiceAccount', name: 'shop', namespace: 'shop' }],
});

const inShop = { namespace: 'shop' };
const backend = { name: 'web', ...inShop };

/** Each object comes before what it needs. */
export const SHOP = [
  workload('Deployment', 'web', { serviceAccountName: 'shop', priorityClassName: 'shop' }, { replicas: 2 }, inShop),
  workload(
    'StatefulSet',
    'db',
    {},
    { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: { ...claim, storageClassName: 'fast' } }] },
    { namespace: 'storage' },
  ),
  object('shop.example.com/v1', 'Basket', 'first', { metadata: { ...inShop, finalizers: ['shop.example.com/hold'] } }),
  object('shop.example.com/v1', 'Market', 'main', { metadata: { finalizers: ['shop.example.com/hold'] } }),
  object('monitoring.example.com/v1', 'Monitor', 'web'),
  object('v1', 'Service', 'web', { spec: { type: 'NodePort', ports: [{ port: 443, nodePort: 30443 }] } }),
  object('networking.k8s.io/v1', 'Ingress', 'web', {
    spec: { defaultBackend: { service: { name: 'web', port: { number: 443 } } } },
  }),
  object(ADMISSION, 'ValidatingWebhookConfiguration', 'shop', {
    webhooks: [
      {
        name: 'pods.shop.example.com',
        clientConfig: { service: backend },
        rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }],
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
      },
    ],
  }),
  object('apiregistration.k8s.io/v1', 'APIService', 'v1.metrics.example.com', {
    spec: {
      group: 'metrics.example.com',
      version: 'v1',
      service: backend,
      groupPriorityMinimum: 1,
      versionPriority: 1,
    },
  }),
  hook('test', 'Pod', 'smoke'),
  hook('pre-install, pre-upgrade', 'Job', 'migrate'),
  clusterRoleBinding,
  object(`${RBAC}/v1`, 'ClusterRole', 'shop'),
  object('v1', 'ServiceAccount', 'shop', { metadata: inShop }),
  priorityClass('shop', 1000),
  definition('Basket'),
  definition('Market', 'Cluster'),
  object('v1', 'Namespace', 'shop'),
];

/** As `helm template` prints them. */
export function rendered(objects) {
  return objects.map((one) => `---\n# Source: shop/templates/all.yaml\n${JSON.stringify(one)}\n`).join('');
}

export const inNamespace = (namespace, one) => ({ ...one, metadata: { ...one.metadata, namespace } });

/** With the labels that Helm's own starter chart gives every object. */
export function fromHelm(one, release = 'shop') {
  const labels = { 'app.kubernetes.io/managed-by': 'Helm', 'app.kubernetes.io/instance': release };
  return { ...one, metadata: { ...one.metadata, labels } };
}
