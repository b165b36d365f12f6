import { stepFile } from '../steps/load.js';
import { agent, APART, budget, db, deployment, tolerating, web } from '../steps/workloads.js';

const on = (nodes, ...steps) => `nodes: ${nodes}\n${stepFile(...steps)}`;
const container = (requests) => [{ name: 'c', image: 'example.invalid/a:1', resources: { requests } }];
const requesting = (requests) => ({ containers: container(requests) });
const barePod = (name, spec, more) =>
  JSON.stringify({ create: { apiVersion: 'v1', kind: 'Pod', metadata: { name }, spec }, ...more });
const READY = 'expect: ready';
const SOON = '{ expect: ready, within: 3s }';
const STARTING = "addNode: { labels: { pool: web }, taints: ['agent-not-ready:NoSchedule'] }";

export const SIZES = {
  'no-cpu': [
    on('[{ count: 2, cpu: 4 }]', web(2, requesting({ cpu: '3' })), 'drain: 1', SOON),
    'fail',
    /requests 3 CPUs.* 1 CPU free/,
  ],
  'just-enough-cpu': [
    on('[{ count: 2, cpu: 3500m }]', web(2, requesting({ cpu: '1750m' })), 'drain: 1', READY),
    'pass',
  ],
  'no-memory': [
    on('[{ count: 2, memory: 16Gi }]', web(2, requesting({ memory: '9Gi' })), 'drain: 1', SOON),
    'fail',
    /9Gi of memory/,
  ],
  'no-pods': [on('[{ count: 2, pods: 2 }]', web(3), 'drain: 1', SOON), 'fail', /pods/i],
  'size-outlasts-a-failure': [
    on(
      '[{ count: 2, cpu: 4 }]',
      web(2, requesting({ cpu: '3' })),
      '{ failNode: not-ready, node: 2 }',
      'recoverNode: 2',
      'drain: 1',
      SOON,
    ),
    'fail',
    /requests 3 CPUs/,
  ],
  'the-large-node-goes': [
    on('[{ cpu: 2 }, { cpu: 8 }]', web(1, requesting({ cpu: '3' })), 'drain: 2', SOON),
    'fail',
    /requests 3 CPUs/,
  ],
  'the-small-node-goes': [on('[{ cpu: 2 }, { cpu: 8 }]', web(1, requesting({ cpu: '3' })), 'drain: 1', READY), 'pass'],
  'bound-pod-too-big': [
    on('[{ cpu: 2 }]', barePod('p', requesting({ cpu: '3' })), 'expect: running'),
    'error',
    /OutOfcpu/,
  ],
  'no-gpu': [
    on(
      '[{ cpu: 4 }]',
      web(1, { containers: [{ ...container()[0], resources: { limits: { 'nvidia.com/gpu': 1 } } }] }, { noWait: true }),
      SOON,
    ),
    'fail',
    /nvidia.com\/gpu/,
  ],
};

