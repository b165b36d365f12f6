import { stepFile } from './load.js';
import { budget, db, deployment, PREFERS_FIRST, tolerating, web } from './workloads.js';

const TAINT = 'taint: a:NoExecute';
const on = (nodes, ...steps) => `nodes: ${nodes}\n${stepFile(...steps)}`;
const ZONES = '[{ labels: { zone: a } }, { labels: { zone: b } }, { labels: { zone: c } }]';
const POOLS = '[{ labels: { pool: first } }, { labels: { pool: second } }]';
const sturdy = (...names) => names.map((name) => deployment(name, 1, tolerating('a')));
const DIP = /Deployment web to keep 1 ready pod .*0 at the lowest/;

/** Files whose pods the scheduler may put anywhere. Each has its verdict, and the words that a failure must have. */
export const LUCK = {
  'one-replica': [
    on(3, web(1), 'keepReady: 1', 'kubectl taint node worker-1 a:NoExecute', 'expect: ready'),
    'fail',
    DIP,
  ],
  'another-number': [on(3, web(1), 'keepReady: 1', 'cordon: 1', '{ taint: "a:NoExecute", node: 3 }'), 'fail', DIP],
  'node-taken-first': [on(3, 'run: control', web(1), '{ keepReady: 1, pod: web }', TAINT), 'fail', DIP],
  'one-zone': [on(ZONES, web(1), 'keepReady: 1', '{ taint: "a:NoExecute", node: zone=b }'), 'fail', DIP],
  'one-of-many': [on(3, ...sturdy('a', 'b'), web(1), ...sturdy('c'), 'keepReady: 1', TAINT), 'fail', DIP],
  'the-fuller-node': [on(2, web(3), 'keepReady: 2', TAINT), 'fail', /to keep 2 ready pods/],
  'one-member': [
    on(3, db(3), TAINT, '{ expect: running, pod: db-2, for: 1s }'),
    'fail',
    /db-2 (was|is due to be) evicted/,
  ],
  'blocks-a-drain': [
    on(
      3,
      ...sturdy('a'),
      web(1),
      budget('web', { minAvailable: 1 }),
      '{ drain: 1, timeout: 1s }',
      '{ expect: ready, pod: a }',
    ),
    'fail',
    /blocked by the disruption budget/,
  ],
  'made-under-a-taint': [
    on(2, TAINT, web(1, tolerating('a', 1)), '{ expect: keepsItsPods, for: 2s }'),
    'fail',
    /to keep its pods/,
  ],
  'where-it-runs': [on(3, web(1), 'keepReady: 1', 'drain: { running: web }'), 'fail', DIP],
  'every-node': [
    on(3, web(2), '{ taint: "a:NoExecute", node: all }', '{ expect: ready, within: 2s }'),
    'fail',
    /0 of 2/,
  ],

  'two-replicas': [on(3, web(2), 'keepReady: 1', TAINT, 'expect: ready'), 'pass'],
  'all-survive': [on(3, ...sturdy('a', 'b', 'c', 'd'), 'keepReady: 1', TAINT), 'pass'],
  'one-goes-one-stays': [
    on(3, web(1), ...sturdy('a'), TAINT, '{ expect: evicted, pod: web }', '{ expect: keepsItsPods, pod: a, for: 1s }'),
    'pass',
  ],
  'moves-on': [on(3, web(1), TAINT, 'expect: evicted', '{ expect: runsOn, node: 2 }'), 'pass'],
  'cordoned-just-before': [on(2, 'cordon: 1', web(4), 'uncordon: 1', 'keepReady: 4', TAINT), 'pass'],
  'bare-pod-elsewhere': [on(2, '{ run: p, node: 2 }', TAINT, '{ expect: running, for: 1s }'), 'pass'],
  'selects-another-pool': [on(POOLS, web(1, { nodeSelector: { pool: 'second' } }), 'keepReady: 1', TAINT), 'pass'],
  'prefers-another-pool': [
    on(POOLS, web(1, PREFERS_FIRST), 'keepReady: 1', '{ taint: "a:NoExecute", node: 2 }'),
    'pass',
  ],
  'blocked-as-expected': [
    on(3, ...sturdy('a'), web(1), budget('web', { minAvailable: 1 }), '{ drain: 1, blocked: true, timeout: 1s }'),
    'pass',
  ],
  'there-and-back': [
    on(
      3,
      web(1),
      '{ taint: "a:NoExecute", node: { running: web } }',
      'expect: evicted',
      '{ expect: tainted, taints: "a:NoExecute", node: { running: web } }',
      '{ untaint: a, node: { running: web } }',
      'expect: ready',
    ),
    'pass',
  ],
  'upgrade-of-all': [on(3, web(2), budget('web', { minAvailable: 1 }), 'keepReady: 1', 'drain: all'), 'pass'],
};

const ON_THREE = 'const nodes = await t.nodes(); const web = await t.deployment();';

/** A script chooses its own nodes. Each has the verdicts that it may get. */
export const LUCKY_SCRIPTS = {
  'script-may-miss': [
    `${ON_THREE} await expect(web).to.keepReady(1); await nodes[0].taint('a:NoExecute');`,
    ['fail', 'inconclusive'],
  ],
  'script-may-not-see-it-go': [
    `${ON_THREE} await nodes[0].taint('a:NoExecute'); await expect(web).to.be.evicted();`,
    ['pass', 'inconclusive'],
  ],
  'script-spares-it': [
    `${ON_THREE} await expect(t).to.keepReady(1); const own = web.podOn().on(nodes); await nodes.find((node) => node !== own).taint('a:NoExecute');`,
    ['pass'],
  ],
};
