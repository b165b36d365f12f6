// Does `rehearse` predict what happens? It copies a kind cluster, and then kubectl drains that cluster's workers and
// Docker pauses one. What became of each workload is read from its pods, with none of evictest's rules.
import { Api } from '#lib/kube/client/api.js';
import { execa } from 'execa';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { apart, app, budget, HOST, inNamespace, list, spread, ZONE } from '../rehearse/inputs.js';
import { evictest, folderWith, until } from '../support/cli.js';
import { buildSmallImage, SMALL_IMAGE } from './small-image.js';

const NAME = `evictest-rehearse-${process.pid}`;
const WORKERS = ['worker', 'worker2', 'worker3'].map((name) => `${NAME}-${name}`);
const [LOST] = WORKERS;

const brief = ['not-ready', 'unreachable'].map((key) => ({
  key: `node.kubernetes.io/${key}`,
  operator: 'Exists',
  effect: 'NoExecute',
  tolerationSeconds: 5,
}));
const web = (replicas, { pod, container, ...rest } = {}) =>
  app('web', replicas, {
    ...rest,
    pod: { tolerations: brief, ...pod },
    container: { image: SMALL_IMAGE, ...container },
  });
const guarded = (...args) => [web(...args), budget('web')];
const pair = { nodeSelector: { pool: 'pair' } };
const everywhere = spread('web', HOST, 'Honor');
const finished = {
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name: 'migrate' },
  spec: {
    template: {
      metadata: { labels: { app: 'web' } },
      spec: {
        restartPolicy: 'Never',
        nodeName: WORKERS[2],
        containers: [{ name: 'main', image: SMALL_IMAGE, command: ['true'] }],
      },
    },
  },
};
const besideJob = () =>
  web(3, { labels: { part: 'web' }, pod: everywhere, selector: { matchLabels: { part: 'web' } } });

const HEALTHY = {
  'over-nodes': guarded(3, { pod: everywhere }),
  'over-zones': guarded(3, { pod: spread('web', ZONE, 'Honor') }),
  'pair-with-budget': guarded(2, { pod: { ...pair, ...everywhere } }),
  'slow-probe': guarded(2, {
    pod: { ...pair, ...everywhere },
    container: { readinessProbe: { exec: { command: ['true'] }, initialDelaySeconds: 8, periodSeconds: 5 } },
  }),
  'pre-stop': guarded(2, {
    pod: { ...pair, ...everywhere },
    container: { lifecycle: { preStop: { exec: { command: ['sleep', '3'] } } } },
  }),
  'apart-with-room': guarded(2, { pod: apart('web') }),
  'min-available': [web(2, { pod: { ...pair, ...everywhere } }), budget('web', { minAvailable: 1 })],
  'three-without-budget': [web(3, { pod: everywhere })],
  'job-beside-a-number': [besideJob(), finished, budget('web', { minAvailable: 2 })],
  'daemon-set': [web(0, { kind: 'DaemonSet' })],
};
/** These start on the node that is lost. */
const ON_ONE_NODE = {
  'one-replica': [web(1)],
  'one-node': guarded(2),
  'stateful-one': [web(1, { kind: 'StatefulSet' })],
  'bare-pod': [{ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'web' }, spec: web(1).spec.template.spec }],
};
const AILING = {
  'pair-without-budget': [web(2, { pod: { ...pair, ...everywhere } })],
  'tight-budget': [web(3, { pod: everywhere }), budget('web', { minAvailable: 3 })],
  'two-budgets': [...guarded(3, { pod: everywhere }), budget('more', { minAvailable: 1 }, 'web')],
  'job-under-budget': [besideJob(), finished, budget('web')],
  'apart-without-room': guarded(3, { pod: apart('web') }),
  'tolerates-for-ever': guarded(3, {
    pod: { ...everywhere, tolerations: [{ operator: 'Exists', effect: 'NoExecute' }] },
  }),
};
const CASES = { ...HEALTHY, ...ON_ONE_NODE, ...AILING };

const KIND = {
  kind: 'Cluster',
  apiVersion: 'kind.x-k8s.io/v1alpha4',
  nodes: [
    { role: 'control-plane' },
    ...WORKERS.map((_, index) => ({
      role: 'worker',
      labels: { [ZONE]: 'abc'[index], pool: index < 2 ? 'pair' : 'other' },
    })),
  ],
};
const folder = folderWith({ 'kind.json': JSON.stringify(KIND) });
const kubeconfig = join(folder, 'kubeconfig');
const kubectl = (args, options) => execa('kubectl', ['--kubeconfig', kubeconfig, ...args], options);
let api;

const isReady = ({ metadata, status }) =>
  !metadata.deletionTimestamp && status.conditions?.some((one) => one.type === 'Ready' && one.status === 'True');
const allPods = async () =>
  (await api.list('/api/v1/pods')).items.filter(
    ({ metadata }) => metadata.namespace in CASES && metadata.name.startsWith('web'),
  );

/** How many ready pods each case has, apart from those on a node. */
async function readyCounts(without) {
  const pods = (await allPods()).filter((pod) => isReady(pod) && pod.spec.nodeName !== without);
  return Object.fromEntries(
    Object.keys(CASES).map((id) => [id, pods.filter(({ metadata }) => metadata.namespace === id).length]),
  );
}

