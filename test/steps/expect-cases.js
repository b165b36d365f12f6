import { stepFile } from './load.js';
import { agent, APART, db, job, movable, tolerating, web } from './workloads.js';

const TOO_BIG = { containers: [{ name: 'c', image: 'example.invalid/a:1', resources: { requests: { cpu: '9999' } } }] };
const TAINT = 'taint: a:NoExecute';
const UNREACHABLE = 'node.kubernetes.io/unreachable';
const NOT_READY = 'node.kubernetes.io/not-ready:NoExecute';
const onTwo = (...steps) => `nodes: 2\n${stepFile(...steps)}`;

/** Files that must pass. */
export const PASSING = {
  moves: movable(
    web(2, tolerating('a', 1)),
    'taint: a:NoExecute b:NoSchedule',
    '{ expect: evicted, after: 1s }',
    'expect: gone',
    'expect: replacedElsewhere',
    'expect: ready',
    'expect: nothingPending',
    '{ expect: runsOn, node: 2 }',
    '{ expect: status, status: { readyReplicas: 2 } }',
    '{ expect: keepsItsPods, for: 1s }',
  ),
  'stays-for-now': stepFile(
    '{ run: p, tolerates: "a:NoExecute for 5s" }',
    TAINT,
    'expect: running',
    'expect: ready',
    '{ expect: running, for: 1s }',
    'expect: evicted',
  ),
  'stays-for-good': stepFile(
    agent({ tolerations: [{ operator: 'Exists' }] }),
    'run: control',
    '{ keepReady: 1, pod: agent }',
    TAINT,
    '{ expect: keepsItsPods, pod: agent }',
    '{ expect: gone, pod: control }',
    '{ expect: tainted, taints: "a:NoExecute", for: 500ms }',
    '{ expect: tolerates, taints: "b:NoSchedule" }',
  ),
  'waits-for-a-node': stepFile(
    web(2),
    TAINT,
    'expect: pending',
    '{ expect: unschedulable, taints: "a:NoExecute", for: 500ms }',
    'untaint: a',
    '{ expect: ready, within: 20s, for: 500ms }',
  ),
  'one-node-of-two': onTwo(web(2, APART), 'keepReady: 1', 'drain: 1', '{ expect: evicted, node: 1 }'),
  'two-taints-in-a-row': onTwo(web(2, APART), TAINT, '{ taint: "a:NoExecute", node: 2 }', 'expect: evicted'),
  'made-after-the-taint': stepFile(TAINT, web(1, tolerating('a', 1)), 'expect: evicted', 'untaint: a'),
  'one-of-a-set': movable(
    db(2),
    TAINT,
    '{ wait: gone, pod: db-0 }',
    '{ expect: evicted, pod: db-1 }',
    '{ expect: running, pod: db-1 }',
  ),
  'wait-gone': stepFile(web(2), TAINT, 'wait: evicted', 'wait: gone', '{ expect: gone, within: 0s }'),
  'wait-late': stepFile(web(1), TAINT, 'wait: settled', 'wait: deadline', 'wait: evicted', 'wait: gone'),
  'meant-to-be-pending': stepFile(web(1, TOO_BIG), 'expect: pending'),
  'nothing-left-to-be-pending': stepFile(agent(), TAINT, 'expect: nothingPending'),
  'work-not-redone': stepFile(job(), 'finish: work', 'drain: 1', 'expect: nothingPending'),
  'due-beyond-the-timeout': stepFile('{ run: p, tolerates: "a:NoExecute for 1h" }', TAINT, 'expect: running'),
  tolerations: stepFile(
    '{ run: p, tolerates: "a=b:NoExecute" }',
    `{ expect: hasToleration, toleration: ["${NOT_READY} for 300s", "a=b:NoExecute"] }`,
    `{ expect: lacksToleration, toleration: ["a=c", "${NOT_READY} for 30s", b] }`,
  ),
};