export const ADDED = {
  'pending-pod-moves-in': [on(1, web(1), 'drain: 1', 'addNode: {}', '{ expect: runsOn, node: 2 }'), 'pass'],
  'start-up-taint-stays': [on(1, web(1), 'drain: 1', STARTING, SOON), 'fail', /agent-not-ready/],
  'start-up-taint-goes': [
    stepFile(
      web(1),
      agent({ tolerations: [{ key: 'agent-not-ready', operator: 'Exists' }] }),
      'drain: 1',
      STARTING,
      '{ expect: runsOn, pod: agent, node: [1, 2] }',
      '{ expect: pending, pod: web, for: 1s }',
      '{ untaint: agent-not-ready, node: pool=web }',
      '{ expect: runsOn, pod: web, node: 2 }',
    ),
    'pass',
  ],
  'born-with-no-execute': [
    stepFile(
      agent(tolerating('starting', 2)),
      "addNode: { taints: 'starting:NoExecute' }",
      '{ expect: evicted, node: 2 }',
      '{ untaint: starting, node: 2 }',
    ),
    'pass',
  ],
  'new-node-too-small': [
    on(1, web(1, requesting({ cpu: '3' })), 'addNode: { cpu: 2 }', 'drain: 1', SOON),
    'fail',
    /requests 3 CPUs/,
  ],
  'empty-new-node-drained': [on(2, web(1), 'keepReady: 1', 'addNode: {}', 'drain: 3', READY), 'pass'],
  'all-has-the-new-node': [
    on(2, web(2, APART), 'addNode: {}', '{ taint: "a:NoExecute", node: all }', SOON),
    'fail',
    /a:NoExecute/,
  ],
  'new-node-fails': [
    on(
      1,
      web(1, tolerating('node.kubernetes.io/unreachable', 1)),
      'addNode: {}',
      'drain: 1',
      READY,
      'uncordon: 1',
      '{ failNode: silent, node: 2 }',
      'expect: evicted',
    ),
    'pass',
  ],
};

const [DISK, MEMORY] = ['failNode: disk-pressure', 'failNode: memory-pressure'];
export const PRESSURE = {
  'budget-does-not-help': [
    on(2, web(1), budget('web', { minAvailable: 1 }), 'keepReady: 1', DISK),
    'fail',
    /to keep 1 ready pod/,
  ],
  'replaced-elsewhere': [on(2, web(1), DISK, 'wait: evicted', 'expect: evicted', READY), 'pass'],
  'member-replaced': [on(2, db(1), MEMORY, 'expect: evicted', READY), 'pass'],
  'bare-pod-fails': [
    on(1, 'run: p', MEMORY, 'expect: running'),
    'fail',
    /evicted by its kubelet.*low on resource: memory/,
  ],
  'nowhere-to-go': [on(1, web(1), DISK, SOON), 'fail', /node.kubernetes.io\/disk-pressure/],
  'back-after-recovery': [on(1, web(1), DISK, MEMORY, 'expect: pending', 'recoverNode: 1', READY), 'pass'],
  'requests-memory': [
    on(1, web(1, requesting({ memory: '1Gi' })), 'keepReady: 1', MEMORY, '{ expect: ready, for: 1s }'),
    'pass',
  ],
  'critical-pod-stays': [
    on(1, agent({ priorityClassName: 'system-node-critical' }), 'keepReady: 1', DISK, '{ expect: ready, for: 1s }'),
    'pass',
  ],
  'daemon-back-under-memory-pressure': [on(1, agent(), MEMORY, 'expect: evicted', READY), 'pass'],
  'daemon-refused-under-disk-pressure': [on(1, agent(), DISK, SOON), 'fail', /agent/],
  'best-effort-refused': [on(1, deployment('a', 1), MEMORY, 'run: p'), 'error', /MemoryPressure/],
  'burstable-admitted': [
    on(1, 'run: a', MEMORY, barePod('p', requesting({ cpu: '1' })), '{ expect: running, pod: p, for: 1s }'),
    'pass',
  ],
  'tolerates-everything': [on(1, web(1, { tolerations: [{ operator: 'Exists' }] }), DISK, SOON), 'fail', /web/],
};

export const SCRIPTS = {
  'script-adds-a-node': [
    `const agent = await t.daemonSet();
    const node = await t.addNode({ labels: { pool: 'new' }, taints: ['starting:NoSchedule'], memory: '1Gi' });
    expect(node.taints).to.include('starting:NoSchedule');
    expect(await t.nodes('pool=new')).to.eql([node]);
    await node.untaint('starting');
    await expect(agent).to.runOn(await t.nodes());
    await node.fail('memory-pressure');
    expect(node.taints).to.include('node.kubernetes.io/memory-pressure:NoSchedule');
    await node.recover();
    expect(node.taints.join()).not.to.include('pressure');`,
    'pass',
  ],
};
