import { Delays } from '../../model/history/delays.js';
import type { PodLife } from '../../model/history/lives.js';
import { ORPHANS_GO_MS, ORPHANS_STAY_MS, OUT_OF_SERVICE } from '../../model/kubernetes/pod-collector.js';
import { evictionExpectedBy, nextDueAfter, nextDueAt } from '../../model/waits.js';
import { nextTurnAt, reactionAt } from '../../model/workloads/reaction.js';
import { InputError } from '../../support/input-error.js';
import type { Moment, ScenarioRuntime } from '../runtime/runtime.js';
import { refuseUnknown } from '../../input/unknown-options.js';
import { convergeMs } from '../runtime/conclude.js';
import { livePodsOf, type Subject } from './subject.js';

/** When an expectation must be true. */
export interface Timing {
  /** How long it has to come true. */
  within?: string;
  /** How long it must then stay true. */
  for?: string;
  /** The taint, drain or node failure that it is about. It speaks of the pods that were there before that. */
  since?: Moment;
}

/** Waiting for the cluster to react may use this share of the time until a pod is due. */
const SHARE_OF_NEXT_DEADLINE = 0.1;
const MOST_BUDGETS = 5;

/** Reads an assertion's argument. A plain duration stands for the option named by `plain`. */
export function readTiming<T extends Timing>(
  check: string,
  given: T | string = {} as T,
  plain: 'within' | 'for' = 'within',
  more: string[] = [],
): T {
  if (typeof given === 'string') return { ...({} as T), [plain]: given };
  if (typeof given !== 'object') throw new InputError(`${check}() takes a duration, as in { ${plain}: '5s' }.`);
  refuseUnknown(`${check}()`, given, ['within', 'for', 'since', ...more]);
  if (given.since && typeof given.since.from !== 'number')
    throw new InputError(`${check}() counts from a moment, such as what node.taint() gives. Is an await missing?`);
  return given;
}

/** By when it must have come true. Unless said, the time counts from the last eviction that its pods are due for. */
export function limitOf(subject: Subject, within?: string): () => number {
  const { runtime } = subject;
  if (within !== undefined) return runtime.allowAsWritten(within);
  return afterEvictions(subject, livePodsOf(subject), subject.lives().some(awaitsCollector));
}

/**
 * The same for a state that is expected after a wait. That asks how things are by now, so the time ends before an
 * eviction that comes later could make the state true.
 */
export function limitAfterWait(subject: Subject): () => number {
  const { runtime } = subject;
  const soon = runtime.now() + runtime.budgetMs;
  const dueAt = new Map(livePodsOf(subject).map((pod) => [pod, nextDueAt(pod, runtime.timeline)]));
  const due = [...dueAt].flatMap(([pod, at]) => (at <= soon ? pod : []));
  const isCollectedNow = (pod: PodLife) =>
    awaitsCollector(pod) && (pod.node?.gone?.to ?? -Infinity) + ORPHANS_STAY_MS <= soon;
  const limit = afterEvictions(subject, due, subject.lives().some(isCollectedNow));
  const later = [...dueAt].filter(([, at]) => at > soon && at !== Infinity);
  // The controller may have seen a taint before the watch showed it, and then evicts a little before that deadline.
  const endOf = ([{ deletedAt = Infinity }, at]: [PodLife, number]) => Math.min(deletedAt, at - runtime.budgetMs / 2);
  return () => later.reduce((first, one) => Math.min(first, endOf(one)), limit());
}

function afterEvictions({ runtime }: Subject, pods: readonly PodLife[], needsCollector: boolean): () => number {
  const { timeline } = runtime;
  const room = timeline.timeoutAt - convergeMs(runtime);
  const lastEvictionAt = pods
    .map((pod) => evictionExpectedBy(pod, timeline))
    .reduce((last, at) => (at <= room ? Math.max(last, at) : last), runtime.now());
  return runtime.allowForPods(
    lastEvictionAt - runtime.now() + (needsCollector ? ORPHANS_GO_MS : 0) + convergeMs(runtime),
  );
}

function awaitsCollector({ node, goneAt }: PodLife): boolean {
  return (
    goneAt === undefined && !!node && (!!node.gone || node.standing.some(({ taint }) => taint.key === OUT_OF_SERVICE))
  );
}

/**
 * By when the controllers have reacted to the changes so far. While a toleration is running out
 * it is sooner, since the next step may be meant to come before that deadline.
 */
export function reactedAt(subject: Subject): () => number {
  const { runtime } = subject;
  const { timeline } = runtime;
  const now = runtime.now();
  const nextDue = nextDueAfter(now, timeline);
  const soonEnough = now + SHARE_OF_NEXT_DEADLINE * (nextDue - now);
  // Pods that come and go for ever must not put it off for ever.
  const latest = () => afterStalls(runtime, now, MOST_BUDGETS * runtime.budgetMs);
  return () => {
    const pods = subject.lives();
    return Math.min(soonEnough, Math.max(Math.min(latest(), reactionAt(pods, timeline)), nextTurnAt(pods, timeline)));
  };
}

export function afterStalls({ timeline }: ScenarioRuntime, from: number, ms: number): number {
  return Delays.ofStalls(timeline).after(from, ms);
}
