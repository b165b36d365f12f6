export const ZONE = 'topology.kubernetes.io/zone';
export const HOST = 'kubernetes.io/hostname';

export const list = (...items) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items: items.flat() });
const selectorOf = (app) => ({ matchLabels: { app } });

/** `pod` goes into its pod spec, `container` into its container, and the rest into its own spec. */
export function app(name, replicas, { kind = 'Deployment', pod, container, labels, ...spec } = {}) {
  const containers = [{ name: 'main', image: 'example.invalid/shop:1', ...container }];
  const template = { metadata: { labels: { app: name, ...labels } }, spec: { containers, ...pod } };
  const own = { ...(kind !== 'DaemonSet' && { replicas }), ...(kind === 'StatefulSet' && { serviceName: name }) };
  return {
    apiVersion: 'apps/v1',
    kind,
    metadata: { name },
    spec: { ...own, selector: selectorOf(name), template, ...spec },
  };
}

export function budget(name, limit = { maxUnavailable: 1 }, of = name) {
  return {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name },
    spec: { selector: selectorOf(of), ...limit },
  };
}

export const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };

export const apart = (name, topologyKey = HOST) => ({
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey, labelSelector: selectorOf(name) }],
    },
  },
});

export const spread = (name, topologyKey, nodeTaintsPolicy) => ({
  topologySpreadConstraints: [
    { maxSkew: 1, topologyKey, whenUnsatisfiable: 'DoNotSchedule', nodeTaintsPolicy, labelSelector: selectorOf(name) },
  ],
});

export const inNamespace = (namespace, ...objects) =>
  objects.flat().map((one) => ({ ...one, metadata: { ...one.metadata, namespace } }));

/** Twelve workloads, of which five are healthy. */
export const SHOP = inNamespace(
  'shop',
  [app('web', 3, { pod: spread('web', ZONE, 'Honor') }), budget('web')],
  [
    app('api', 2, { container: { readinessProbe: { tcpSocket: { port: 80 }, initialDelaySeconds: 90 } } }),
    budget('api'),
  ],
  [
    app('queue', 3, {
      kind: 'StatefulSet',
      pod: apart('queue'),
      volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim }],
    }),
    budget('queue'),
  ],
  app('agent', 0, { kind: 'DaemonSet' }),
  [
    app('gpu', 2, {
      pod: { nodeSelector: { pool: 'gpu' }, tolerations: [{ key: 'gpu', operator: 'Exists', effect: 'NoSchedule' }] },
      container: { resources: { limits: { 'example.com/gpu': 1 } } },
    }),
    budget('gpu'),
  ],
  app('sessions', 1, { container: { readinessProbe: { tcpSocket: { port: 80 }, initialDelaySeconds: 30 } } }),
  [app('cart', 2), budget('cart', { minAvailable: 2 })],
  [app('search', 2), budget('search'), budget('search-too', { minAvailable: 1 }, 'search')],
  [app('mail', 3, { pod: spread('mail', ZONE) }), budget('mail')],
  app('db', 1, { kind: 'StatefulSet', volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim }] }),
  [app('cache', 2, { pod: { tolerations: [{ operator: 'Exists', effect: 'NoExecute' }] } }), budget('cache')],
  [app('vote', 3, { pod: apart('vote', ZONE) }), budget('vote')],
);

export function node(name, { zone, labels, taints, cpu = '8', ...spec } = {}) {
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, uid: `uid-${name}`, labels: { [HOST]: name, ...(zone && { [ZONE]: zone }), ...labels } },
    spec: { taints, ...spec },
    status: {
      allocatable: { cpu, memory: '32Gi', pods: '110' },
      nodeInfo: { kubeletVersion: 'v1.34.3' },
      conditions: [{ type: 'Ready', status: 'True' }],
    },
  };
}

export const stored = (object) => ({
  ...object,
  metadata: { ...object.metadata, uid: `uid-${object.kind}-${object.metadata.name}` },
});

export const ownedBy = (object, { apiVersion, kind, metadata: { name } }) => ({
  ...object,
  metadata: {
    ...object.metadata,
    ownerReferences: [{ apiVersion, kind, name, uid: `uid-${kind}-${name}`, controller: true }],
  },
});

/** A workload as a dump has it, with a pod on each of these nodes. A name that ends in "!" has an unready one. */
export function running(workload, nodes) {
  const { kind, metadata, spec } = workload;
  const set =
    kind === 'Deployment' &&
    ownedBy({ ...workload, kind: 'ReplicaSet', metadata: { ...metadata, name: `${metadata.name}-5d4f` } }, workload);
  const pods = nodes.map((name, index) => ({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      ...metadata,
      name: `${(set || workload).metadata.name}-${index}`,
      labels: spec.template.metadata.labels,
    },
    spec: { ...spec.template.spec, nodeName: name.replace('!', '') },
    status: { phase: 'Running', conditions: [{ type: 'Ready', status: name.endsWith('!') ? 'False' : 'True' }] },
  }));
  return [workload, ...(set ? [set] : []), ...pods.map((pod) => ownedBy(pod, set || workload))].map(stored);
}

/** Nodes in three zones with 30 pods each. Of every 30 workloads, one has a single replica and one a budget that blocks. */
export function largeCluster(count) {
  const nodes = Array.from({ length: count }, (_, index) => node(`worker-${index}`, { zone: 'abc'[index % 3] }));
  const resources = { requests: { cpu: '100m', memory: '256Mi' } };
  let seats = 0;
  const workloads = Array.from({ length: 3 * count }, (_, index) => {
    const [name, replicas] = [`part-${index}`, [1, 19][index % 30] ?? 10];
    const [workload, guard] = inNamespace(
      `team-${index % 10}`,
      app(name, replicas, { container: { resources } }),
      budget(name, { maxUnavailable: index % 30 === 2 ? 0 : '25%' }),
    );
    // The step changes, so that no two nodes have the same workloads.
    const on = Array.from(
      { length: replicas },
      () => `worker-${((seats += 1) + 7 * Math.floor(seats / count)) % count}`,
    );
    return [...running(workload, on), ...(replicas > 1 ? [stored(guard)] : [])];
  });
  return list(nodes, ...workloads);
}
