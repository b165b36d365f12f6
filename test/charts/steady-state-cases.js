import { stepFile } from '../steps/load.js';
import { budget, deployment, tolerating, web } from '../steps/workloads.js';

const objectOf = (step) => (typeof step === 'string' ? JSON.parse(step).create : step);
const chart = (...items) => JSON.stringify({ create: { apiVersion: 'v1', kind: 'List', items: items.map(objectOf) } });
const onNodes = (count, ...steps) => `nodes: ${count}\n${stepFile(...steps)}`;

const template = (pod) => ({
  metadata: { labels: { app: 'web' } },
  spec: { restartPolicy: 'Never', containers: [{ name: 'c', image: 'example.invalid/a:1' }], ...pod },
});
const helm = (when, policy, weight) => ({
  'helm.sh/hook': when,
  'helm.sh/hook-delete-policy': policy,
  'helm.sh/hook-weight': weight,
});
const SUCCEEDED = 'before-hook-creation, hook-succeeded';

// The pods of these have the label of `web`, so its budget selects them.
const hookJob = (name, annotations, pod, spec) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name, annotations },
  spec: { template: template(pod), ...spec },
});
const hookPod = (name, annotations) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name, annotations, labels: { app: 'web' } },
  spec: template().spec,
});
const cronJob = (spec, job, pod) => ({
  apiVersion: 'batch/v1',
  kind: 'CronJob',
  metadata: { name: 'archive' },
  spec: { schedule: '* * * * *', jobTemplate: { spec: { template: template(pod), ...job } }, ...spec },
});
const account = (annotations) => ({
  apiVersion: 'v1',
  kind: 'ServiceAccount',
  metadata: { name: 'installer', annotations },
});
const AS_INSTALLER = { serviceAccountName: 'installer' };

const autoscaler = (minReplicas, maxReplicas, target, name = 'web') => ({
  apiVersion: 'autoscaling/v2',
  kind: 'HorizontalPodAutoscaler',
  metadata: { name },
  spec: {
    scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web', ...target },
    minReplicas,
    maxReplicas,
  },
});
const SPREAD = {
  topologySpreadConstraints: [
    {
      maxSkew: 1,
      topologyKey: 'kubernetes.io/hostname',
      whenUnsatisfiable: 'DoNotSchedule',
      nodeTaintsPolicy: 'Honor',
      labelSelector: { matchLabels: { app: 'web' } },
    },
  ],
};

const WITH_A_WRONG_PROBE = {
  name: 'c',
  image: 'example.invalid/a:1',
  readinessProbe: { httpGet: { port: 'no-such-port' } },
};

const ONE_AT_A_TIME = budget('web', { maxUnavailable: 1 });
const UPGRADE = '{ drain: [1, 2], timeout: 6s }';
const upgraded = (...objects) => onNodes(2, chart(web(2), ONE_AT_A_TIME, ...objects), UPGRADE, 'expect: ready');
const BROKEN = /selects pod \S+ of Job .* has no scale subresource/;
const ROLLING = ['keepReady: 1', 'drain: [1, 2, 3]', 'expect: ready'];

