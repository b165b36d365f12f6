// The step files that are run both on simulated nodes and on real ones. Each puts its pods where it needs them, because
// the scheduler's free choice would change the workload lines from run to run.
import { apart, budget, pod, workload } from '../drains/manifests.js';
import { configuration, server } from '../webhooks/cases.js';

const FAILED = ['unreachable', 'not-ready'].map((key) => ({
  key: `node.kubernetes.io/${key}`,
  operator: 'Exists',
  effect: 'NoExecute',
  tolerationSeconds: 1,
}));
const TAINT = { taint: 'maintenance=now:NoExecute' };
const READY = { expect: 'ready' };
const SOON = { ...READY, within: '5s' };

const web = (replicas, spec) => ({ create: workload('Deployment', 'web', { replicas }, spec) });
const db = (spec) => ({ create: workload('StatefulSet', 'db', { replicas: 1, serviceName: 'db' }, spec) });
const withContainer = (fields) => ({ containers: [{ ...pod('').spec.containers[0], ...fields }] });
const requesting = (cpu) => withContainer({ resources: { requests: { cpu } } });
const SMALL = [{ count: 2, cpu: 1 }];
/** One pod, which serves a webhook that every new pod must pass. */
const guarded = (failurePolicy) => {
  const items = [...server(), configuration({ failurePolicy })];
  items[0].spec.template.spec.containers = pod('').spec.containers;
  return { create: { apiVersion: 'v1', kind: 'List', items } };
};
/** Its pods begin on node 1, and may then move to node 2. */
const onFirst = (create) => [{ taint: 'busy:NoSchedule', node: 2 }, create, { untaint: 'busy', node: 2 }];

const object = (apiVersion, kind, name, rest) => ({ apiVersion, kind, metadata: { name }, ...rest });
const chart = (...steps) => ({ create: { apiVersion: 'v1', kind: 'List', items: steps.map(({ create }) => create) } });
const withMetadata = ({ create }, more) => ({ create: { ...create, metadata: { ...create.metadata, ...more } } });
const inNamespace = (namespace, step) => withMetadata(step, { namespace });
const oneAtATime = (more) => ({
  create: object('policy/v1', 'PodDisruptionBudget', 'web', {
    spec: { maxUnavailable: 1, selector: { matchLabels: { app: 'web' } }, ...more },
  }),
});
const probed = (probes) => web(1, withContainer(probes));
const passes = (timing) => ({ exec: { command: ['true'] }, ...timing });
const sleepsToStop = (seconds) =>
  web(1, withContainer({ lifecycle: { preStop: { exec: { command: ['sh', '-c', `sleep ${seconds}`] } } } }));

/** Its pod has the label that the budget of `web` selects. It runs on node 2, as a drain would take it from node 1. */
function installHook(annotations) {
  const elsewhere = { ...apart('web'), tolerations: [{ key: 'busy', operator: 'Exists' }] };
  const job = workload(
    'Job',
    'batch',
    {},
    { restartPolicy: 'Never', ...elsewhere, ...withContainer({ command: ['true'] }) },
  );
  job.spec.template.metadata.labels = { app: 'web' };
  return withMetadata({ create: job }, { annotations: { 'helm.sh/hook': 'post-install', ...annotations } });
}

