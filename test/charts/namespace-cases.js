import { stepFile } from '../steps/load.js';
import { claim, fromHelm, inNamespace, object, workload } from './manifests.js';

const json = JSON.stringify;
const list = (...items) => json({ create: { apiVersion: 'v1', kind: 'List', items } });
const on = (nodes, ...steps) => `nodes: ${nodes}\n${stepFile(...steps)}`;
/** The pods start on node 1, which is then drained. */
const drained = (created, ...steps) =>
  on(2, 'cordon: 2', created, 'uncordon: 2', 'keepReady: 1', 'drain: 1', 'expect: ready', ...steps);

export const web = (namespace, podSpec, replicas = 2) =>
  inNamespace(namespace, workload('Deployment', 'web', podSpec, { replicas }));
export const budget = (namespace, minAvailable = 1) =>
  inNamespace(
    namespace,
    object('policy/v1', 'PodDisruptionBudget', 'web', {
      spec: { minAvailable, selector: { matchLabels: { app: 'web' } } },
    }),
  );
export const db = (namespace, podSpec) =>
  inNamespace(
    namespace,
    workload('StatefulSet', 'db', podSpec, { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim }] }),
  );
export const labelled = (name, labels) => object('v1', 'Namespace', name, { metadata: { labels } });
const quota = (namespace, pods) =>
  inNamespace(namespace, object('v1', 'ResourceQuota', 'few', { spec: { hard: { pods } } }));

const TOLERANT = { tolerations: [{ key: 'a', operator: 'Exists' }] };
const DIP = /web to keep 1 ready pod .*0 at the lowest/;
const RESTRICTED = { 'pod-security.kubernetes.io/enforce': 'restricted' };

/** One node has the `web` of the namespace shop, and then that of blog comes with this term of anti-affinity. */
const shunning = (term) => {
  const terms = [{ topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: { app: 'web' } }, ...term }];
  const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms } };
  const first = list(labelled('shop', { tier: 'front' }), web('shop', {}, 1));
  return on(1, first, list(web('blog', { affinity }, 1)), 'expect: ready');
};
const SHUNNED = /Deployment blog\/web never started.*anti-affinity/;

/** Most of them use the same names, and run at the same time. They hold on any cluster with simulated nodes. */
export const NAMESPACES = {
  'budget-elsewhere': [drained(list(web('shop'), budget('kube-system'))), 'fail', /Deployment shop\/web to keep 1/],
  'budget-in-default': [drained(list(web('shop'), budget())), 'fail', DIP],
  'budget-beside-it': [drained(list(web('shop'), budget('shop'))), 'pass'],
  'budget-of-its-release': [drained(list(...[web('shop'), budget()].map((one) => fromHelm(one)))), 'pass'],
  'a-budget-each': [drained(list(web('shop'), budget('shop'), web('blog'), budget('blog'))), 'pass'],
  'one-budget-blocks': [
    on(2, list(web('shop', {}, 1), web('blog', {}, 1), budget('blog')), '{ drain: 1, timeout: 1s }'),
    'fail',
    /blog\/web-\S+: blocked by the disruption budget web/,
  ],
  'each-by-its-namespace': [
    on(
      1,
      list(web('shop', TOLERANT), web('blog')),
      '{ keepReady: 2, pod: app=web, namespace: shop }',
      'taint: a:NoExecute',
      '{ expect: evicted, pod: web, namespace: blog }',
      '{ expect: ready, pod: web, namespace: shop }',
      '{ expect: nothingPending, namespace: shop }',
    ),
    'pass',
  ],
  'pending-in-that-namespace': [
    on(
      1,
      list(web('shop', TOLERANT), web('blog')),
      'taint: a:NoExecute',
      '{ expect: nothingPending, namespace: blog, within: 1s }',
    ),
    'fail',
    /blog\/web-\S+ is Pending/,
  ],
  'luck-in-that-namespace': [
    on(
      3,
      list(web('shop', {}, 1), web('blog', {}, 1)),
      '{ keepReady: 1, pod: web, namespace: blog }',
      'taint: a:NoExecute',
    ),
    'fail',
    /Deployment blog\/web to keep 1/,
  ],
  'pasted-lines': [
    on(
      1,
      'kubectl apply -n shop -f db.yaml',
      'kubectl -n blog apply -f db.yaml',
      '{ keepReady: 1, pod: db, namespace: shop }',
      'kubectl delete pod db-0 --namespace blog',
    ),
    'pass',
  ],
  'quota-elsewhere': [on(1, list(quota('blog', 1), web('shop')), 'expect: ready'), 'pass'],
  'quota-beside-it': [
    on(1, list(quota('blog', 1), web('shop'), web('blog')), 'expect: ready'),
    'error',
    /Deployment blog\/web never started.*exceeded quota/,
  ],
  'restricted-elsewhere': [on(1, list(labelled('blog', RESTRICTED), web('shop')), 'expect: ready'), 'pass'],
  'restricted-beside-it': [
    on(1, list(labelled('blog', RESTRICTED), web('shop'), web('blog')), 'expect: ready'),
    'error',
    /Deployment blog\/web never started.*PodSecurity/,
  ],
  'shuns-its-own': [shunning({}), 'pass'],
  'shuns-by-name': [shunning({ namespaces: ['shop'] }), 'error', SHUNNED],
  'shuns-by-label': [shunning({ namespaceSelector: { matchLabels: { tier: 'front' } } }), 'error', SHUNNED],
  'shuns-another-label': [shunning({ namespaceSelector: { matchLabels: { tier: 'back' } } }), 'pass'],
};

export const BESIDE = { 'db.yaml': json(workload('StatefulSet', 'db')) };
export { drained, list, on };