async function untilQuiet(ms = 15_000) {
  for (let [last, since] = ['', performance.now()]; performance.now() - since < ms; await setTimeout(500)) {
    const state = JSON.stringify((await allPods()).map((pod) => [pod.metadata.uid, pod.spec.nodeName, isReady(pod)]));
    if (state !== last) [last, since] = [state, performance.now()];
  }
}

async function install() {
  await kubectl(['delete', 'namespace', '--ignore-not-found', ...Object.keys(CASES)]);
  const create = async (cases) => {
    const namespaces = Object.keys(cases).map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }));
    await kubectl(['create', '-f', '-'], { input: list(namespaces) });
    for (const id of Object.keys(cases))
      await until(() => api.get(`/api/v1/namespaces/${id}/serviceaccounts/default`).catch(() => undefined));
    await kubectl(['create', '-f', '-'], {
      input: list(...Object.entries(cases).map(([id, objects]) => inNamespace(id, objects))),
    });
    const wanted = (id) => cases[id][0].spec.replicas ?? (cases[id][0].kind === 'Pod' ? 1 : WORKERS.length);
    await until(
      async () => Object.entries(await readyCounts()).every(([id, count]) => !cases[id] || count === wanted(id)),
      300_000,
    );
  };
  await kubectl(['cordon', ...WORKERS.slice(1)]);
  await create(ON_ONE_NODE);
  await kubectl(['uncordon', ...WORKERS.slice(1)]);
  await create({ ...HEALTHY, ...AILING });
  await untilQuiet(5000);
}

async function predicted(disruption, selector) {
  const { run, all } = await evictest([
    'rehearse',
    '--kubeconfig',
    kubeconfig,
    '--node-selector',
    selector,
    '--skip-fixes',
  ]);
  if (!run?.problems || run.unknown.some(({ namespace }) => namespace in CASES)) throw new Error(all);
  return (id) =>
    run.problems.find((one) => one.namespace === id && one.disruption === disruption)?.outcome ?? 'stays up';
}

/** `disturb` answers with the cases that blocked it. */
async function observed(disturb, lost) {
  const [before, down, watching] = [await readyCounts(), new Set(), new AbortController()];
  const looking = (async () => {
    for (; !watching.signal.aborted; await setTimeout(200))
      for (const [id, count] of Object.entries(await readyCounts(lost))) if (count === 0) down.add(id);
  })();
  const blocked = await disturb().finally(() => watching.abort());
  await looking;
  const after = await readyCounts(lost);
  const wanted = (id) => before[id] - Number(!!lost && CASES[id][0].kind === 'DaemonSet');
  return (id) => (blocked.has(id) ? 'blocks' : after[id] < wanted(id) ? 'stuck' : down.has(id) ? 'down' : 'stays up');
}

async function upgrade() {
  const blocked = new Set();
  for (const node of WORKERS) {
    const { stderr } = await kubectl(
      ['drain', node, '--ignore-daemonsets', '--force', '--delete-emptydir-data', '--timeout=60s'],
      { reject: false },
    );
    for (const [, id] of stderr.matchAll(
      /error when evicting pods\/"web[^"]*" -n "([^"]+)": (?:global timeout|This pod has more)/g,
    ))
      blocked.add(id);
    await untilQuiet();
    await kubectl(['uncordon', node]);
    await untilQuiet();
  }
  return blocked;
}

async function pause() {
  await execa('docker', ['pause', LOST]);
  await until(async () =>
    (await api.get(`/api/v1/nodes/${LOST}`)).spec.taints?.some(({ effect }) => effect === 'NoExecute'),
  );
  await untilQuiet(25_000);
  return new Set();
}

await buildSmallImage();
const image = process.env.EVICTEST_NODE_IMAGE ? ['--image', process.env.EVICTEST_NODE_IMAGE] : [];
try {
  await execa('kind', [
    'create',
    'cluster',
    '--name',
    NAME,
    '--config',
    join(folder, 'kind.json'),
    '--kubeconfig',
    kubeconfig,
    ...image,
  ]);
  await execa('kind', ['load', 'docker-image', '--name', NAME, SMALL_IMAGE]);
  await kubectl(['wait', '--for=condition=Ready', 'node', '--all', '--timeout=120s']);
  api = await Api.connect({ kubeconfig });
  await install();
  const ofUpgrade = [await predicted('upgrade', 'pool'), await observed(upgrade)];
  await install();
  const ofLoss = [await predicted('node-loss', `${HOST}=${LOST}`), await observed(pause, LOST)];

  const wrong = Object.keys(CASES).filter((id) => {
    const answers = [ofUpgrade, ofLoss].map((both) => both.map((answer) => answer(id)));
    const isHealthy = answers.every(([, real]) => real === 'stays up');
    const isRight = answers.every(([prediction, real]) => prediction === real) && isHealthy === id in HEALTHY;
    const [first, second] = answers.map(([prediction, real]) =>
      prediction === real ? real : `${real}, but predicted: ${prediction}`,
    );
    console.log(`${isRight ? 'ok' : 'WRONG'} ${id}: in the upgrade ${first}; with the paused node ${second}`);
    return !isRight;
  });
  console.log(`${Object.keys(CASES).length - wrong.length} of ${Object.keys(CASES).length} agree`);
  if (wrong.length > 0) process.exitCode = 1;
} finally {
  api?.close();
  await execa('docker', ['unpause', LOST], { reject: false });
  await execa('kind', ['delete', 'cluster', '--name', NAME, '--kubeconfig', kubeconfig]);
}
