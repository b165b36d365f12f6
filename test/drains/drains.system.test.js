import { expect } from 'chai';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { evictest, folderWith } from '../support/cli.js';
import { OUT } from './bug-histories.js';
import { apart, budget, pod, workload } from './manifests.js';

const web = (replicas, more) => ({ create: workload('Deployment', 'web', { replicas }, more) });
const UNREACHABLE = 'node.kubernetes.io/unreachable:NoExecute';
const quick = { timeout: '2s' };

const FILES = {
  blocked: [web(2), budget('strict', 2), { drain: 1, ...quick }],
  'expected-blocked': [web(2), budget('strict', 2), { drain: 1, blocked: true, ...quick }],
  'not-blocked': [web(1), { drain: 1, blocked: true, ...quick }],
  'two-budgets': [web(2), budget('one', 0), budget('two', 0), { drain: 1 }],
  unmanaged: [
    { run: 'bare', labels: { app: 'web' } },
    { create: { ...budget('odd').create, spec: { maxUnavailable: 1, selector: { matchLabels: { app: 'web' } } } } },
    { evict: 'bare', blocked: true, ...quick },
  ],
  'comes-back': [web(1, { tolerations: [{ operator: 'Exists' }] }), { drain: 1 }, { expect: 'ready' }],
  finalizer: [{ create: pod('held', { finalizers: ['example.com/hold'] }) }, { evict: 'held', ...quick }],
  'dead-node': [{ run: 'db' }, { failNode: 'not-ready' }, { drain: 1, blocked: true, ...quick }],
  daemonset: [{ create: workload('DaemonSet', 'agent') }, { run: 'bare' }, { drain: 1 }, { run: 'bare' }],
  'evict-one': [web(3), budget('strict', 2), { evict: 'web', count: 1 }, { expect: 'ready' }],
  'evict-member': [{ create: workload('StatefulSet', 'db', { replicas: 2 }) }, { evict: 'db-1' }, { expect: 'ready' }],
  rolling: {
    nodes: [{ count: 3, labels: { pool: 'web' } }],
    steps: [web(3), budget('strict', 2), { keepReady: 2 }, { drain: 'pool=web' }, { expect: 'ready' }],
  },
  'rolling-full': { nodes: 2, steps: [web(2, apart('web')), { drain: [1, 2] }, { expect: 'ready' }] },
  'rolling-stuck': {
    nodes: 2,
    steps: [web(2), { taint: 'full:NoSchedule', node: [1, 2] }, { drain: [1, 2], ...quick }],
  },
  'job-finishes': [
    { create: workload('Job', 'batch', { completions: 2 }, { restartPolicy: 'Never' }) },
    { finish: 'batch' },
    { finish: 'batch', failed: true },
  ],
  restarts: [
    { create: workload('Job', 'batch', {}, { restartPolicy: 'OnFailure' }) },
    { run: 'server' },
    { finish: 'batch', failed: true },
    { finish: 'server', restart: true },
  ],
  'ends-always': [{ run: 'server' }, { finish: 'server' }],
  'deleted-node': {
    nodes: 2,
    steps: [{ run: 'timed', tolerates: 'a:NoExecute for 2s' }, { taint: 'a:NoExecute' }, { deleteNode: 1 }],
  },
  'ready-again': [
    web(1),
    { failNode: 'silent' },
    { wait: '500ms' },
    { recoverNode: 1 },
    { expect: 'ready' },
    { expect: 'status', status: { readyReplicas: 1 } },
  ],
  withdrawn: [
    { run: 'db', gracePeriodSeconds: 300, tolerates: UNREACHABLE },
    { run: 'spared', gracePeriodSeconds: 300, tolerates: [UNREACHABLE, `${OUT}:NoExecute`] },
    { failNode: 'silent' },
    { taint: `${OUT}=nodeshutdown:NoExecute` },
    { wait: 'evicted', pod: 'db' },
    { holdWatch: 'node', for: '25s' },
    { untaint: OUT },
    // The collector may have had its round while the taint was on. This pod was not Terminating then.
    { wait: '500ms' },
    { delete: 'spared' },
  ],
  gated: [{ create: pod('gated', {}, { readinessGates: [{ conditionType: 'example.com/open' }] }) }, { wait: '1s' }],
};

