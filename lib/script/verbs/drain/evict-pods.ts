import type { PodLife } from '../../../model/history/lives.js';
import { afterKubelets } from '../../../model/waits.js';
import { inWords, parseDuration } from '../../../support/duration.js';
import { InputError } from '../../../support/input-error.js';
import { conclude } from '../../runtime/conclude.js';
import type { Moment, ScenarioRuntime } from '../../runtime/runtime.js';
import { refuseUnknown } from '../../../input/unknown-options.js';
import { type Refusal, requestEviction } from './eviction-api.js';
import { describeHoldups, type Holdup, holdupOf, someOf } from './holdups.js';

export interface DrainOptions {
  /** Give up after this long, for each node. Without it, give up when no pod has left for 20 s, or 2 m on real nodes. */
  timeout?: string;
  /** It is expected to be blocked until it gives up, and fails the scenario if it is not. */
  blocked?: boolean;
}

/** How long to go on while nothing changes, if no timeout is given. A real pod must also start and stop. */
export const PATIENCE_MS = { simulated: 20_000, real: 120_000 };
/** kubectl always pauses for 5 s. Shorter pauses at first save time where a budget only paces the drain. */
const PAUSE_MS = { first: 100, longest: 2000 };

export function checkDrainOptions(what: string, options: DrainOptions): void {
  refuseUnknown(what, options, ['timeout', 'blocked']);
  if (options.timeout !== undefined && parseDuration(options.timeout) === 0)
    throw new InputError('a timeout of 0 leaves no time to evict a pod. Give a longer one, or leave it out.');
}

/** When to give up, counted from now. Without a timeout, each of the times in `progress` starts the count again. */
export function deadlineOf(
  runtime: ScenarioRuntime,
  timeout: string | undefined,
  progress: () => number[] = () => [],
): () => number {
  if (timeout !== undefined) return runtime.allowAsWritten(timeout);
  const [began, patienceMs] = [runtime.now(), PATIENCE_MS[runtime.hasRealNodes ? 'real' : 'simulated']];
  return () => afterKubelets(runtime.timeline, Math.max(began, ...progress()), patienceMs);
}

/** How long its containers may take to stop. On a simulated node only a preStop hook takes time, which is allowed for. */
export function stoppingMs({ node, traits }: PodLife, gracePeriodSeconds = traits.gracePeriodSeconds ?? 0): number {
  return node?.simulated ? 0 : 1000 * gracePeriodSeconds;
}

export interface Asking {
  /** Is asked about a pod that has been refused for a while, and ends its wait early. */
  isHopeless?: (pod: PodLife, refusal: Refusal) => boolean;
  /** In place of each pod's own. */
  gracePeriodSeconds?: number;
  /** Takes a pod in place of the Eviction API. */
  remove?: (pod: PodLife) => Promise<unknown>;
  /** A pod that is still Terminating so long after its grace period is not waited for. */
  skipWaitSeconds?: number;
}

/** Evicts all of these pods at once, as kubectl does, and waits until they are gone. Answers with those that stay. */
export async function evictAll(
  runtime: ScenarioRuntime,
  pods: readonly PodLife[],
  timeout?: string,
  asking: Asking = {},
): Promise<Holdup[]> {
  const { gracePeriodSeconds, skipWaitSeconds } = asking;
  const skippedAt = ({ deletedAt, traits }: PodLife) => {
    const seconds = (gracePeriodSeconds ?? traits.gracePeriodSeconds ?? 0) + (skipWaitSeconds ?? 0);
    return skipWaitSeconds && deletedAt !== undefined ? deletedAt + runtime.timeScale.ms(1000 * seconds) : undefined;
  };
  const progressOf = (pod: PodLife) =>
    pod.goneAt ??
    skippedAt(pod) ??
    (pod.deletedAt === undefined ? 0 : pod.deletedAt + stoppingMs(pod, gracePeriodSeconds));
  const [began, deadline] = [runtime.now(), deadlineOf(runtime, timeout, () => pods.map(progressOf))];
  const evictOne = async (pod: PodLife) => {
    const refusal = await askUntil(runtime, pod, deadline, asking);
    const waitedUntil = () => Math.min(deadline(), skippedAt(pod) ?? Infinity);
    if (!refusal && ((await runtime.untilGone([pod], waitedUntil)) || waitedUntil() < deadline())) return [];
    return { pod, refusal };
  };
  const left = (await Promise.all(pods.map(evictOne))).flat();
  if (timeout && left.some(({ refusal }) => refusal?.kind !== 'never')) runtime.ranOut(timeout, began);
  const holdups = await Promise.all(left.map(({ pod, refusal }) => holdupOf(runtime, pod, refusal)));
  return holdups.flatMap((holdup) => holdup ?? []);
}

