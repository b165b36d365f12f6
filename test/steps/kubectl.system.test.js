import { Recorder } from '#lib/kube/recorder/recorder.js';
import { formatTaint } from '#lib/model/kubernetes/taint.js';
import { shapeOf } from '#lib/steps/shape.js';
import { expect } from 'chai';
import { execa } from 'execa';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { evictest, folderWith, until } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { installKubectl } from '../support/kubectl.js';
import { ACCEPTED, FAILED, FILES, REFUSED } from './kubectl-cases.js';
import { load } from './load.js';

const POOLS = ['a', 'b'];
const PODS = '/api/v1/namespaces/default/pods';
const CORDON = 'node.kubernetes.io/unschedulable:NoSchedule';
const RUN = [...ACCEPTED, ...FAILED.map((lines) => lines.slice(0, -1))];

function stepFileOf(lines) {
  const nodes = POOLS.map((pool) => ({ labels: { pool } }));
  return JSON.stringify({ nodes, steps: [...lines.map((line) => `kubectl ${line}`), { wait: 'budget' }] });
}

/** The taints of each pool, and what became of the first pod of each name. `pods` are in the order of their creation. */
function outcomeOf(taintsByPool, pods) {
  const fates = {};
  for (const { name, pool, grace } of pods)
    fates[name.replace(/^agent-.*/, 'agent')] ??=
      `${pool ?? 'no node'}: ${grace === undefined ? 'stays' : `${grace} s`}`;
  const own = (taints) => taints.filter(({ key }) => key !== 'evictest/fence').map(formatTaint);
  return { taints: POOLS.map((pool) => own(taintsByPool[pool]).sort()), fates };
}