const SCRIPT = `import { expect, scenario } from 'evictest';
scenario('containers', {}, async (t) => {
  const idle = (name, more) => ({ name, image: 'example.invalid/idle:1', ...more });
  const initContainers = [idle('setup'), idle('proxy', { restartPolicy: 'Always' })];
  const spec = { initContainers, containers: [idle('main')] };
  const [pod] = await t.create({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'p' }, spec });
  await pod.finish({ restart: true });
  const { status } = await t.api.readNamespacedPod({ name: 'p', namespace: t.namespace });
  expect(status.initContainerStatuses.map(({ state }) => !!state.running)).to.deep.equal([false, true]);
  expect(status.containerStatuses[0]).to.include({ restartCount: 1, ready: true });
  await t.drain(await t.nodes());
  expect(pod.gone).to.equal(true);
});`;

describe('drains, evictions, finished pods and deleted nodes, on a real control plane', () => {
  let outcome;
  before(async () => {
    const files = Object.entries(FILES).map(([id, file]) => [
      `${id}.yaml`,
      JSON.stringify(Array.isArray(file) ? { steps: file } : file),
    ]);
    const all = { ...Object.fromEntries(files), 'containers.ts': SCRIPT };
    outcome = await evictest(['run', ...Object.keys(all)], { cwd: folderWith(all) });
    expect(outcome.run?.results, outcome.all).to.have.length(Object.keys(all).length);
  });

  function resultOf(id, verdict) {
    const result = outcome.results[id];
    expect(result?.verdict, outcome.all).to.equal(verdict);
    const lines = readFileSync(join(outcome.out, result.history), 'utf8').trim().split('\n');
    const entries = lines.map((line) => JSON.parse(line));
    const said = [...result.violations.map(({ message }) => message), ...result.remarks].join('\n');
    const of = (type) => entries.filter((entry) => entry.type === type);
    const actions = (...verbs) => of('action').filter(({ verb }) => verbs.includes(verb));
    return { ...result, said, actions, pods: of('pod'), nodes: of('node') };
  }

  it('fails a drain that a budget blocks, names the budget, and has tried again', () => {
    const { said, actions, pods } = resultOf('blocked', 'fail');
    expect(said).to.include('blocked by the disruption budget strict, which needs 2 healthy pods and has 2');
    expect(actions('evict')).to.have.length.above(4);
    expect(pods.filter(({ deleting }) => deleting)).to.deep.equal([]);
  });

  it('passes a drain that is expected to be blocked only if it is', () => {
    expect(resultOf('expected-blocked', 'pass').said).to.include('disruption budget strict');
    expect(resultOf('not-blocked', 'fail').said).to.match(/to be blocked .*; it finished in/);
  });

  it('gives up at once on a pod that is under two budgets', () => {
    const { said, actions } = resultOf('two-budgets', 'fail');
    expect(said).to.include('several disruption budgets (one and two)');
    expect(actions('evict')).to.have.length(2);
  });

  it('says why a budget never lets a bare pod go', () => {
    expect(resultOf('unmanaged', 'pass').said).to.include('counts only pods that have a controller');
  });

  it('warns of a pod that tolerates the cordon, and of no other', () => {
    expect(resultOf('comes-back', 'pass').said).to.include('A cordon is tolerated by web-');
    expect(resultOf('rolling', 'pass').said).not.to.include('A cordon is tolerated');
  });

  it('waits until a pod is gone, and says what holds it', () => {
    expect(resultOf('finalizer', 'fail').said).to.include('held by the finalizer example.com/hold');
    expect(resultOf('dead-node', 'pass').said).to.include('has no working kubelet');
  });

  it("passes over a DaemonSet's pod, and leaves one node cordoned", () => {
    const { said, actions } = resultOf('daemonset', 'pass');
    expect(actions('cordon', 'evict', 'uncordon').map(({ verb, pod }) => pod ?? verb)).to.deep.equal([
      'cordon',
      'bare',
    ]);
    expect(said).to.include('--force');
  });

  it('evicts only as many pods as it is told to', () => {
    expect(
      new Set(
        resultOf('evict-one', 'pass')
          .actions('evict')
          .map(({ uid }) => uid),
      ),
    ).to.have.length(1);
  });

  it('evicts one pod of a StatefulSet by its name', () => {
    const evicted = resultOf('evict-member', 'pass').actions('evict');
    expect(evicted.map(({ pod }) => pod)).to.deep.equal(['db-1']);
  });

  it('upgrades a pool node by node, each uncordoned when all pods are ready again', () => {
    const { actions, pods } = resultOf('rolling', 'pass');
    const turns = actions('cordon', 'uncordon');
    expect(turns.map(({ verb, node }) => `${verb} ${node.at(-1)}`)).to.deep.equal(
      [1, 2, 3].flatMap((number) => [`cordon ${number}`, `uncordon ${number}`]),
    );
    const readyAt = (time) => {
      const latest = new Map(pods.filter(({ at }) => at <= time).map((entry) => [entry.uid, entry]));
      return [...latest.values()].filter(({ ready, gone }) => ready && !gone).length;
    };
    expect(turns.map(({ at }) => readyAt(at))).to.deep.equal([3, 3, 3, 3, 3, 3]);
  });

  it('gives a node back early if a pod has no other, and stops if the pod still cannot run', () => {
    expect(resultOf('rolling-full', 'pass').said).to.include('had no other node');
    const { said, actions } = resultOf('rolling-stuck', 'fail');
    expect(said).to.match(/Deployment web to be ready again.*does not tolerate full:NoSchedule/);
    expect(actions('cordon').length).to.be.at.most(2);
  });

  it('ends a pod or restarts its containers, by its restartPolicy', () => {
    const endings = ({ pods }) => pods.map(({ phase }) => phase).filter((phase) => !/Pending|Running/.test(phase));
    expect([...new Set(endings(resultOf('job-finishes', 'pass')))]).to.deep.equal(['Succeeded', 'Failed']);
    const always = resultOf('ends-always', 'pass');
    expect([endings(always), always.said.includes('restartPolicy Always')]).to.deep.equal([['Succeeded'], true]);

    const restarts = resultOf('restarts', 'pass');
    expect(endings(restarts)).to.deep.equal([]);
    for (const { uid, at } of restarts.actions('finish')) {
      const later = restarts.pods.filter((entry) => entry.uid === uid && entry.at > at);
      expect(later.map(({ ready }) => !!ready)).to.deep.equal([false, true]);
    }
  });

  it('deletes a node, which does not stop a timer', () => {
    const { nodes, checked } = resultOf('deleted-node', 'pass');
    expect([nodes.filter(({ gone }) => gone).length, checked.evicted]).to.deep.equal([1, 1]);
  });

  it('watches on after out-of-service is withdrawn, and knows the force-delete that follows', () => {
    const { knownIssue, said, workloads } = resultOf('withdrawn', 'known');
    expect(workloads.map(({ terminating }) => terminating)).to.deep.equal([0, 0]);
    expect(knownIssue).to.equal('kubernetes/kubernetes#141887');
    expect(said).to.include('after the out-of-service taint was removed');
  });

  describe('the simulated kubelet', () => {
    it('makes a pod Ready again when its node recovers', () => {
      const readiness = resultOf('ready-again', 'pass').pods.map(({ ready }) => !!ready);
      expect(readiness.slice(-3)).to.deep.equal([true, false, true]);
    });

    it('runs a pod with a closed readiness gate, and does not call it Ready', () => {
      const { pods } = resultOf('gated', 'pass');
      expect([pods.at(-1).phase, pods.some(({ ready }) => ready)]).to.deep.equal(['Running', false]);
    });

    it('gives a final phase to a deleted pod that a finalizer holds', () => {
      expect(resultOf('finalizer', 'fail').pods.at(-1)).to.include({ phase: 'Succeeded', deleting: true });
    });

    it('reports init containers, sidecars and restarts', () => {
      resultOf('containers', 'pass');
    });
  });
});