/** Answers with the last refusal, unless the pod is on its way out. */
async function askUntil(
  runtime: ScenarioRuntime,
  pod: PodLife,
  deadline: () => number,
  { isHopeless, gracePeriodSeconds, remove }: Asking,
): Promise<Refusal | undefined> {
  const isLeaving = () => pod.deletedAt !== undefined;
  if (!isLeaving()) await remove?.(pod);
  const { readyCounts } = runtime.timeline.workloads.of(pod);
  for (let pauseMs = PAUSE_MS.first; !isLeaving(); pauseMs = Math.min(2 * pauseMs, PAUSE_MS.longest)) {
    // A pod that a budget keeps may be waiting for a replacement, which the next requests must not hold back.
    const refusal = await runtime.pace.inNoTime(
      () => requestEviction(runtime, pod, gracePeriodSeconds),
      () => pod.evictionRequests.every(({ refused }) => !refused),
    );
    if (!refusal || refusal.kind === 'never' || runtime.now() >= deadline()) return refusal;
    if (pauseMs > 2 * PAUSE_MS.first && isHopeless?.(pod, refusal)) return refusal;
    const [againAt, changes] = [runtime.now() + pauseMs, readyCounts.length];
    // Once a replacement is ready, the budget needs only a moment to count it.
    const hasGained = () =>
      readyCounts.length > changes && (readyCounts.at(-1)?.ready ?? 0) > (readyCounts.at(-2)?.ready ?? 0);
    if (
      await runtime.until(
        () => isLeaving() || hasGained(),
        () => Math.min(againAt, deadline()),
      )
    )
      pauseMs = PAUSE_MS.first / 2;
  }
  return undefined;
}

interface Outcome {
  check: 'drain' | 'evict';
  subject: string;
  began: number;
  holdups: Holdup[];
}

/** Giving up fails the scenario, unless that was expected. To finish is no check by itself: it says little of a workload. */
export function concludeEviction(runtime: ScenarioRuntime, outcome: Outcome, blocked = false): Moment {
  const { check, subject, began, holdups } = outcome;
  const moment = { from: began, to: runtime.now() };
  const took = inWords(runtime.realMsSince(began));
  const observed =
    holdups.length > 0 ? `it gave up after ${took}. ${describeHoldups(holdups)}` : `it finished in ${took}`;
  const passed = blocked ? holdups.some(({ blocks }) => blocks) : holdups.length === 0;
  if (blocked && passed) runtime.note(`As expected, ${subject} did not finish. ${describeHoldups(holdups)}.`);
  const stillThere = holdups.map(({ pod }) => pod.uid);
  if (blocked) conclude(runtime, { check, passed, subject, expected: 'to be blocked', observed });
  else if (!passed) conclude(runtime, { check, passed, subject, expected: 'to finish', observed, stillThere });
  return moment;
}

export async function evictPods(runtime: ScenarioRuntime, pods: PodLife[], options: DrainOptions): Promise<Moment> {
  checkDrainOptions('evict()', options);
  await runtime.untilSchedulerKnows();
  const began = runtime.now();
  const holdups = await evictAll(runtime, pods, options.timeout);
  const subject = `the eviction of ${someOf(pods.map(({ name }) => name))}`;
  return concludeEviction(runtime, { check: 'evict', subject, began, holdups }, options.blocked);
}
