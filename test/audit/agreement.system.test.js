import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import fc from 'fast-check';
import { audit } from '#lib/commands/audit/audit.js';
import { workloadsOf } from '#lib/commands/audit/workload.js';
import { Watch } from '#lib/kube/recorder/watch.js';
import { EFFECTS, NOT_READY, UNREACHABLE } from '#lib/model/kubernetes/taint.js';
import { startCluster } from '../support/cluster.js';
import { NIGHTLY } from '../support/experiments.js';
import { addBareNodes, create, eventually, setTaints } from './bare-nodes.js';
import { auditJson, workload } from './command.js';

const SEED = 20;
/** Far enough apart that a slow controller is not taken for the next one. */
const STEP_SECONDS = 5;
const PODS = '/api/v1/namespaces/default/pods';

const oneOf = fc.constantFrom;
const taint = fc.record({
  key: oneOf('a', 'b'),
  value: oneOf('', '1'),
  effect: oneOf('NoExecute', 'NoExecute', ...EFFECTS),
});
const toleration = fc
  .record({
    key: oneOf('a', 'a', 'b', 'b', '', '', NOT_READY, UNREACHABLE),
    operator: oneOf('Exists', 'Exists', 'Equal', ''),
    value: oneOf('', '1'),
    effect: oneOf('', 'NoExecute', 'NoExecute', 'NoExecute', ...EFFECTS),
    seconds: oneOf(undefined, -5, 0, STEP_SECONDS, STEP_SECONDS, 2 * STEP_SECONDS, 2 * STEP_SECONDS),
  })
  .map(({ key, operator, value, effect, seconds }) => ({
    key,
    ...(!key || operator === 'Exists' ? { operator: 'Exists' } : { operator, value }),
    effect,
    ...(effect === 'NoExecute' && { tolerationSeconds: seconds }),
  }));
// With no kubelet an evicted pod lingers, and these kinds wait for it, so that nothing loops.
const generated = fc.record({
  kind: oneOf('Pod', 'StatefulSet', 'DaemonSet'),
  hostNetwork: fc.boolean(),
  taints: fc.uniqueArray(taint, { minLength: 1, maxLength: 3, selector: ({ key, effect }) => key + effect }),
  tolerations: fc.array(toleration, { maxLength: 5 }),
});

const sets = fc.sample(generated, { seed: SEED, numRuns: NIGHTLY ? 200 : 80, unbiased: true }).map((set, index) => {
  const node = `node-${index}`;
  const named = (name) =>
    workload(set.kind, name, set.tolerations, { nodeSelector: { name: node }, hostNetwork: set.hostNetwork });
  return { ...set, node, before: named(`before-${index}`), after: named(`after-${index}`) };
});

describe(`audit against a real control plane, on ${sets.length} sets from seed ${SEED}`, () => {
  let cluster, watching;
  const stop = new AbortController();
  /** The first pod of each workload, by the workload's name. */
  const pods = new Map();
  const podOf = (object) => pods.get(object.metadata.name);

  function onChange({ metadata, spec, status }) {
    const name = metadata.labels?.app ?? metadata.name;
    if (!pods.has(name)) pods.set(name, { uid: metadata.uid, tolerations: spec.tolerations });
    const pod = pods.get(name);
    if (pod.uid !== metadata.uid) return;
    pod.bound ||= !!spec.nodeName;
    pod.refused ||= status.conditions?.some(({ reason }) => reason === 'Unschedulable');
    if (metadata.deletionTimestamp) pod.evictedAt ??= performance.now();
  }

  before(async () => {
    cluster = await startCluster();
    const { api } = cluster;
    await addBareNodes(
      api,
      sets.map(({ node }) => node),
    );
    const follower = {
      onChange,
      onResumed() {},
      onExpired: () => Promise.reject(new Error('The watch lost changes.')),
    };
    watching = new Watch(api, PODS, (await api.list(PODS)).resourceVersion, follower).run(stop.signal);

    for (const set of sets) await create(api, set.before);
    await eventually(() => expect(sets.filter((set) => !podOf(set.before)?.bound)).to.eql([]));
    for (const set of sets) {
      set.taintedAt = performance.now();
      await Promise.all([setTaints(api, set.node, set.taints), sleep(25)]);
    }
    await sleep(3 * STEP_SECONDS * 1000);

    for (const set of sets) await create(api, set.after);
    await eventually(async () => {
      const { items } = await api.list('/apis/apps/v1/namespaces/default/daemonsets');
      const idle = items.filter(({ status }) => status.observedGeneration && status.desiredNumberScheduled === 0);
      const declined = new Set(idle.map(({ metadata }) => metadata.name));
      const isDecided = ({ after }) =>
        podOf(after)?.bound || podOf(after)?.refused || declined.has(after.metadata.name);
      expect(sets.filter((set) => !isDecided(set))).to.eql([]);
    });
  });

  after(async () => {
    stop.abort();
    await watching?.finally(() => cluster.stop());
  });

  function observed({ before, after, taintedAt }) {
    const { evictedAt } = podOf(before);
    const steps = Math.floor((evictedAt - taintedAt) / 1000 / STEP_SECONDS);
    return { schedulable: !!podOf(after)?.bound, evictedAfterSeconds: evictedAt ? steps * STEP_SECONDS : null };
  }

  it('meets every outcome', () => {
    const outcomes = new Set(sets.map((set) => Object.values(observed(set)).join()));
    expect([...outcomes]).to.include.members(['true,', 'false,', 'true,0', 'false,0', 'true,5', 'true,10']);
  });

  it('agrees with the scheduler and the controller', () => {
    for (const set of sets) {
      const { workloads } = audit(workloadsOf({ object: set.before }, 'default'), {
        taints: set.taints,
        required: [],
      });
      expect(workloads[0], JSON.stringify([set.kind, set.taints, set.tolerations])).to.include(observed(set));
    }
  });

  // Not-ready and unreachable cannot be faked on a healthy node, so for those the lists themselves are compared.
  it('adds what admission and the DaemonSet controller add', () => {
    for (const { before } of sets) {
      expect(workloadsOf({ object: before }, 'default')[0].tolerations).to.eql(podOf(before).tolerations);
    }
  });

  it("agrees with the scheduler when it reads the nodes' own taints", async () => {
    const { workloads } = await auditJson(['--kubeconfig', cluster.kubeconfig]);
    for (const set of sets) {
      const { schedulable } = workloads.find(({ name }) => name === set.after.metadata.name);
      expect(schedulable, set.node).to.equal(observed(set).schedulable);
    }
  });
});
