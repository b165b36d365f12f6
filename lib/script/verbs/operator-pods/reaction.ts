import type { Timeline } from '../../../model/history/timeline.js';
import { Delays } from '../../../model/history/delays.js';
import { livePodsOf, type WorkloadLife } from '../../../model/history/lives.js';
import { availabilityOf } from '../../../model/workloads/availability.js';
import { untilPaced } from '../../runtime/paced.js';
import { afterDelays } from '../../../model/waits.js';
import { pendingCauseFinder } from '../../../model/workloads/pending.js';
import { sleep } from '../../../support/clock.js';
import { convergeMs } from '../../runtime/conclude.js';
import type { ScenarioRuntime } from '../../runtime/runtime.js';

/** How long an operator has to begin. A custom resource may be one for which it makes no pod. */
const BUDGETS_TO_BEGIN = 2;
const LOOK_MS = 100;

/**
 * Nothing tells how many pods an operator will make. So this waits until it has begun, each pod has started or cannot,
 * and nothing has changed for a lag budget. It answers false if nothing has changed since `since`.
 */
export async function untilOperatorRests(runtime: ScenarioRuntime, since: number): Promise<boolean> {
  const { timeline, budgetMs } = runtime;
  const writtenAt = Math.max(since, runtime.lastWrite?.moment.to ?? since);
  const hasBegun = () => lastChangeIn(timeline) > since;
  if (!(await runtime.until(hasBegun, () => afterDelays(timeline, writtenAt, BUDGETS_TO_BEGIN * budgetMs))))
    return false;
  const limit = runtime.allow(convergeMs(runtime));
  const quietAt = () => Delays.ofStalls(timeline).after(lastChangeIn(timeline), budgetMs);
  while (runtime.now() < limit() && (runtime.now() < quietAt() || hasStartingPod(timeline)))
    await sleep(LOOK_MS, runtime.signal);
  return true;
}

/** An operator may have workloads from the start, whose pods come when the scenario's nodes are open to them. */
export async function untilStandingPodsRun(runtime: ScenarioRuntime): Promise<void> {
  const { timeline } = runtime;
  const hasAllPods = (one: WorkloadLife) => livePodsOf(one).length >= (availabilityOf(one, timeline).wanted ?? 0);
  const haveStarted = () => timeline.workloads.all.every(hasAllPods) && !hasStartingPod(timeline);
  await untilPaced(runtime, haveStarted, runtime.allowForPods(convergeMs(runtime)));
}

function lastChangeIn({ pods, workloads }: Timeline): number {
  return [
    ...[...pods.values()].flatMap((pod) => [pod.created.to, pod.readiness.at(-1)?.at, pod.deletedAt, pod.goneAt]),
    ...workloads.all.map(({ specs }) => specs.at(-1)?.at),
  ].reduce<number>((last, at = last) => Math.max(last, at), -Infinity);
}

function hasStartingPod(timeline: Timeline): boolean {
  const causeOf = pendingCauseFinder(timeline);
  return [...timeline.pods.values()].some(
    (pod) =>
      pod.deletedAt === undefined && pod.phase === 'Pending' && ['starting', 'waiting'].includes(causeOf(pod).kind),
  );
}
