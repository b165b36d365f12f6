import { stepFile } from './load.js';
import { agent, APART, budget, db, PREFERS_FIRST, tolerating, web } from './workloads.js';

const UNREACHABLE = 'node.kubernetes.io/unreachable';
const ANYTHING = { tolerations: [{ operator: 'Exists' }] };
const onTwo = (...steps) => `nodes: [{ labels: { pool: first } }, {}]\n${stepFile(...steps)}`;

/** Public bug reports. Each gives its step file with the bug or with the fix, and the words that the failure must have. */
export const REPORTS = {
  // helm/charts#7127
  'budget-blocks-drain': [
    (fixed) =>
      onTwo(
        web(1, PREFERS_FIRST),
        budget('web', fixed ? { maxUnavailable: 1 } : { minAvailable: 1 }),
        '{ drain: 1, timeout: 5s }',
        'expect: ready',
      ),
    /blocked by the disruption budget/,
  ],
  // kubernetes/kubernetes#48307
  'budget-selects-nothing': [
    (fixed) =>
      onTwo(web(2, PREFERS_FIRST), budget(fixed ? 'web' : 'other', { minAvailable: 1 }), 'keepReady: 1', 'drain: 1'),
    /to keep 1 ready pod .*0 at the lowest/,
  ],
  // kubernetes/kubernetes#116891
  'rollout-deadlock': [
    (fixed) =>
      onTwo(
        web(2, {
          ...APART,
          spec: { strategy: { rollingUpdate: { maxSurge: fixed ? 0 : 1, maxUnavailable: fixed ? 1 : 0 } } },
        }),
        '{ rollOut: web, tolerates: new }',
        '{ expect: nothingPending, within: 5s }',
      ),
    /anti-affinity/,
  ],
  // kubernetes/kubernetes#74689
  'stateful-set-on-a-dead-node': [
    (fixed) =>
      onTwo(
        db(1, { ...PREFERS_FIRST, ...tolerating(UNREACHABLE, 1), terminationGracePeriodSeconds: fixed ? 0 : 30 }),
        'failNode: silent',
        '{ expect: running, pod: db-0, within: 5s }',
      ),
    /db-0 was evicted at .*still Terminating/,
  ],
  // kubernetes/kubernetes#55713
  'five-minutes-on-a-dead-node': [
    (fixed) =>
      onTwo(
        web(1, { ...PREFERS_FIRST, ...(fixed && tolerating(UNREACHABLE, 1)) }),
        'failNode: silent',
        '{ expect: ready, within: 5s }',
      ),
    /0 of 1 wanted pods are ready: .*which is not ready/,
  ],
  // cilium/cilium#28549
  'back-on-the-drained-node': [
    (fixed) =>
      onTwo(
        web(1, { ...PREFERS_FIRST, ...(!fixed && ANYTHING) }),
        'drain: 1',
        '{ expect: runsOn, node: 2, within: 5s }',
      ),
    /to run on exactly/,
  ],
  // kubernetes/kubernetes#117520
  'eviction-loop': [
    (fixed) =>
      onTwo(
        web(1, { ...PREFERS_FIRST, ...tolerating('hello', 2) }),
        `taint: hello:NoExecute${fixed ? ' hello:NoSchedule' : ''}`,
        'expect: evicted',
        '{ expect: ready, within: 5s }',
        '{ expect: keepsItsPods, for: 3s }',
      ),
    /to keep its pods/,
  ],
  // kubernetes/kubernetes#92960
  'daemon-set-seconds-ignored': [
    (fixed) =>
      stepFile(
        fixed ? web(1, tolerating(UNREACHABLE, 1)) : agent(tolerating(UNREACHABLE, 1)),
        'failNode: silent',
        '{ expect: evicted, within: 4s }',
      ),
    /and no taint evicts it/,
  ],
  // HewlettPackard/lustre-csi-driver#69
  'driver-thrown-off': [
    (fixed) =>
      onTwo(
        agent(fixed ? tolerating('drain') : {}),
        'taint: drain:NoExecute',
        'wait: 1s',
        '{ expect: ready, within: 3s }',
      ),
    /1 of 2 wanted pods is ready/,
  ],
};
