import { hasEnded, isWorking, livePodsOf, type PodLife } from '../../model/history/lives.js';
import { now } from '../../support/clock.js';
import { InputError } from '../../support/input-error.js';
import type { Moment, ScenarioRuntime } from '../runtime/runtime.js';
import { Skip } from '../runtime/stopping.js';
import { untilBudgetsCount } from './steady-state/budgets.js';

export interface CrashLoopOptions {
  /** Only so many of its running pods, the oldest first. Their replacements are healthy. */
  count?: number;
}

/**
 * Has the simulated kubelets crash the containers of these pods from now on. With `andLater`, a workload whose pods are
 * all among them is broken, and so every later pod of it crashes too.
 */
export async function crashPods(
  runtime: ScenarioRuntime,
  pods: readonly PodLife[],
  andLater: boolean,
): Promise<Moment> {
  if (runtime.hasRealNodes) throw new Skip('it makes containers crash, which evictest does only on simulated nodes');
  const { workloads } = runtime.timeline;
  for (const pod of pods) {
    const { name, node } = pod;
    if (pod.deletedAt !== undefined || hasEnded(pod) || !(node || andLater))
      throw new InputError(`Pod ${name} cannot crash, as it is not running.`);
    if (node && !isWorking(node) && !andLater)
      throw new InputError(`Pod ${name} cannot crash, as ${node.name} has no working kubelet to report that.`);
  }

  const [chosen, began, from] = [new Set(pods), now(), runtime.now()];
  const broken = new Set(
    [...new Set(andLater ? pods.map((pod) => workloads.of(pod)) : [])].filter(
      (workload) => workload.kind !== 'Pod' && livePodsOf(workload).every((pod) => chosen.has(pod) || hasEnded(pod)),
    ),
  );
  const answers = pods.map(({ name, uid }) => runtime.announce({ verb: 'crash-loop', pod: name, uid }));
  runtime.pace.crash((pod) => {
    const workload = workloads.of(pod);
    // One that is deleted and created again is a new workload.
    return chosen.has(pod) || (broken.has(workload) && !workload.specs.some(({ at, gone }) => gone && at > from));
  });
  const runsOn = (pod: PodLife) =>
    pod.phase === 'Running' && pod.deletedAt === undefined && isWorking(pod.node) && (pod.ready || !pod.trouble);
  await runtime.untilSeen('pods', () => !pods.some(runsOn), began);
  await runtime.pace.inNoTime(() => untilBudgetsCount(runtime, chosen));
  for (const answer of answers) answer(false);
  return { from, to: runtime.now() };
}