function autoscaler(minReplicas) {
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
  const spec = { scaleTargetRef, minReplicas, maxReplicas: 5 };
  return { create: object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', { spec }) };
}

/** No step can crash a real container, so on kind it exits by itself, before its probe can pass. */
function crashing(verdict, policy) {
  const budgeted = oneAtATime({ unhealthyPodEvictionPolicy: policy });
  const broken = probed({ command: ['false'], readinessProbe: passes({ initialDelaySeconds: 5 }) });
  broken.create.spec.replicas = 2;
  const drain = { drain: 1, timeout: '15s' };
  return {
    verdict,
    onlyVerdict: true,
    steps: [...onFirst(web(2)), budgeted, { crashLoop: 'web' }, drain],
    onKind: [
      { taint: 'busy:NoSchedule', node: 2 },
      { ...broken, noWait: true },
      { wait: '15s' },
      { untaint: 'busy', node: 2 },
      budgeted,
      drain,
    ],
  };
}

/** `verdict` is what both clusters must give. Where kind needs other steps, `onKind`, only the verdicts are compared. */
export const ALIKE = {
  'pool-tainted': {
    verdict: 'fail',
    nodes: [{ count: 2, labels: { pool: 'web' } }],
    steps: [web(3), { taint: 'pool=gone:NoExecute', node: 'pool=web' }, SOON],
  },
  'no-room': { verdict: 'fail', nodes: SMALL, steps: [web(2, requesting('600m')), { drain: 1 }, SOON] },
  'just-enough-room': { verdict: 'pass', nodes: SMALL, steps: [web(2, requesting('500m')), { drain: 1 }, READY] },
  'webhook-guards-itself': { verdict: 'fail', steps: [...onFirst(guarded('Fail')), { drain: 1 }, SOON] },
  'webhook-fails-open': { verdict: 'pass', steps: [...onFirst(guarded('Ignore')), { drain: 1 }, READY] },
  'no-expectation': { verdict: 'pass', steps: [web(2), TAINT] },
  'deployment-moves': { verdict: 'pass', steps: [...onFirst(web(2)), TAINT, READY] },
  'statefulset-moves': { verdict: 'pass', steps: [...onFirst(db()), TAINT, READY] },
  'job-moves': {
    verdict: 'pass',
    steps: [...onFirst({ create: workload('Job', 'batch', {}, { restartPolicy: 'Never' }) }), TAINT],
  },
  'agent-thrown-off': { verdict: 'fail', steps: [{ create: workload('DaemonSet', 'agent') }, TAINT, SOON] },
  'taint-lifted': {
    verdict: 'pass',
    steps: [web(2), TAINT, { expect: 'pending' }, { untaint: 'maintenance' }, READY],
  },
  'toleration-rolled-out': {
    verdict: 'pass',
    steps: [web(2), { keepReady: 2 }, { rollOut: 'web', tolerates: 'maintenance' }, { wait: '8s' }, TAINT, READY],
  },
  'slow-to-stop': {
    verdict: 'pass',
    steps: [{ run: 'slow', preStopSeconds: 5, gracePeriodSeconds: 30 }, TAINT, { expect: 'gone' }],
  },
  'slow-to-stop-unwatched': {
    verdict: 'pass',
    steps: [{ run: 'slow', preStopSeconds: 5, gracePeriodSeconds: 30 }, TAINT],
  },
  finalizer: { verdict: 'pass', steps: [{ create: pod('held', { finalizers: ['example.com/hold'] }) }, TAINT] },
  'readiness-gate': {
    verdict: 'fail',
    steps: [web(1, { readinessGates: [{ conditionType: 'example.com/open' }] }), SOON],
  },
  'budget-blocks': { verdict: 'fail', steps: [web(2), budget('web', 2), { drain: 1, timeout: '3s' }] },
  'drain-without-budget': { verdict: 'fail', steps: [...onFirst(web(2)), { keepReady: 1 }, { drain: 1 }] },
  'taint-ignores-budget': { verdict: 'pass', steps: [...onFirst(web(2)), budget('web', 2), TAINT, READY] },
  'rolling-upgrade': {
    verdict: 'pass',
    nodes: 3,
    steps: [web(2, apart('web')), budget('web', 1), { keepReady: 1 }, { drain: [1, 2, 3] }, READY],
  },
  'node-recovers': { verdict: 'pass', steps: [web(1), { failNode: 'silent' }, { recoverNode: 1 }, READY] },
  'node-not-ready': { verdict: 'pass', steps: [web(1, { tolerations: FAILED }), { failNode: 'not-ready' }] },
  'stuck-on-dead-node': {
    verdict: 'fail',
    steps: [...onFirst(db({ tolerations: FAILED })), { failNode: 'silent' }, SOON],
  },
  'budget-in-another-namespace': {
    verdict: 'fail',
    steps: [
      ...onFirst(inNamespace('shop', web(2))),
      inNamespace('other', budget('web', 1)),
      { keepReady: 1 },
      { drain: 1 },
    ],
  },
  'budget-in-each-namespace': {
    verdict: 'pass',
    steps: [
      ...onFirst(
        chart(...['red', 'blue'].flatMap((name) => [web(2), budget('web', 1)].map((one) => inNamespace(name, one)))),
      ),
      { keepReady: 1 },
      { drain: 1 },
      READY,
    ],
  },
  'probe-too-slow': {
    verdict: 'fail',
    steps: [
      ...onFirst(probed({ readinessProbe: passes({ initialDelaySeconds: 25, periodSeconds: 1 }) })),
      TAINT,
      { ...READY, within: '15s' },
    ],
  },
  'probes-in-time': {
    verdict: 'pass',
    steps: [
      ...onFirst(
        probed({
          startupProbe: passes({ initialDelaySeconds: 5, periodSeconds: 2 }),
          readinessProbe: passes({ periodSeconds: 2, successThreshold: 2 }),
        }),
      ),
      TAINT,
      { ...READY, within: '40s' },
    ],
  },
  // On real nodes the history goes on until the pod is gone, so the last line differs.
  'hook-outlasts-drain': {
    verdict: 'fail',
    onlyVerdict: true,
    steps: [...onFirst(sleepsToStop(25)), { drain: 1, timeout: '12s' }],
  },
  'hook-ends-in-time': { verdict: 'pass', steps: [...onFirst(sleepsToStop(5)), { drain: 1, timeout: '25s' }, READY] },
  'crash-loop-blocks': crashing('fail', 'IfHealthyBudget'),
  'crash-loop-evicted': crashing('pass', 'AlwaysAllow'),
  'install-hook-stays': {
    verdict: 'fail',
    steps: [...onFirst(chart(web(2), oneAtATime(), installHook())), { drain: 1, timeout: '15s' }],
  },
  'install-hook-deleted': {
    verdict: 'pass',
    steps: [
      ...onFirst(chart(web(2), oneAtATime(), installHook({ 'helm.sh/hook-delete-policy': 'hook-succeeded' }))),
      { drain: 1 },
      READY,
    ],
  },
  'autoscaled-to-one': {
    verdict: 'fail',
    steps: [...onFirst(chart(web(1), autoscaler(1), budget('web', 1))), { drain: 1, timeout: '8s' }],
  },
  'autoscaled-to-two': {
    verdict: 'pass',
    steps: [...onFirst(chart(web(1), autoscaler(2), budget('web', 1))), { keepReady: 1 }, { drain: 1 }, READY],
  },
};

/** What a simulated node cannot show: these pass on it, and fail on kind. */
export const UNLIKE = {
  'probe-fails': {
    because: 'a simulated node runs no probe',
    steps: [web(1, withContainer({ readinessProbe: { exec: { command: ['/absent'] } } })), SOON],
  },
  'large-request': {
    because: 'a simulated node with no size has 256 CPUs',
    steps: [{ ...web(1, withContainer({ resources: { requests: { cpu: '250' } } })), noWait: true }, SOON],
  },
};

/** Scenarios of the catalogue, with the verdict that both clusters must give. */
export const CATALOGUED = { 'drain-blocked': 'pass', 'drain-paced': 'pass', 'out-of-service-withdrawn': 'known' };