/** Files that must fail at their last step, with these words. */
export const FAILING = {
  'ready-at-once': [
    stepFile(web(2), TAINT, '{ expect: ready, within: 2s }'),
    /to be ready within 2.00 s .*0 of 2 wanted pods are ready: web-\S+ is Pending, as it does not tolerate a:NoExecute/,
  ],
  'running-at-once': [stepFile('run: p', TAINT, 'expect: running'), /pod p .* to be running .*p was evicted at/],
  'nothing-pending-at-once': [stepFile(db(2), TAINT, '{ expect: nothingPending, within: 2s }'), /db-0 is Pending/],
  'ready-before-it-moves': [
    stepFile(web(1, tolerating('a', 2)), 'taint: a:NoExecute b:NoSchedule', '{ expect: ready, within: 4s }'),
    /does not tolerate b:NoSchedule/,
  ],
  'ready-in-the-end': [
    stepFile(web(1, tolerating('a', 2)), 'taint: a:NoExecute b:NoSchedule', 'expect: ready'),
    /does not tolerate b:NoSchedule/,
  ],
  'ready-throughout': [movable(web(1), TAINT, '{ expect: ready, for: 2s }'), /to be ready for 2.00 s/],
  'ready-of-everything': [
    stepFile(web(1, tolerating('a')), agent(), TAINT, '{ expect: ready, within: 2s }'),
    /the namespace to be ready.*DaemonSet agent: 0 of 1 wanted pods are ready: agent-\S+ was evicted/,
  ],
  'ready-on-a-failed-node': [
    stepFile(agent(), 'failNode: silent', '{ expect: ready, within: 0s }'),
    /which is not ready/,
  ],
  'running-in-a-rollout': [
    stepFile(
      'taint: a:NoSchedule',
      web(1, { tolerations: [{ key: 'a', operator: 'Exists' }] }),
      '{ rollOut: web, tolerates: b }',
      '{ expect: running, within: 2s }',
    ),
    /is Pending, as it does not tolerate a:NoSchedule/,
  ],
  'ready-through-a-failure': [
    movable(web(1, tolerating(UNREACHABLE, 2)), 'failNode: silent', '{ expect: ready, for: 1s }'),
    /to be ready for 1.00 s/,
  ],
  'not-the-same-pod': [
    movable(db(1), TAINT, '{ expect: running, pod: db-0, for: 2s }'),
    /db-0 (was|is due to be) evicted/,
  ],
  'old-place': [movable(web(1), TAINT, '{ expect: runsOn, node: 1, within: 1s }'), /to run on exactly/],
  'old-status': [stepFile(web(1), TAINT, '{ expect: status, status: { readyReplicas: 1 }, within: 1s }'), /it is 0/],
  'old-tolerations': [
    stepFile(
      web(1, tolerating('a')),
      '{ rollOut: web, tolerates: b }',
      '{ expect: tolerates, taints: "a:NoExecute", within: 1s }',
    ),
    /lacks a:NoExecute/,
  ],
  'job-backs-off': [stepFile(job(), TAINT, '{ expect: nothingPending, within: 1s }'), /work-\S+ is Pending/],
  'wants-none': [stepFile(web(0), '{ expect: ready, within: 1s }'), /it wants no pod/],
  'none-to-be-pending': [stepFile(web(0), '{ expect: nothingPending, within: 1s }'), /it has no pod/],
  'none-to-keep': [stepFile(web(0), 'expect: keepsItsPods'), /it has no pod/],
  'none-to-evict': [stepFile(web(0), TAINT, '{ expect: evicted, within: 1s }'), /it had no pod on a node/],
  'none-to-be-gone': [stepFile(web(0), TAINT, '{ expect: gone, within: 1s }'), /it had no pod on a node/],
  'none-to-lack': [stepFile(web(0), '{ expect: lacksToleration, toleration: a, within: 1s }'), /it has no pod/],
  'only-just-made': [stepFile(web(1, {}, { noWait: true }), '{ expect: pending, within: 1s }'), /to be Pending/],
  'deleted-pod': [stepFile('run: p', 'delete: p', 'expect: evicted'), /p was deleted by the scenario/],
  'deleted-workload': [
    stepFile(web(1), 'taint: a:NoSchedule', 'delete: web', 'expect: evicted'),
    /was deleted by the scenario/,
  ],
  'rolled-out': [
    stepFile(web(1), 'taint: a:PreferNoSchedule', '{ rollOut: web, tolerates: b }', 'expect: evicted'),
    /was deleted by the scenario/,
  ],
  'rolled-out-in-time': [
    stepFile(web(1), 'taint: a:PreferNoSchedule', '{ rollOut: web, tolerates: b }', '{ expect: evicted, after: 1s }'),
    /no taint evicts it\. Before that, .*was deleted by the scenario/,
  ],
  'not-all-evicted': [
    onTwo(web(2, APART), TAINT, '{ expect: evicted, within: 2s }'),
    /1 of 2 pods are evicted: .*and no taint evicts it/,
  ],
  'held-by-a-finalizer': [
    stepFile('create: held.yaml', 'taint: b:NoExecute', '{ expect: gone, within: 2s }'),
    /was evicted at .*, and is still Terminating/,
  ],
  'due-at-the-last-moment': [
    stepFile(web(1, tolerating('a', 2)), TAINT, '{ expect: keepsItsPods, for: 2s }'),
    /to keep its pods/,
  ],
  'moved-at-once': [movable(web(1), 'drain: 1', 'expect: keepsItsPods'), /web-\S+ was evicted at/],
  'too-big': [
    onTwo(
      '{ taint: "a:NoSchedule", node: 2 }',
      web(1, TOO_BIG),
      'expect: pending',
      '{ expect: nothingPending, within: 2s }',
    ),
    /is Pending, as it requests 9999 CPUs/,
  ],
  'other-seconds': [
    stepFile('run: p', `{ expect: hasToleration, toleration: "${NOT_READY} for 30s" }`),
    /p has node.kubernetes.io\/not-ready:NoExecute for 300s/,
  ],
  'has-a-limit': [stepFile('run: p', `{ expect: hasToleration, toleration: "${NOT_READY}" }`), /for 300s/],
  'has-it': [
    stepFile('run: p', `{ expect: lacksToleration, toleration: "${NOT_READY}" }`),
    /to have no toleration .*for 300s/,
  ],
};

