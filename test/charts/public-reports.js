// Public reports about drains and lost nodes. `file(true)` has the reported mistake, and `file(false)` is its control.
import { apart, workload } from '../drains/manifests.js';

const READY = { expect: 'ready' };
const SOON = { ...READY, within: '60s' };
const DIES = { failNode: 'silent' };
const SELECTOR = { matchLabels: { app: 'web' } };

const object = (apiVersion, kind, name, rest) => ({ apiVersion, kind, metadata: { name }, ...rest });
const chart = (...items) => ({ create: { apiVersion: 'v1', kind: 'List', items } });
const web = (replicas, pods) => workload('Deployment', 'web', { replicas }, pods);
const budget = (spec) => object('policy/v1', 'PodDisruptionBudget', 'web', { spec: { selector: SELECTOR, ...spec } });
const claim = (storageClassName, mode = 'ReadWriteOnce') => ({
  metadata: { name: 'data' },
  spec: { storageClassName, accessModes: [mode], resources: { requests: { storage: '1Gi' } } },
});
const storageClass = (name, provisioner) =>
  object('storage.k8s.io/v1', 'StorageClass', name, { provisioner, volumeBindingMode: 'WaitForFirstConsumer' });
const store = (className, isLocal) =>
  chart(
    storageClass(className, isLocal ? 'rancher.io/local-path' : 'disk.csi.example.test'),
    workload('StatefulSet', 'web', { replicas: 1, serviceName: 'web', volumeClaimTemplates: [claim(className)] }),
  );

/** The pod of `web` serves it. */
function webhook(name, resource, fields) {
  const hook = {
    name: `${name}.example.test`,
    failurePolicy: 'Fail',
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    clientConfig: { service: { name: 'web', namespace: name } },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: [resource] }],
    ...fields,
  };
  const service = object('v1', 'Service', 'web', { spec: { selector: { app: 'web' }, ports: [{ port: 443 }] } });
  return chart(
    object('v1', 'Namespace', name),
    ...[web(1), service].map((one) => ({ ...one, metadata: { ...one.metadata, namespace: name } })),
    object('admissionregistration.k8s.io/v1', 'MutatingWebhookConfiguration', name, { webhooks: [hook] }),
  );
}
const notIn = (name) => ({
  matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'NotIn', values: [name] }],
});

/** `cause` is what the failure must say. */
export const REPORTS = {
  'back-on-the-dead-node': {
    report: 'kubernetes/kubernetes#110396',
    cause: /Pending|not ready/,
    file: (wrong) => ({
      nodes: 2,
      steps: [
        chart(web(2, { tolerations: wrong ? [{ effect: 'NoSchedule', operator: 'Exists' }] : [] })),
        DIES,
        { wait: '310s' },
        SOON,
      ],
    }),
  },
  'tolerates-everything': {
    report: 'rancher/rancher#24636',
    cause: /tolerat/,
    file: (wrong) => ({
      nodes: 2,
      steps: [chart(web(1, { tolerations: wrong ? [{ operator: 'Exists' }] : [] })), DIES, { wait: '310s' }, SOON],
    }),
  },
  'all-pods-crash': {
    report: 'atlassian-labs/cyclops#34',
    cause: /budget/,
    file: (wrong) => ({
      nodes: 3,
      steps: [
        chart(web(2), budget({ maxUnavailable: 1, unhealthyPodEvictionPolicy: wrong ? undefined : 'AlwaysAllow' })),
        { crashLoop: 'web' },
        { drain: { running: 'web' } },
      ],
    }),
  },
  'one-pod-is-unready': {
    report: 'bottlerocket-os/bottlerocket-update-operator#650',
    cause: /budget/,
    file: (wrong) => ({
      nodes: 2,
      steps: [
        chart(web(2), budget({ maxUnavailable: wrong ? 1 : 2 })),
        { crashLoop: 'web', count: 1 },
        { drain: [1, 2] },
      ],
    }),
  },
  'autoscaler-keeps-one': {
    report: 'tektoncd/pipeline#3654',
    cause: /budget/,
    file: (wrong) => ({
      nodes: 3,
      steps: [
        chart(
          web(1),
          budget({ minAvailable: 1 }),
          object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', {
            spec: {
              scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
              minReplicas: wrong ? 1 : 2,
              maxReplicas: 5,
            },
          }),
        ),
        { drain: 'all' },
        READY,
      ],
    }),
  },
  'volume-stays-attached': {
    report: 'kadalu/kadalu#727',
    cause: /attached/,
    file: (wrong) => ({
      nodes: 2,
      steps: [
        chart(
          object('v1', 'PersistentVolumeClaim', 'data', claim('replicated', wrong ? 'ReadWriteOnce' : 'ReadWriteMany')),
          web(1, { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] }),
        ),
        DIES,
        { wait: '310s' },
        SOON,
      ],
    }),
  },
  'local-volume-drained': {
    report: 'rancher/local-path-provisioner#476',
    cause: /affinity/,
    file: (wrong) => ({ nodes: 3, steps: [store(`drained-${wrong}`, wrong), { drain: 1 }, READY] }),
  },
  'local-volume-replaced': {
    report: 'rancher/local-path-provisioner#215',
    cause: /affinity/,
    file: (wrong) => ({
      nodes: 2,
      steps: [store(`replaced-${wrong}`, wrong), { addNode: {} }, { drain: 1 }, { deleteNode: 1 }, READY],
    }),
  },
  'webhook-on-bindings': {
    report: 'SlinkyProject/slurm-operator#189',
    cause: /webhook "binder\.example\.test"/,
    file: (wrong) => ({
      nodes: 2,
      steps: [
        wrong
          ? webhook('binder', 'pods/binding')
          : webhook('fixed', 'pods/binding', { namespaceSelector: notIn('fixed') }),
        { drain: 1 },
        READY,
      ],
    }),
  },
  'webhook-loses-its-node': {
    report: 'confidential-containers/cloud-api-adaptor#305',
    cause: /webhook "peers\.example\.test"/,
    file: (wrong) => ({
      nodes: 2,
      steps: [
        wrong ? webhook('peers', 'pods') : webhook('lenient', 'pods', { failurePolicy: 'Ignore' }),
        DIES,
        { wait: '310s' },
        SOON,
      ],
    }),
  },
  'two-nodes-for-two-pods': {
    report: 'kubernetes/kubernetes#91141',
    cause: /anti-affinity/,
    file: (wrong) => ({
      nodes: wrong ? 2 : 3,
      steps: [
        chart(
          workload('StatefulSet', 'web', { replicas: 2, serviceName: 'web' }, apart('web')),
          budget({ minAvailable: 1 }),
        ),
        { delete: 'web-1' },
        { drain: { running: 'web' } },
        READY,
      ],
    }),
  },
};
