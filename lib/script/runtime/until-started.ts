import type { KubeObject } from '../../input/objects.js';
import { podSpecOf } from '../../input/pod-spec.js';
import type { PodLife } from '../../model/history/lives.js';
import { shownName } from '../../model/history/namespace-index.js';
import { availabilityOf } from '../../model/workloads/availability.js';
import { InputError } from '../../support/input-error.js';
import { pauseMsOf, untilPaced } from './paced.js';
import type { ScenarioRuntime } from './runtime.js';
import { type Obstacle, obstacleOf, refusalOf } from './obstacles.js';

export const START_MS = 90_000;
/** Working out why a pod is Pending costs too much to do at each of a thousand changes. */
const LOOK_MS = 100;
const LOOK_PAUSES = 10;

/** A workload that has just been created. */
interface NewWorkload {
  kind: string;
  name: string;
  /** As the server has it. */
  created: KubeObject;
  /** Every pod that it, or an earlier workload of its name, has had. */
  lives: PodLife[];
}

type Counts = Partial<
  Record<'replicas' | 'parallelism' | 'completions', number> & Record<'paused' | 'suspend', boolean>
>;

interface Starting {
  title: string;
  /** How many of its pods have yet to start. */
  lacking: () => number;
  /** Nothing, if it has got as far as the scenario's own taints allow. */
  obstacle: () => Obstacle | undefined;
}

/** A pod that its kubelet refused has not, even if its controller has deleted it to try again. */
export const hasRun = ({ runningAt, deletedAt, phase, phaseWhenDeleted }: PodLife) =>
  runningAt !== undefined || phase === 'Succeeded' || (deletedAt !== undefined && phaseWhenDeleted !== 'Failed');

/**
 * For workloads that were created after `since`. Resolves once as many of their pods run as the taints allow. Throws,
 * with the cause, for one that cannot start.
 */
export async function untilWorkloadsStart(
  runtime: ScenarioRuntime,
  workloads: readonly NewWorkload[],
  since: number,
): Promise<void> {
  const starting = workloads.map((workload): Starting => {
    const { kind, name, created } = workload;
    const { namespace = runtime.namespace } = created.metadata ?? {};
    const wanted = wantedBy(runtime, workload);
    const podsNow = () => workload.lives.filter((pod) => pod.created.to >= since);
    const obstacle = () => {
      const pods = podsNow();
      const waiting = pods.filter((pod) => !hasRun(pod));
      // The pods of one template that have no node are all alike, so one stands for the rest.
      const samples = [...waiting.filter(({ node }) => node), ...waiting.filter(({ node }) => !node).slice(0, 1)];
      const obstacles = samples.map((pod) => obstacleOf(runtime, pod, podSpecOf(created)));
      // A StatefulSet makes its next pod only when the last is ready.
      if (pods.length < wanted && (kind !== 'StatefulSet' || waiting.length === 0)) {
        const missing = { cause: `it has made only ${pods.length} of ${wanted} pods`, patienceMs: Infinity };
        obstacles.push(refusalOf(runtime, `${kind}/${name}`, namespace, since) ?? missing);
      }
      return mostCertain(obstacles.filter(({ isIntended }) => !isIntended));
    };
    return {
      title: `${kind} ${shownName(runtime.timeline.workloads.named(`${kind}/${name}`, namespace) ?? workload)}`,
      lacking: () => wanted && Math.max(0, wanted - podsNow().filter(hasRun).length),
      obstacle,
    };
  });
  await untilAllStart(runtime, starting);
  // A real kubelet waits for their probes too, and after a disturbance so does a simulated one.
  const isProbed = ({ start, node, traits }: PodLife) =>
    !!start || (!!node && !node.simulated && !!traits.longestStartMs);
  const probed = workloads.flatMap(({ lives }) => lives.filter((pod) => isProbed(pod) && pod.created.to >= since));
  const isDone = (pod: PodLife) =>
    pod.readiness.length > 0 || (pod.trouble ?? pod.deletedAt ?? pod.endedAt) !== undefined;
  await untilPaced(runtime, () => probed.every(isDone), runtime.allowForPods(runtime.budgetMs));
}

function wantedBy({ timeline }: ScenarioRuntime, { kind, name, created }: NewWorkload): number {
  const { replicas = 0, paused, suspend, parallelism = 1, completions = Infinity } = (created.spec ?? {}) as Counts;
  if (!podSpecOf(created) || paused || suspend) return 0;
  // What the history says of this name may be about an earlier one that has finished.
  if (kind === 'Job') return Math.min(parallelism, completions);
  if (kind === 'Pod') return 1;
  const recorded = timeline.workloads.named(`${kind}/${name}`, created.metadata?.namespace);
  return (recorded && availabilityOf(recorded, timeline).wanted) ?? replicas;
}

function mostCertain<T extends Obstacle>(obstacles: T[]): T | undefined {
  return obstacles.toSorted((a, b) => Math.sign(a.patienceMs - b.patienceMs) || 0)[0];
}

async function untilAllStart(runtime: ScenarioRuntime, starting: readonly Starting[]): Promise<void> {
  let [left, fewest, giveUpAt] = [[...starting], Infinity, runtime.allowForPods(START_MS)];
  let stuck: { state: string; until: () => number } | undefined;
  // It looks only at one that has yet to start.
  const haveStarted = () => {
    while (left.at(-1)?.lacking() === 0) left.pop();
    return left.length === 0;
  };
  for (;;) {
    const lookAt = runtime.now() + LOOK_MS + LOOK_PAUSES * pauseMsOf(runtime);
    if (await untilPaced(runtime, haveStarted, () => lookAt)) return;
    left = left.filter(({ lacking }) => lacking() > 0);
    const lacking = left.reduce((sum, one) => sum + one.lacking(), 0);
    if (lacking < fewest) {
      [fewest, giveUpAt] = [lacking, runtime.allowForPods(START_MS)];
      if (pauseMsOf(runtime) > 0) continue;
    }
    const first = mostCertain(
      left.flatMap(({ title, obstacle }) => [obstacle() ?? []].flat().map((found) => ({ ...found, title }))),
    );
    if (!first) return;

    const { title, cause, advice, patienceMs } = first;
    const state = JSON.stringify([title, patienceMs, progressOf(runtime)]);
    if (stuck?.state !== state) stuck = { state, until: runtime.allowForPods(Math.min(patienceMs, START_MS)) };
    if (runtime.now() >= Math.min(stuck.until(), giveUpAt()))
      throw new InputError(`${title} never started: ${cause.replace(/\.$/, '')}.${advice ? ` ${advice}` : ''}`);
  }
}

/** It changes whenever one of the scenario's pods gets a node or starts, which another pod may be waiting for. */
function progressOf({ timeline }: ScenarioRuntime): number {
  const pods = [...timeline.pods.values()].filter(({ phase }) => phase !== 'Failed');
  return pods.reduce((sum, pod) => sum + Number(!!pod.node) + Number(hasRun(pod)), 0);
}
