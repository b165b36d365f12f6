import { isScenarioNamespace } from '../../../kube/marks.js';
import { type Pod, PODS } from '../../../kube/objects.js';
import type { NodeLife, PodLife } from '../../../model/history/lives.js';
import { CORDON, sameTaint } from '../../../model/kubernetes/taint.js';
import { blockingTaints } from '../../../model/kubernetes/toleration.js';
import { hasEnded } from '../../../cluster/simulated/pod-status.js';
import { now } from '../../../support/clock.js';
import { InputError } from '../../../support/input-error.js';
import { conclude } from '../../runtime/conclude.js';
import type { Moment, ScenarioRuntime } from '../../runtime/runtime.js';
import { type Asking, checkDrainOptions, concludeEviction, type DrainOptions, evictAll } from './evict-pods.js';
import { type Holdup, someOf } from './holdups.js';
import { controllerOf, type DrainFlag, isDrained, whyRefused } from './pod-filters.js';
import { ReadyAgain } from './ready-again.js';
import type { Witness } from './witness.js';

interface DrainableNode {
  name: string;
  life: NodeLife;
  cordon: () => Promise<unknown>;
  uncordon: () => Promise<unknown>;
}

interface Manner extends Omit<Asking, 'isHopeless'> {
  /** It acts as kubectl does with all of `DRAIN_FLAGS`, but for these. */
  lacks?: readonly DrainFlag[];
  /** It takes only the pods with these labels. */
  podSelector?: string;
  witness?: Witness;
}

/** One node stays cordoned, as after kubectl drain. Several are a rolling upgrade: each is given back before the next. */
export async function drainNodes(
  runtime: ScenarioRuntime,
  nodes: readonly DrainableNode[],
  options: DrainOptions,
  manner: Manner = {},
): Promise<Moment> {
  checkDrainOptions('drain()', options);
  if (nodes.length === 0) throw new InputError('Name at least one node to drain.');
  const [{ timeout, blocked }, { witness }] = [options, manner];
  const end = (names: string[], began: number, holdups: Holdup[]) =>
    concludeEviction(runtime, { check: 'drain', subject: `the drain of ${someOf(names)}`, began, holdups }, blocked);

  const from = runtime.now();
  const workloads = nodes.length > 1 || witness ? new ReadyAgain(runtime, timeout, witness) : undefined;
  for (const node of nodes) {
    const began = runtime.now();
    const holdups = await drainOne(runtime, node, manner, timeout);
    if (witness) witness.blocked(node.name, holdups);
    else if (holdups.length > 0) return { from, to: end([node.name], began, holdups).to };
    await workloads?.around(node.name, () => setCordon(runtime, node, false));
  }
  return end(
    nodes.map(({ name }) => name),
    from,
    [],
  );
}

async function drainOne(
  runtime: ScenarioRuntime,
  node: DrainableNode,
  { lacks = [], podSelector, witness, ...asking }: Manner,
  timeout?: string,
): Promise<Holdup[]> {
  const answer = runtime.announce({ verb: 'drain', node: node.name });
  const { pods, refusal } = await runtime.pace.inNoTime(async () => {
    await setCordon(runtime, node, true);
    return ownPodsToEvict(runtime, node.name, lacks, podSelector);
  });
  const wanted = pods.filter((pod) => !witness?.leaves(pod));
  const holdups = refusal
    ? []
    : await evictAll(runtime, wanted, timeout, { ...asking, isHopeless: witness?.isHopeless });
  answer(refusal !== undefined || holdups.length > 0);
  if (refusal)
    conclude(runtime, {
      check: 'drain',
      passed: false,
      subject: `the drain of ${node.name}`,
      expected: 'to finish',
      observed: `kubectl cordons the node, and then refuses to evict any pod. ${refusal}`,
    });
  return holdups;
}

/** The scheduler must know of it before it places a replacement. The taint that follows a cordon shows that it can. */
async function setCordon(runtime: ScenarioRuntime, node: DrainableNode, cordoned: boolean): Promise<void> {
  await (cordoned ? node.cordon() : node.uncordon());
  // A held watch keeps the taint from coming, and a drain does not wait for that.
  const deadline = runtime.now() + runtime.budgetMs;
  await runtime.until(
    () => node.life.standing.some(({ taint }) => sameTaint(taint, CORDON)) === cordoned,
    () => deadline,
  );
}

async function ownPodsToEvict(
  runtime: ScenarioRuntime,
  node: string,
  lacks: readonly DrainFlag[],
  labelSelector?: string,
): Promise<{ pods: PodLife[]; refusal?: string }> {
  const { api, recorder, recording, signal, timeline } = runtime;
  const asked = now();
  const { items } = await api.list<Pod>(PODS, { fieldSelector: `spec.nodeName=${node}`, labelSelector }, { signal });
  const isOwn = (pod: Pod) => recorder.shows(recording, pod);
  const refusal = await whyRefused(runtime, items.filter(isOwn), lacks);
  if (refusal) return { pods: [], refusal };
  const pods = items.filter(isDrained);
  const own = pods.filter(isOwn);
  for (const remark of remarksOn(
    pods.filter((pod) => !isOwn(pod)),
    own,
    node,
  ))
    runtime.note(remark);

  await runtime.untilSeen('pods', () => own.every(({ metadata }) => timeline.pods.has(metadata.uid)), asked);
  return { pods: own.flatMap(({ metadata }) => timeline.pods.get(metadata.uid) ?? []) };
}

/** Where this drain is not what kubectl would do, or will not leave the node empty. */
function* remarksOn(rest: Pod[], own: Pod[], node: string): Iterable<string> {
  const namesOf = (some: Pod[]) => someOf(some.map(({ metadata }) => metadata.name));
  const others = rest
    .filter(({ metadata }) => !metadata.deletionTimestamp && !isScenarioNamespace(metadata.namespace))
    .map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
  if (others.length > 0)
    yield `The drain left ${someOf(others)} on ${node}, because it evicts only the scenario's own pods.`;

  const running = own.filter((pod) => !hasEnded(pod));
  const bare = running.filter((pod) => !controllerOf(pod));
  if (bare.length > 0)
    yield `No controller will replace ${namesOf(bare)}. kubectl drain evicts such a pod only with --force.`;
  const returning = running.filter(
    (pod) => controllerOf(pod) && blockingTaints(pod.spec?.tolerations ?? [], [CORDON]).length === 0,
  );
  if (returning.length > 0)
    yield `A cordon is tolerated by ${namesOf(returning)}, so the scheduler may put a replacement on the drained node.`;
}