/** Files whose `keepReady` must fail, though no step does. */
export const DIPPING = {
  'short-dip': [
    movable(web(1), 'keepReady: 1', 'drain: 1', 'expect: ready'),
    /too few from .* for \d.*, and 0 at the lowest: web-\S+ was evicted/,
  ],
  'dip-while-settling': [
    stepFile(web(2, tolerating('a', 2)), 'keepReady: 1', 'taint: a:NoExecute b:NoSchedule'),
    /to the end, and 0 at the lowest: .*does not tolerate b:NoSchedule/,
  ],
  'dip-after-the-last-step': [
    stepFile(web(1, { spec: { strategy: { type: 'Recreate' } } }), 'keepReady: 1', '{ rollOut: web, tolerates: b }'),
    /was deleted by the scenario/,
  ],
};

export const NEEDS_A_KUBELET = stepFile('run: p', TAINT, '{ expect: gone, after: 0s }');

const MOVING = `const [one, two] = await t.nodes(); await two.cordon(); await t.wait('500ms'); const web = await t.deployment(); await two.uncordon(); await t.wait('500ms');`;

/** The same checks in scripts: each with its verdict, and the words that it must get. */
export const SCRIPTS = {
  'script-moves': [
    `${MOVING} await one.taint('a:NoExecute'); await expect(web).to.be.evicted(); await expect(web).to.be.gone('5s'); await expect(t).to.be.ready({ for: '500ms' }); await expect(web).to.keepReady(1); await expect(web).to.haveToleration('${NOT_READY} for 300s');`,
    'pass',
    /^/,
  ],
  'script-dips': [
    `${MOVING} await expect(web).to.keepReady(1); await one.drain(); await expect(web).to.be.evicted();`,
    'fail',
    /to keep 1 ready pod /,
  ],
  'script-running': [
    `const pod = await t.pod(); await (await t.nodes())[0].taint('a:NoExecute'); await expect(pod).to.be.running();`,
    'fail',
    /was evicted at/,
  ],
  'script-gone-after': [
    `const pod = await t.pod(); await pod.evict(); await expect(pod).to.be.goneAfter('0s');`,
    'skipped',
    /simulated node runs no container/,
  ],
  'script-keeps-none': [`await expect(await t.deployment()).to.keepReady(0);`, 'error', /a number of pods from 1/],
  'script-misspelt': [`await expect(await t.pod()).to.be.ready({ whithin: '1s' });`, 'error', /Did you mean "within"/],
};
