import type { KubeObject } from '../../input/objects.js';
import { podSpecOf } from '../../input/pod-spec.js';
import type { PodLife } from '../../model/history/lives.js';
import { availabilityOf } from '../../model/workloads/availability.js';
import { InputError } from '../../support/input-error.js';
import type { ScenarioRuntime } from './runtime.js';
import { type Obstacle, obstacleOf, refusalOf } from './obstacles.js';

export const START_MS = 90_000;
/** Working out why a pod is Pending costs too much to do at each of a thousand changes. */
const LOOK_MS = 100;
/** It takes longer with more pods. A pause of so many times its cost keeps its share of the time fixed. */
const LOOK_SPACING = 20;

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
  hasStarted: () => boolean;
  /** Nothing, if it has got as far as the scenario's own taints allow. */
  obstacle: () => Obstacle | undefined;
}

export const hasRun = ({ runningAt, deletedAt, phase }: PodLife) =>
  (runningAt ?? deletedAt) !== undefined || phase === 'Succeeded';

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
        obstacles.push(refusalOf(runtime, `${kind}/${name}`, since) ?? missing);
      }
      return mostCertain(obstacles.filter(({ isIntended }) => !isIntended));
    };
    return {
      title: `${kind} ${name}`,
      hasStarted: () => wanted === 0 || podsNow().filter(hasRun).length >= wanted,
      obstacle,
    };
  });
  await untilAllStart(runtime, starting);
  // After a disturbance, a simulated kubelet waits for their probes too.
  const probed = workloads.flatMap(({ lives }) => lives.filter((pod) => pod.start && pod.created.to >= since));
  const isDone = (pod: PodLife) =>
    pod.readiness.length > 0 || (pod.trouble ?? pod.deletedAt ?? pod.endedAt) !== undefined;
  await runtime.until(() => probed.every(isDone), runtime.allowForPods(runtime.budgetMs));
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
  const giveUpAt = runtime.allowForPods(START_MS);
  let left = [...starting];
  let stuck: { state: string; until: () => number } | undefined;
  // At each change it looks only at one that has yet to start.
  const haveStarted = () => {
    while (left.at(-1)?.hasStarted()) left.pop();
    return left.length === 0;
  };
  for (let costMs = 0; ;) {
    const lookAt = runtime.now() + Math.max(LOOK_MS, LOOK_SPACING * costMs);
    if (await runtime.until(haveStarted, () => lookAt)) return;
    const began = runtime.now();
    left = left.filter(({ hasStarted }) => !hasStarted());
    const first = mostCertain(
      left.flatMap(({ title, obstacle }) => [obstacle() ?? []].flat().map((found) => ({ ...found, title }))),
    );
    if (!first) return;

    const { title, cause, advice, patienceMs } = first;
    const state = JSON.stringify([title, patienceMs, progressOf(runtime)]);
    costMs = runtime.now() - began;
    if (stuck?.state !== state) stuck = { state, until: runtime.allowForPods(Math.min(patienceMs, START_MS)) };
    if (runtime.now() >= Math.min(stuck.until(), giveUpAt()))
      throw new InputError(`${title} never started: ${cause.replace(/\.$/, '')}.${advice ? ` ${advice}` : ''}`);
  }
}

/** It changes whenever one of the scenario's pods gets a node or starts, which another pod may be waiting for. */
function progressOf({ timeline }: ScenarioRuntime): number {
  return [...timeline.pods.values()].reduce((sum, pod) => sum + Number(!!pod.node) + Number(hasRun(pod)), 0);
}