describe('pasted lines, beside real kubectl on the same cluster', () => {
  const claim = stepFileOf(['apply -f disk.yaml', 'drain worker-1 --force']);
  const cwd = folderWith({
    ...FILES,
    'claim.json': claim,
    ...Object.fromEntries(RUN.map((lines, i) => [`${i}.json`, stepFileOf(lines)])),
  });
  /** By UID: each pod as it was last seen, and the grace period with which it was first deleted. */
  const seen = new Map();
  let cluster, recorder, kubectl, ours;

  before(async function () {
    kubectl = await installKubectl(this);
    cluster = await startCluster();
    recorder = new Recorder(cluster.api);
    recorder.onPod = ({ metadata: { uid, name, namespace, deletionGracePeriodSeconds }, spec }, gone) => {
      const grace = seen.get(uid)?.grace ?? deletionGracePeriodSeconds ?? (gone ? 0 : undefined);
      seen.set(uid, { name, namespace, node: spec.nodeName, grace, gone });
    };
    await recorder.start();
    const files = [...RUN.map((_, index) => `${index}.json`), 'claim.json'];
    ours = await evictest(['run', ...files, '--kubeconfig', cluster.kubeconfig, '--simulated-nodes'], { cwd });
    for (const [index, pool] of POOLS.entries()) await cluster.addNode(`worker-${index + 1}`, { labels: { pool } });
  });
  after(() => (recorder?.stop(), cluster?.stop()));

  function ourOutcome(id) {
    const lines = readFileSync(join(ours.out, ours.results[id].history), 'utf8').trim().split('\n');
    const [poolOf, taints, pods] = [{}, {}, new Map()];
    for (const entry of lines.map((line) => JSON.parse(line))) {
      if (entry.type === 'end') break;
      if (entry.type === 'node') taints[(poolOf[entry.node] ??= entry.traits?.labels.pool)] = entry.taints;
      if (entry.type !== 'pod') continue;
      const grace = entry.deleting || entry.gone ? seen.get(entry.uid).grace : undefined;
      pods.set(entry.uid, { name: entry.pod, pool: poolOf[entry.node], grace });
    }
    return outcomeOf(taints, pods.values());
  }

  const readNodes = async () => (await cluster.api.list('/api/v1/nodes', { labelSelector: 'pool' })).items;
  const isCordonShown = ({ spec }) => !!spec.unschedulable === !!spec.taints?.map(formatTaint).includes(CORDON);

  /** Each workload has its pod, each pod runs or has no node to go to, and the watch has shown all that. */
  async function isAtRest() {
    const { api } = cluster;
    const lists = ['statefulsets', 'daemonsets'].map((kind) => api.list(`/apis/apps/v1/namespaces/default/${kind}`));
    const owners = (await Promise.all(lists)).flatMap(({ items }) => items);
    const { items: pods } = await api.list(PODS);
    const isOrphan = ({ metadata }) =>
      metadata.ownerReferences?.some(({ uid }) => !owners.some((one) => one.metadata.uid === uid));
    const isDecided = ({ status }) => status.phase !== 'Pending' || status.conditions?.[0].reason === 'Unschedulable';
    const isRolledOut = ({ metadata, spec: { replicas }, status }) =>
      replicas === undefined ||
      (status.observedGeneration === metadata.generation &&
        status.replicas === replicas &&
        status.updatedReplicas === replicas);
    const isSeen = ({ metadata: { uid, deletionTimestamp }, spec }) =>
      seen.has(uid) && seen.get(uid).node === spec.nodeName && (!deletionTimestamp || seen.get(uid).grace >= 0);
    return (
      owners.every(({ metadata }) => pods.some((pod) => pod.metadata.labels.app === metadata.name)) &&
      owners.every(isRolledOut) &&
      pods.every((pod) => isDecided(pod) && isSeen(pod) && !isOrphan(pod)) &&
      [...seen.values()].filter(({ namespace, gone }) => namespace === 'default' && !gone).length === pods.length &&
      (await readNodes()).every(isCordonShown)
    );
  }

  /** Types the lines into a shell, until one fails. */
  async function withKubectl(lines) {
    const env = { KUBECONFIG: cluster.kubeconfig, HOME: dirname(cwd), PROGRAM: kubectl.file };
    for (const [index, line] of lines.entries()) {
      const { exitCode, stderr } = await execa('sh', ['-c', `"$PROGRAM" ${line}`], {
        cwd,
        env,
        reject: false,
        timeout: 60_000,
      });
      await until(isAtRest);
      if (exitCode !== 0) return { failedAt: index, stderr };
    }
    return {};
  }

  async function kubectlsOutcome() {
    const nodes = await readNodes();
    const poolOf = (name) => nodes.find(({ metadata }) => metadata.name === name)?.metadata.labels.pool;
    const pods = [...seen.values()].filter(({ namespace }) => namespace === 'default');
    return outcomeOf(
      Object.fromEntries(nodes.map(({ metadata, spec }) => [metadata.labels.pool, spec.taints ?? []])),
      pods.map((pod) => ({ ...pod, pool: poolOf(pod.node) })),
    );
  }

  afterEach(async () => {
    const { api } = cluster;
    for (const kind of ['statefulsets', 'daemonsets']) await api.delete(`/apis/apps/v1/namespaces/default/${kind}`);
    await api.patch(`${PODS}/held`, { metadata: { finalizers: null } }).catch(() => undefined);
    await until(async () => {
      await api.delete(PODS, { gracePeriodSeconds: 0 });
      return (await isAtRest()) && (await api.list(PODS)).items.length === 0;
    });
    for (const { metadata } of await readNodes())
      await api.patch(`/api/v1/nodes/${metadata.name}`, {
        metadata: { labels: { disk: null } },
        spec: { taints: null, unschedulable: null },
      });
    await until(isAtRest);
    for (const [uid, { namespace }] of seen) if (namespace === 'default') seen.delete(uid);
  });

  for (const [index, lines] of RUN.entries()) {
    const words = FAILED[index - ACCEPTED.length]?.at(-1);
    it(`${words ? 'fails' : 'does the same'} for: ${lines.join('; ')}`, async () => {
      const { failedAt, stderr } = await withKubectl(lines);
      expect(failedAt, stderr).to.equal(words && lines.length - 1);
      const result = ours.results[index];
      expect(result?.verdict, JSON.stringify(result) ?? ours.all).to.equal(words ? 'fail' : 'pass');
      expect(ourOutcome(index)).to.deep.equal(await kubectlsOutcome());
      if (words) expect(result.violations[0].observed).to.match(words);
    });
  }

  it('names what --ignore-not-found has passed over, if no manifest has that name', () => {
    const { remarks } = ours.results[RUN.findIndex(([first]) => first.startsWith('delete --ignore-not-found'))];
    const names = remarks.flatMap((remark) => /There was no (\S+)/.exec(JSON.stringify(remark))?.[1] ?? []);
    expect(names).to.include('pod/never').and.not.include('pod/web');
  });

  it('needs no --delete-emptydir-data for the emptyDir that evictest puts in place of a claim', () => {
    expect(ours.results.claim.remarks.join()).to.include('in place of each claim');
    expect(ourOutcome('claim').fates).to.deep.equal({ disk: 'a: 7 s' });
  });

  for (const line of [
    'run web --image=example.invalid/a:1 --restart=Never --port 80 --env A=b=c --command -- sh -c "sleep 5"',
    'run web --image example.invalid/a --labels a=b,c=d -- sleep 5',
    'create deployment web --image=example.invalid/my-app:1 --replicas=3 --port=80 -- sleep 5',
    `run web --image=example.invalid/a -- sh -c 'while true; do echo "$(date)" > /tmp/a; done' "a|b"`,
    'create pdb web --selector=app=web --min-available=50%',
    "create poddisruptionbudget web --selector 'app in (a,b)' --max-unavailable 1",
  ])
    it(`makes the manifest that kubectl makes for: ${line}`, async () => {
      const command = `"$PROGRAM" ${line.replace(' web ', ' web --dry-run=client -o json ')}`;
      const env = { KUBECONFIG: cluster.kubeconfig, HOME: dirname(cwd), PROGRAM: kubectl.file };
      const theirs = JSON.parse((await execa('sh', ['-c', command], { env })).stdout, (key, value) =>
        ['status', 'creationTimestamp', 'resources', 'strategy', 'dnsPolicy'].includes(key) ? undefined : value,
      );
      expect(shapeOf({ steps: [`kubectl ${line}`] }).operations[0].written.create).to.eql(theirs);
    });

  for (const lines of REFUSED)
    it(`refuses, as kubectl does: ${lines.at(-1)}`, async () => {
      expect((await withKubectl(lines)).failedAt).to.equal(lines.length - 1);
      const steps = ['run: first', ...lines.map((line) => JSON.stringify(`kubectl ${line}`))];
      const text = `nodes: [{ labels: { pool: a } }, { labels: { pool: b } }]\nsteps:\n- ${steps.join('\n- ')}`;
      const place = new RegExp(`^(steps\\.yaml:${steps.length + 2}|(typo|nameless|abroad)\\.yaml:\\d+):`);
      expect(() => load(text, FILES)).to.throw(place);
    });
});
