import { stepFile } from './load.js';

/** A workload whose pods have its name as their label. `pod` holds the fields of their spec, and `spec` its own. */
function workload(kind, name, { spec = {}, ...pod } = {}) {
  const labels = { app: name };
  const template = {
    metadata: { labels },
    spec: { containers: [{ name: 'c', image: 'example.invalid/a:1' }], ...pod },
  };
  const owned = kind === 'Job' ? {} : { selector: { matchLabels: labels } };
  const apiVersion = kind === 'Job' ? 'batch/v1' : 'apps/v1';
  return { apiVersion, kind, metadata: { name }, spec: { ...owned, template, ...spec } };
}

const create = (manifest, more) => JSON.stringify({ create: manifest, ...more });

// Each of these gives a `create` step.
export const deployment = (name, replicas, { spec, ...pod } = {}, more = {}) =>
  create(workload('Deployment', name, { spec: { replicas, ...spec }, ...pod }), more);
export const web = (...options) => deployment('web', ...options);
export const replicaSet = (name, pod) => create(workload('ReplicaSet', name, pod));
export const db = (replicas, pod) =>
  create(workload('StatefulSet', 'db', { spec: { replicas, serviceName: 'db' }, ...pod }));
export const agent = (pod) => create(workload('DaemonSet', 'agent', pod));
export const job = (pod) => create(workload('Job', 'work', { restartPolicy: 'Never', ...pod }));
export const budget = (app, spec) =>
  create({
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name: 'budget' },
    spec: { selector: { matchLabels: { app } }, ...spec },
  });

/** A file in which the pods start on node 1, and node 2 is free for them afterwards. */
export const movable = (step, ...steps) => `nodes: 2\n${stepFile('cordon: 2', step, 'uncordon: 2', ...steps)}`;

export const tolerating = (key, tolerationSeconds) => ({
  tolerations: [{ key, operator: 'Exists', effect: 'NoExecute', tolerationSeconds }],
});

/** No two pods of `web` share a node. */
export const APART = {
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [
        { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: { app: 'web' } } },
      ],
    },
  },
};

/** The scheduler puts its pods on a node of the pool `first` whenever it may. */
export const PREFERS_FIRST = {
  affinity: {
    nodeAffinity: {
      preferredDuringSchedulingIgnoredDuringExecution: [
        { weight: 100, preference: { matchExpressions: [{ key: 'pool', operator: 'In', values: ['first'] }] } },
      ],
    },
  },
};
