import type { PodLife } from '../../model/history/lives.js';
import { nextDueAt } from '../../model/waits.js';
import { pendingCauseOf } from '../../model/workloads/pending.js';
import { listPods } from '../../model/workloads/pod-state.js';
import { inSeconds } from '../../support/duration.js';
import { convergeMs } from './conclude.js';
import { lastDisruptionAt, podsAt } from './disruptions.js';
import { hold, type Objection, type State } from './hold.js';
import { describePods, enough, everyPart, noPod } from './objections.js';
import { activePodsOf, livePodsOf, partsOf, type Subject } from './subject.js';
import { afterStalls, lastChangeOf, reactedAt, readTiming, type Timing } from './timing.js';

// The expectations about what state pods are in. Each is about the cluster once it has reacted to the steps so far.

/** Every pod runs, and there are as many as are wanted. */
export function running(subject: Subject, given?: Timing | string): Promise<void> {
  const runs = ({ phase, node }: PodLife) => phase === 'Running' && !node?.gone;
  const objection = () => everyPart(subject, (part) => enough(part, 'running', runs, 'all'));
  return holdUnlessEvicted(subject, { check: 'running', expected: 'to be running', objection }, given);
}

/** As many pods are ready as are wanted. A pod on a failed node serves nobody, whatever its condition still says. */
export function ready(subject: Subject, given?: Timing | string): Promise<void> {
  const serves = (pod: PodLife) => pod.ready && pod.node?.ready === 'True' && !pod.node.gone;
  const objection = () => everyPart(subject, (part) => enough(part, 'ready', serves, 'wanted'));
  return holdUnlessEvicted(subject, { check: 'ready', expected: 'to be ready', objection }, given);
}

export function nothingPending(subject: Subject, given?: Timing | string): Promise<void> {
  const objection = () => {
    const waiting = livePodsOf(subject).filter(({ phase }) => phase === 'Pending');
    if (waiting.length > 0) return { observed: () => describePods(subject, waiting) };
    return livePodsOf(subject).length > 0 ? undefined : noPod(subject);
  };
  return holdUnlessEvicted(subject, { check: 'nothingPending', expected: 'to have no Pending pod', objection }, given);
}

/** Every pod is Pending, and not only because it has just been made or is starting. */
export function pending(subject: Subject, given?: Timing | string): Promise<void> {
  const { runtime } = subject;
  const causeOf = (pod: PodLife) => pendingCauseOf(pod, runtime.timeline).kind;
  const state: State = {
    check: 'pending',
    expected: 'to be Pending',
    objection() {
      const pods = activePodsOf(subject);
      if (pods.length === 0) return noPod(subject);
      const others = pods.filter((pod) => pod.phase !== 'Pending' || causeOf(pod) === 'starting');
      if (others.length === 0) return undefined;
      const final = subject.type === 'pod' && others.some(({ phase }) => phase !== 'Pending');
      return { final, observed: () => describePods(subject, others) };
    },
    confirmedAt() {
      // The scheduler waits for some seconds before it tries a pod again.
      const mayBePlaced = activePodsOf(subject).some((pod) => causeOf(pod) === 'waiting');
      const at = mayBePlaced ? afterStalls(runtime, lastChangeOf(subject), convergeMs(runtime)) : reactedAt(subject);
      return () => at;
    },
  };
  return hold(subject, state, readTiming('pending', given));
}

/** For the states that an eviction can end. They are not true while an eviction is on its way. */
function holdUnlessEvicted(subject: Subject, state: State, given?: Timing | string): Promise<void> {
  const timing = readTiming(state.check, given);
  const { runtime } = subject;
  // With `for` alone, what is true now has to stay true. A new pod is always Pending at first, so that one gets time.
  const mustStay = timing.for !== undefined && timing.within === undefined && state.check !== 'nothingPending';
  const isDue = dueTest(subject, timing);
  // The eviction may have been seen before the taint was, and a state that has to stay true must not depend on that.
  const before = mustStay && timing.since ? podsAt(subject, timing.since.from) : [];
  const lost = before.filter(({ deletedAt, deletedByUsAt }) => deletedAt !== undefined && deletedByUsAt === undefined);
  const immediate = mustStay && (lost.length > 0 || !state.objection());

  const objection = (): Objection | undefined => {
    if (immediate && lost.length > 0)
      return { observed: () => describePods(subject, lost), pods: { lives: lost, outcome: 'stays' } };
    const found = state.objection();
    const due = found ? [] : livePodsOf(subject).filter(isDue);
    if (due.length === 0) return found;
    const when = (pod: PodLife) => `is due to be evicted at ${inSeconds(nextDueAt(pod, runtime.timeline))}`;
    return { observed: () => listPods(due, when), pods: { lives: due, outcome: 'evicted' } };
  };
  const confirmedAt = (limit: () => number) => untilReplaced(subject, limit);
  return hold(subject, { ...state, objection, confirmedAt, immediate }, timing);
}

/**
 * Whether a pod's eviction is on its way. With `within`, that is also so for a workload's pod whose toleration of the
 * last taint ends in that time: the time is given for the pods to move.
 */
function dueTest(subject: Subject, { within, since }: Timing): (pod: PodLife) => boolean {
  const { runtime } = subject;
  const { timeline } = runtime;
  const earlier = new Set(podsAt(subject, since?.from ?? lastDisruptionAt(timeline)).filter(({ owner }) => owner));
  const horizon = runtime.now() + runtime.ms(within ?? '0');
  // A fault may hold the eviction back until a later step releases it.
  const isHeld = () =>
    [...timeline.faults.values()].some(({ firedAt, endedAt }) => firedAt !== undefined && endedAt === undefined);
  return (pod) =>
    pod.taintIntervals.length > 0 &&
    !isHeld() &&
    nextDueAt(pod, timeline) <= Math.max(runtime.now(), earlier.has(pod) ? horizon : 0);
}

/** A workload that is short of pods may be about to make them, and a StatefulSet does so only when the old are gone. */
function untilReplaced(subject: Subject, limit: () => number): () => number {
  const { runtime } = subject;
  const reacted = reactedAt(subject);
  const isLeaving = ({ deletedAt, goneAt, node }: PodLife) =>
    deletedAt !== undefined && goneAt === undefined && node?.ready === 'True';
  return () => {
    const short = partsOf(subject).filter(
      (part) => part.type !== 'pod' && activePodsOf(part).length < (part.wanted() ?? 0),
    );
    if (short.length === 0) return reacted;
    const made = afterStalls(runtime, lastChangeOf(subject), runtime.budgetMs);
    const mustWait = short.some((part) => part.lives().some(isLeaving));
    return mustWait ? Math.max(made, Math.min(limit(), runtime.now() + runtime.budgetMs)) : made;
  };
}
