import { stepFile } from '../steps/load.js';
import { testVerdicts } from '../steps/verdict-tests.js';
import { agent, db, web } from '../steps/workloads.js';

const asking = (cpu) => ({
  containers: [{ name: 'c', image: 'example.invalid/a:1', resources: { requests: { cpu } } }],
});
const SURGE = { strategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } } };
const GROW = JSON.stringify({ patch: 'deployment/web', with: { spec: { template: { spec: asking(2) } } } });
const STATUS = 'kubectl rollout status deployment/web';

/** Two pods of 1 CPU become two of 2 CPUs. On 4 CPUs the first new pod fits, and the second never does. */
const growing = (cpu, spec, ...steps) =>
  `nodes: [{ cpu: ${cpu} }]\n${stepFile(web(2, { ...asking(1), spec: { ...SURGE, ...spec } }), GROW, ...steps)}`;
const PAUSES = { minReadySeconds: 6 };

describe('a rollout', () => {
  testVerdicts({
    'stuck-after-min-ready': [
      growing(4, PAUSES, 'expect: nothingPending'),
      'fail',
      /is Pending, as it requests 2 CPUs/,
    ],
    'stuck-with-old-pods-ready': [
      growing(4, {}, STATUS),
      'fail',
      /wants 2 of its pods, and reports 3, with 2 updated and 2 ready/,
    ],
    'ends-after-min-ready': [growing(9, PAUSES, STATUS), 'pass'],
    'of-a-daemonset': [stepFile(agent(), 'kubectl rollout restart ds/agent', 'expect: rolledOut'), 'pass'],
    'of-a-set-that-waits-for-its-user': [
      stepFile(
        db(2, { spec: { replicas: 2, updateStrategy: { type: 'OnDelete' } } }),
        'kubectl rollout restart sts/db',
        'expect: rolledOut',
      ),
      'fail',
      /0 updated/,
    ],
    'set-waits-for-min-ready': [
      stepFile(db(2, { spec: { replicas: 2, minReadySeconds: 9 } }), 'kubectl delete pod db-0 db-1', 'expect: ready'),
      'pass',
    ],
  });
});
