// Step files for workloads.system.test.js, as objects.

const CONTAINER = { name: 'c', image: 'example.invalid/idle:1' };

function workload(kind, name, spec, { labels, pod } = {}) {
  const template = { metadata: { labels: { app: name, ...labels } }, spec: { containers: [CONTAINER], ...pod } };
  const selector = { matchLabels: { app: name } };
  return { create: { apiVersion: 'apps/v1', kind, metadata: { name }, spec: { ...spec, selector, template } } };
}

const web = (replicas, options) => workload('Deployment', 'web', { replicas }, options);

function budget(limit, planted) {
  const metadata = { name: 'guard', labels: planted && { planted } };
  const spec = { ...limit, selector: { matchLabels: { app: 'web' } } };
  return { create: { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata, spec } };
}

const file = (nodes, ...steps) => ({ nodes, steps });
const evict = (count) => ({ evict: 'web', count });
const refused = { evict: 'web', count: 1, blocked: true, timeout: '2s' };
/** The replacements stay Pending. */
const cordon = { cordon: 1 };

/** Each with the budget that it breaks, and how many pods that leaves ready. */
export const PLANTED = {
  'min-misread': [file(1, web(3), budget({ minAvailable: 3 }, 'one-too-many'), cordon, evict(1)), 'minAvailable: 3', 2],
  'max-misread': [
    file(1, web(4), budget({ maxUnavailable: 1 }, 'one-too-many'), cordon, evict(2)),
    'maxUnavailable: 1',
    2,
  ],
  'pending-counted': [
    file(1, web(3, { labels: { planted: 'always-ready' } }), budget({ minAvailable: 2 }), cordon, evict(1), evict(1)),
    'minAvailable: 2',
    1,
  ],
};

/** Each with the least number of ready pods that it reaches. */
export const NEAR_MISSES = {
  'down-to-the-budget': [file(1, web(3), budget({ minAvailable: 2 }), cordon, evict(1), refused), 2],
  'min-rounded-up': [file(1, web(5), budget({ minAvailable: '50%' }), cordon, evict(2), refused), 3],
  'max-rounded-up': [file(1, web(5), budget({ maxUnavailable: '30%' }), cordon, evict(2), refused), 3],
  'paced-drain': [file(2, web(4), budget({ maxUnavailable: 1 }), { drain: 1 }), 3],
  'budget-deleted': [file(1, web(2), budget({ minAvailable: 2 }), cordon, refused, { delete: 'guard' }, evict(2)), 0],
  'taint-after-eviction': [file(1, web(3), budget({ minAvailable: 2 }), cordon, evict(1), { taint: 'a:NoExecute' }), 0],
  'pod-deleted-first': [
    file(
      1,
      web(2),
      { run: 'extra', labels: { app: 'web' } },
      budget({ minAvailable: 1 }),
      cordon,
      { delete: 'extra' },
      // Until the disruption controller has seen that, the budget's status allows both evictions.
      { wait: 'budget' },
      evict(1),
      refused,
    ),
    1,
  ],
};

const agent = workload(
  'DaemonSet',
  'agent',
  {},
  { pod: { tolerations: [{ operator: 'Exists', effect: 'NoSchedule' }] } },
);
const big = web(1, { pod: { containers: [{ ...CONTAINER, resources: { requests: { cpu: '9999' } } }] } });
const sleep = { exec: { command: ['sleep', '5'] } };
const slow = { containers: [{ ...CONTAINER, readinessProbe: sleep, lifecycle: { preStop: sleep } }] };

export const STORIES = {
  stranded: file(2, web(3), budget({ minAvailable: 2 }), { taint: 'pool=gone:NoExecute', node: [1, 2] }),
  moved: file(
    2,
    { cordon: 2 },
    web(2, { pod: slow }),
    budget({ minAvailable: 1 }),
    { uncordon: 2 },
    { taint: 'a:NoExecute' },
  ),
  'agent-thrown-off': file(1, agent, { taint: 'infra=reserved:NoExecute' }),
  'agent-expected': file(1, agent, { taint: 'infra=reserved:NoExecute' }, { expect: 'ready', pod: 'agent' }),
  'too-big': file(
    2,
    { taint: 'pool=other:NoSchedule', node: 2 },
    { ...big, noWait: true },
    { expect: 'pending', pod: 'web' },
  ),
};
