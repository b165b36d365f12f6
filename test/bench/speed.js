import { lagsOf } from '#lib/report/wording.js';
import { execa } from 'execa';
import { setTimeout } from 'node:timers/promises';
import { evictest, start } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { percentile, seconds } from './measure.js';

async function timeSuite(suite) {
  const [began, run] = [performance.now(), start(['run', '--suite', suite])];
  let readyMs;
  run.child.stdout.on('data', (text) => /^Running/m.test(text) && (readyMs ??= performance.now() - began));
  const {
    durationMs,
    exitCode,
    run: { results },
  } = await run.done;
  const longestMs = 1000 * Math.max(...results.map((result) => result.seconds));
  // The pods of a scenario with many evictions wait for each other by design.
  const lags = lagsOf(results.filter(({ evictions }) => evictions.length < 20));
  return {
    durationMs,
    longestMs,
    lagMs: percentile(lags, 0.5),
    floorMs: readyMs + longestMs,
    green: exitCode === 0,
    count: results.length,
  };
}

export async function benchSuites() {
  const rows = [];
  for (const [suite, limit] of [
    ['core', 25],
    ['races', 60],
    ['devices', 45],
    ['nightly', 90],
  ]) {
    const { durationMs, longestMs, lagMs, floorMs, green, count } = await timeSuite(suite);
    const measured = `${seconds(durationMs)}${green ? '' : ', not green'}`;
    rows.push({
      what: `the ${suite} suite (${count} scenarios), command to exit`,
      target: `${limit} s`,
      measured,
      met: green && durationMs <= limit * 1000,
    });
    if (suite === 'nightly')
      rows.push({
        what: 'the nightly suite against its longest scenario',
        target: '1.7 times, with a median lag of 50 ms',
        measured: `${(durationMs / longestMs).toFixed(2)} times ${seconds(longestMs)}, ${Math.round(lagMs)} ms`,
        met: durationMs <= 1.7 * longestMs && lagMs <= 50,
      });
    if (suite !== 'core') continue;
    const ratio = durationMs / floorMs;
    rows.push({
      what: 'the core suite against its floor',
      target: '1.25 times',
      measured: `${ratio.toFixed(2)} times ${seconds(floorMs)}`,
      met: ratio <= 1.25,
    });
  }
  return rows;
}

export async function benchHelp() {
  const times = [];
  for (let round = 0; round < 9; round += 1) times.push((await evictest(['--help'])).durationMs);
  const median = percentile(times, 0.5);
  return [
    { what: '`--help`, median of 9', target: '300 ms', measured: `${Math.round(median)} ms`, met: median <= 300 },
  ];
}

/** The seven scenarios as a script would do them: each pod's tolerations, the taints, and what it sleeps between its checks. */
const limit = (key, tolerationSeconds) => ({ key, operator: 'Exists', effect: 'NoExecute', tolerationSeconds });
const CASES = {
  untolerated: { pods: [[]], sleeps: [0] },
  'tolerated-forever': { pods: [[limit('a', 2)], [limit('a')]], sleeps: [2, 4] },
  'finite-toleration': { pods: [[limit('a', 5)]], sleeps: [5] },
  'untaint-cancels': { pods: [[limit('a', 1)], [limit('a', 6)]], sleeps: [1, 7], untaintsEarly: true },
  'shortest-toleration': {
    pods: [
      [limit('a', 3), limit('b', 8)],
      [limit('a', 8), limit('b', 3)],
    ],
    sleeps: [3],
    taints: ['a', 'b'],
  },
  'only-untolerating-evicted': {
    pods: [[], [limit('a')], [limit('b')], [limit('a'), limit('b')]],
    sleeps: [0, 4],
    taints: ['a', 'b'],
  },
  'disruption-condition': { pods: [[]], sleeps: [0] },
};

/** One case after another on one node. It sleeps out the 2 s budget before it looks for an eviction, as it cannot watch. */
async function plainScript(kubeconfig) {
  const kubectl = (args, input) => execa('kubectl', ['--kubeconfig', kubeconfig, ...args], { input });
  await kubectl(['create', 'namespace', 'plain']);
  for (const {
    pods,
    sleeps: [untilDue, thenSurvives],
    taints = ['a'],
    untaintsEarly,
  } of Object.values(CASES)) {
    const items = pods.map((tolerations, index) => {
      const spec = { nodeName: 'worker-1', tolerations, containers: [{ name: 'main', image: 'example.invalid/idle' }] };
      return { apiVersion: 'v1', kind: 'Pod', metadata: { name: `p${index}`, namespace: 'plain' }, spec };
    });
    const taint = (suffix) =>
      kubectl(['taint', 'node', 'worker-1', ...taints.map((key) => `${key}:NoExecute${suffix}`)]);
    const look = async () => (await kubectl(['get', 'pods', '-n', 'plain', '-o', 'name'])).stdout;
    await kubectl(['create', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
    await kubectl(['wait', '-n', 'plain', '--for=condition=Ready', 'pods', '--all']);
    await taint('');
    await setTimeout(1000 * (untilDue + 2));
    if ((await look()).includes('pod/p0')) throw new Error('the plain script saw no eviction');
    if (untaintsEarly) await taint('-');
    if (thenSurvives) await setTimeout(1000 * thenSurvives).then(look);
    if (!untaintsEarly) await taint('-');
    await kubectl(['delete', 'pods', '-n', 'plain', '--all']);
  }
  await kubectl(['delete', 'namespace', 'plain']);
}

export async function benchAgainstKubectl() {
  const what = 'seven e2e cases, against a script of kubectl and sleep';
  const target = '4 times faster';
  if ((await execa('kubectl', ['version', '--client'], { reject: false })).failed)
    return [{ what, target, measured: 'not measured: no kubectl' }];
  const cluster = await startCluster({ nodes: 7 });
  try {
    const began = performance.now();
    await plainScript(cluster.kubeconfig);
    const plainMs = performance.now() - began;
    const { durationMs, exitCode } = await evictest(['run', ...Object.keys(CASES), ...cluster.flags]);
    const ratio = plainMs / durationMs;
    return [
      {
        what,
        target,
        measured: `${ratio.toFixed(1)} times: ${seconds(durationMs)} against ${seconds(plainMs)}`,
        met: exitCode === 0 && ratio >= 4,
      },
    ];
  } finally {
    await cluster.stop();
  }
}
