import { stepFile } from './load.js';
import { job, movable, replicaSet, tolerating, web } from './workloads.js';

const TAINT = 'taint: a:NoExecute';
const FOR_GOOD = 'taint: a:NoExecute b:NoSchedule';
const BARE = '{ run: p, tolerates: "a:NoExecute for 3s" }';
const UNREACHABLE = 'node.kubernetes.io/unreachable';

/** Files whose verdict is decided by how they end. Each has its verdict, and the words that a failure must have. */
export const ENDINGS = {
  'bare-pod-goes': [stepFile(BARE, TAINT, 'expect: ready'), 'fail', /to be ready in the end .*p was evicted at/],
  'true-only-after-the-wait': [
    stepFile(web(1, tolerating('a', 5)), FOR_GOOD, 'wait: 1s', 'expect: running'),
    'fail',
    /to be running in the end .*does not tolerate b:NoSchedule/,
  ],
  'true-only-within': [
    stepFile(web(1, tolerating('a', 5)), FOR_GOOD, '{ expect: nothingPending, within: 1s }'),
    'fail',
    /to have no Pending pod in the end/,
  ],
  'leaves-its-node': [
    movable(web(1, tolerating('a', 4)), FOR_GOOD, 'wait: 1s', '{ expect: runsOn, node: 1 }'),
    'fail',
    /in the end/,
  ],
  'another-pod-goes-too': [
    stepFile(BARE, BARE.replace('run: p', 'run: q'), TAINT, 'expect: running', '{ expect: evicted, pod: p }'),
    'fail',
    /in the end .*q was evicted at/,
  ],
  loops: [
    stepFile(web(1, tolerating('a', 3)), TAINT, '{ expect: ready, within: 10s }'),
    'fail',
    /eviction loop.*no other node/,
  ],
  'loops-by-its-spread': [
    `nodes: 2\n${stepFile(web(2, tolerating('a', 3)), TAINT, 'expect: ready')}`,
    'fail',
    /eviction loop.*spreads/,
  ],
  'not-replaced-by-then': [
    movable(web(1, tolerating(UNREACHABLE, 6)), 'failNode: silent', 'wait: 1s', 'expect: ready'),
    'fail',
    /which is not ready/,
  ],
  'on-a-node-that-is-not-ready': [
    movable(web(1), 'keepReady: 1', 'failNode: not-ready', 'recoverNode: 1'),
    'fail',
    /to keep 1 ready pod .*0 at the lowest/,
  ],
  'not-the-canary': [
    stepFile(web(1), replicaSet('web-canary', tolerating('a')), TAINT, '{ expect: ready, pod: web, within: 2s }'),
    'fail',
    /0 of 1 wanted pods are ready/,
  ],
  'ends-after-the-timeout': [
    stepFile('run: p', 'failNode: not-ready', 'expect: running'),
    'inconclusive',
    /after the timeout/,
  ],

  'only-for-a-time': [stepFile(BARE, TAINT, '{ expect: ready, for: 500ms }'), 'pass'],
  'then-it-leaves': [stepFile(BARE, TAINT, 'expect: ready', 'expect: evicted'), 'pass'],
  'then-a-wait': [stepFile(BARE, TAINT, 'expect: ready', 'wait: evicted'), 'pass'],
  'moves-later': [movable(web(1, tolerating('a', 4)), FOR_GOOD, 'wait: 1s', 'expect: ready'), 'pass'],
  'gets-away-in-the-end': [`nodes: 4\n${stepFile(web(1, tolerating('a', 1)), TAINT, 'expect: ready')}`, 'pass'],
  'replaced-by-then': [
    movable(web(1, tolerating(UNREACHABLE, 1)), 'failNode: silent', 'wait: 2s', 'expect: ready'),
    'pass',
  ],
  'job-after-its-back-off': [movable(job(), 'drain: 1', 'expect: running'), 'pass'],
  'beside-a-canary': [
    stepFile(web(1, tolerating('a')), replicaSet('web-canary'), TAINT, '{ expect: keepsItsPods, pod: web, for: 1s }'),
    'pass',
  ],
};
