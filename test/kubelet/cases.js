import { stepFile } from '../steps/load.js';
import { APART, budget, db, job, movable, web } from '../steps/workloads.js';

const container = (fields) => ({ containers: [{ name: 'c', image: 'example.invalid/a:1', ...fields }] });

/** A pod spec with the seconds of its readiness probe's delay, and of its preStop hook. */
export const slow = ({ ready, stop }) =>
  container({
    readinessProbe: ready && { tcpSocket: { port: 80 }, initialDelaySeconds: ready },
    lifecycle: stop && { preStop: { exec: { command: ['sh', '-c', `sleep ${stop} && nginx -s quit`] } } },
  });

/** Two pods on nodes 1 and 2, which are drained with no pause between. */
const backToBack = (pod, ...before) =>
  `nodes: 4\n${stepFile('cordon: [3, 4]', web(2, { ...APART, ...pod }), ...before, 'uncordon: [3, 4]', 'keepReady: 1', 'drain: 1', 'drain: 2')}`;
const stopping = (fields) => JSON.stringify({ run: 'web', preStopSeconds: 60, gracePeriodSeconds: 60, ...fields });
const goneWithin = (seconds) => `{ expect: gone, within: ${seconds}s }`;
const guarded = (spec, ...steps) => movable(web(2), budget('web', { minAvailable: 1, ...spec }), ...steps);

export const TIMES = {
  'probe-too-slow': [
    movable(web(2, slow({ ready: 120 })), 'drain: 1', '{ expect: ready, within: 4s }'),
    'fail',
    /not ready .* need at least 120s/,
  ],
  'probe-in-time': [movable(web(2, slow({ ready: 2 })), 'drain: 1', '{ expect: ready, within: 10s }'), 'pass'],
  'probe-without-within': [movable(web(2, slow({ ready: 12 })), 'drain: 1', 'expect: ready'), 'pass'],
  'set-starts-in-turn': [movable(db(2, slow({ ready: 6, stop: 2 })), 'taint: a:NoExecute', 'expect: ready'), 'pass'],
  'budget-paces-slow-pods': [
    movable(web(2, slow({ ready: 22 })), budget('web', { minAvailable: 1 }), 'keepReady: 1', 'drain: 1'),
    'pass',
  ],
  'first-pods-at-once': [
    stepFile('taint: a:PreferNoSchedule', web(2, slow({ ready: 120 })), '{ expect: ready, within: 4s }'),
    'pass',
  ],
  'later-pods-are-waited-for': [
    stepFile('run: old', 'delete: old', web(2, slow({ ready: 10 })), '{ expect: ready, within: 3s }'),
    'pass',
  ],
  'no-such-port': [
    stepFile(web(1, container({ readinessProbe: { httpGet: { port: 'http' } } })), '{ expect: ready, within: 3s }'),
    'fail',
    /readinessProbe of container c uses the port "http"/,
  ],
  'loses-the-race': [backToBack({}), 'fail', /to keep 1 ready pod/],
  'budget-ends-the-race': [backToBack({}, budget('web', { minAvailable: 1 })), 'pass'],
  'prestop-covers-the-start': [backToBack(slow({ ready: 1, stop: 5 })), 'pass'],
  'prestop-too-short': [backToBack(slow({ ready: 6, stop: 2 })), 'fail', /to keep 1 ready pod/],
  'prestop-outlasts-drain': [
    movable(web(1, slow({ stop: 25 })), '{ drain: 1, timeout: 4s }'),
    'fail',
    /preStop hook takes 25s/,
  ],
  'prestop-without-within': [stepFile(stopping({ preStopSeconds: 11 }), 'taint: a:NoExecute', 'expect: gone'), 'pass'],
  'grace-ends-prestop': [
    stepFile(web(1, { ...slow({ stop: 60 }), terminationGracePeriodSeconds: 2 }), 'taint: a:NoExecute', goneWithin(6)),
    'pass',
  ],
  'second-delete-ends-prestop': [
    stepFile(
      stopping(),
      'taint: a:NoExecute',
      'wait: evicted',
      'kubectl delete pod web --grace-period=2 --wait=false',
      goneWithin(6),
    ),
    'pass',
  ],
  'crash-loop': [stepFile(web(2), 'crashLoop: web', '{ expect: ready, within: 3s }'), 'fail', /CrashLoopBackOff/],
  'crash-loop-of-replacements': [
    movable(web(1), 'crashLoop: web', 'drain: 1', '{ expect: ready, within: 4s }'),
    'fail',
    /CrashLoopBackOff/,
  ],
  'crash-loop-blocks-drain': [guarded({}, 'crashLoop: web', '{ drain: 1, timeout: 4s }'), 'fail', /gave up/],
  'crash-loop-always-allowed': [
    guarded(
      { unhealthyPodEvictionPolicy: 'AlwaysAllow' },
      'crashLoop: web',
      '{ drain: 1, timeout: 10s }',
      'expect: nothingPending',
    ),
    'pass',
  ],
  'crash-loop-of-one': [
    guarded({}, '{ crashLoop: web, count: 1 }', 'keepReady: 1', 'drain: 1', 'expect: ready'),
    'pass',
  ],
  'crash-loop-of-a-job': [
    stepFile(job({ spec: { backoffLimit: 0 } }), 'crashLoop: work', '{ expect: running, within: 3s }'),
    'fail',
    /Failed/,
  ],
};

export const TIMED_SCRIPTS = {
  'script-crash-loop': [
    `const web = await t.deployment({ replicas: 2 });
     await web.crashLoop({ count: 1 });
     await expect(web).to.be.ready({ within: '3s' });`,
    'fail',
    /1 of 2.*CrashLoopBackOff/s,
  ],
};

const afterDrain = (expectation) => movable(web(2, slow({ ready: 120 })), 'drain: 1', expectation);

/** For `--time-scale 0.1`. */
export const SHORTENED = {
  'probe-too-slow': [afterDrain('{ expect: ready, within: 60s }'), 'fail', /need at least 120s/],
  'probe-in-time': [afterDrain('{ expect: ready, within: 180s }'), 'pass'],
  'prestop-covers-the-start': [
    backToBack({ ...slow({ ready: 30, stop: 60 }), terminationGracePeriodSeconds: 90 }),
    'pass',
  ],
};
