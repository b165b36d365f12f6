const containers = [{ name: 'main', image: 'example.invalid/idle:1' }];

export function pod(name, metadata = {}, spec = {}) {
  return { apiVersion: 'v1', kind: 'Pod', metadata: { name, ...metadata }, spec: { containers, ...spec } };
}

/** Its pods have the label `app: <name>`. */
export function workload(kind, name, spec = {}, podSpec = {}) {
  const template = { metadata: { labels: { app: name } }, spec: { containers, ...podSpec } };
  const selector = kind === 'Job' ? undefined : { matchLabels: { app: name } };
  const apiVersion = kind === 'Job' ? 'batch/v1' : 'apps/v1';
  return { apiVersion, kind, metadata: { name }, spec: { ...spec, selector, template } };
}

/** The step that creates a budget for the pods of `web`. */
export function budget(name, minAvailable) {
  const spec = { minAvailable, selector: { matchLabels: { app: 'web' } } };
  return { create: { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata: { name }, spec } };
}

/** No two of a workload's pods on one node. */
export function apart(app) {
  const term = { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: { app } } };
  return { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } } };
}