/** Each is a step file, its verdict, and words of its reason. */
export const STEADY_STATE = {
  'autoscaler-minimum': [
    onNodes(3, chart(web(undefined, SPREAD), autoscaler(3, 6), ONE_AT_A_TIME), ...ROLLING),
    'pass',
  ],
  'autoscaler-later': [onNodes(3, web(1, SPREAD), chart(autoscaler(3, 6), ONE_AT_A_TIME), ...ROLLING), 'pass'],
  'autoscaler-first': [onNodes(3, chart(autoscaler(3, 6), ONE_AT_A_TIME), web(1, SPREAD), ...ROLLING), 'pass'],
  'autoscaler-maximum': [
    onNodes(2, chart(web(3), autoscaler(1, 1), budget('web', { minAvailable: 1 })), UPGRADE),
    'fail',
    /needs 1 healthy pod and has 1/,
  ],
  'autoscaler-of-another-name': [
    onNodes(3, chart(web(1), autoscaler(3, 6, { name: 'wbe' })), ...ROLLING),
    'fail',
    /to keep 1 ready pod/,
  ],
  'autoscaler-of-no-pods': [onNodes(1, chart(web(0), deployment('api', 1), autoscaler(3, 6)), 'expect: ready'), 'pass'],
  'autoscalers-disagree': [
    onNodes(1, chart(web(1), autoscaler(3, 6), autoscaler(1, 2, {}, 'other')), 'expect: ready'),
    'error',
    /Deployment web never settles/,
  ],

  'hook-stays': [upgraded(hookJob('migrate', helm('post-install'))), 'fail', BROKEN],
  'hook-stays-beside-one-replica': [
    onNodes(2, chart(web(1), ONE_AT_A_TIME, hookJob('migrate', helm('pre-install', 'hook-failed'))), UPGRADE),
    'fail',
    BROKEN,
  ],
  'hook-is-deleted': [upgraded(hookJob('migrate', helm('post-install', SUCCEEDED))), 'pass'],
  'hook-has-no-time-to-live': [
    upgraded(hookJob('a', helm('post-install'), {}, { ttlSecondsAfterFinished: 0 })),
    'pass',
  ],
  'hook-of-an-upgrade': [upgraded(hookJob('migrate', helm('pre-upgrade'))), 'pass'],
  'hook-of-argo': [upgraded(hookJob('migrate', { 'argocd.argoproj.io/hook': 'PreSync' })), 'fail', BROKEN],
  'hook-beside-a-number': [
    onNodes(2, chart(web(2), budget('web', { minAvailable: 1 }), hookJob('a', helm('pre-install'))), UPGRADE),
    'pass',
  ],
  'hook-pods': [upgraded(hookPod('a', helm('pre-install')), hookPod('b', helm('post-install', SUCCEEDED))), 'pass'],
  'hooks-in-order': [
    upgraded(
      hookJob('twice', helm('pre-install,post-install', SUCCEEDED), AS_INSTALLER),
      hookJob('z-first', helm('pre-install', SUCCEEDED, '-1'), {}, { completions: 2 }),
      account(helm('pre-install', SUCCEEDED, '-5')),
      account(),
    ),
    'pass',
  ],
  'hook-lacks-its-account': [
    upgraded(hookJob('migrate', helm('pre-install'), AS_INSTALLER), account()),
    'error',
    /Job migrate never started.*"installer" not found.*before the chart's other objects/,
  ],
  'finished-pods-are-not-meant': [
    onNodes(
      1,
      chart(web(1, tolerating('a')), hookJob('migrate', helm('pre-install')), cronJob()),
      'keepReady: 1',
      'taint: a=b:NoExecute',
      '{ expect: running, for: 2s }',
      '{ expect: runsOn, pod: app=web, node: 1 }',
    ),
    'pass',
  ],

  'finished-pod-on-a-failed-node': [
    onNodes(
      2,
      chart(web(2, tolerating('node.kubernetes.io/not-ready', 1)), hookJob('a', helm('pre-install')), cronJob()),
      'failNode: not-ready',
      '{ expect: ready, within: 30s }',
    ),
    'pass',
  ],
  'in-a-namespace': [
    onNodes(
      2,
      deployment('api', 1),
      JSON.stringify({
        ...JSON.parse(
          chart(web(1), autoscaler(2, 3), ONE_AT_A_TIME, hookPod('a', helm('pre-install', SUCCEEDED)), cronJob()),
        ),
        namespace: 'shop',
      }),
      UPGRADE,
    ),
    'fail',
    BROKEN,
  ],
  'never-ready': [onNodes(1, web(1, { containers: [WITH_A_WRONG_PROBE] }), 'taint: a=b:NoSchedule'), 'pass'],
  'many-pods': [onNodes(2, web(110), 'keepReady: 1', 'drain: 1', '{ expect: ready, within: 60s }'), 'pass'],
  'many-pods-and-one-that-cannot-start': [
    onNodes(2, chart(web(110), deployment('api', 1, { nodeSelector: { gpu: 'yes' } })), 'expect: ready'),
    'error',
    /Deployment api never started.*gpu/,
  ],

  'cron-job-has-run': [upgraded(cronJob()), 'fail', BROKEN],
  'cron-job-is-suspended': [upgraded(cronJob({ suspend: true })), 'pass'],
  'cron-job-keeps-no-history': [upgraded(cronJob({ successfulJobsHistoryLimit: 0 })), 'pass'],
  'cron-job-has-no-time-to-live': [upgraded(cronJob({}, { ttlSecondsAfterFinished: 0 })), 'pass'],
  'cron-job-cannot-start': [
    upgraded(cronJob({}, {}, { nodeSelector: { gpu: 'yes' } })),
    'error',
    /Job archive-first-run never started.*gpu/,
  ],
};
