import type { PodLife } from '../../model/history/lives.js';
import { isFaultInForce, nextDueAt, surelyDueAt } from '../../model/waits.js';
import { lastChangeOf } from '../../model/workloads/reaction.js';
import { listPods } from '../../model/workloads/pod-state.js';
import { inSeconds } from '../../support/duration.js';
import { convergeMs } from './conclude.js';
import { lastDisruptionAt, podsAt } from './disruptions.js';
import { hold, type Objection, type State } from './hold.js';
import { describePods } from './objections.js';
import { activePodsOf, livePodsOf, partsOf, type Subject } from './subject.js';
import { afterStalls, reactedAt, readTiming, type Timing } from './timing.js';

/** A Job replaces its first failed pod after this long, and each further one after twice as long as the last. */
const JOB_BACK_OFF_MS = 10_000;

/** For the states that an eviction can end. They are not true while an eviction or a replacement is on its way. */
export function holdUnlessEvicted(subject: Subject, state: State, given?: Timing | string): Promise<void> {
  const timing = readTiming(state.check, given);
  const { runtime } = subject;
  // With `for` alone, what is true now has to stay true. A new pod is always Pending at first, so that one gets time.
  const mustStay = timing.for !== undefined && timing.within === undefined && state.check !== 'nothingPending';
  // The place of a pod is what it is now, wherever the pod goes later.
  const isDue = dueTest(subject, state.check === 'runOn' ? {} : timing);
  // The disruption may have had its effect before its step was over, and a state that has to stay true has ended then.
  const before = mustStay && timing.since ? podsAt(subject, timing.since.from) : [];
  const lost = before.filter(({ deletedAt, deletedByUsAt }) => deletedAt !== undefined && deletedByUsAt === undefined);
  const hasLostNode = before.some(({ node }) => node && (node.gone ?? node.ready !== 'True'));
  const immediate = mustStay && (lost.length > 0 || hasLostNode || !state.objection());

  const objection = (): Objection | undefined => {
    if (immediate && lost.length > 0)
      return { observed: () => describePods(subject, lost), pods: { lives: lost, outcome: 'stays' } };
    const found = state.objection();
    const due = found ? [] : livePodsOf(subject).filter(isDue);
    if (due.length === 0) return found;
    const when = (pod: PodLife) => `is due to be evicted at ${inSeconds(nextDueAt(pod, runtime.timeline))}`;
    return { observed: () => listPods(due, when), pods: { lives: due, outcome: 'stays' } };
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
  const horizon = runtime.now() + runtime.patienceMs(within ?? '0');
  return (pod) =>
    !isFaultInForce(timeline) && surelyDueAt(pod, timeline) <= Math.max(runtime.now(), earlier.has(pod) ? horizon : 0);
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
    const made = short.map((part) =>
      afterStalls(runtime, lastChangeOf(part.lives(), runtime.timeline), replacementMs(part)),
    );
    const mustWait = short.some((part) => part.lives().some(isLeaving));
    return Math.max(reacted(), ...made, mustWait ? Math.min(limit(), runtime.now() + runtime.budgetMs) : 0);
  };
}

/** How long a workload may take to make a pod that it lacks. A DaemonSet that is thrown off a node makes none. */
function replacementMs(part: Subject): number {
  const { runtime, workload = '' } = part;
  const { kind, specs = [] } = runtime.timeline.workloads.named(workload) ?? {};
  if (kind === 'DaemonSet' || specs.at(-1)?.failed) return runtime.budgetMs;
  const failures = kind === 'Job' ? part.lives().filter(hasFailed).length : 0;
  return convergeMs(runtime) + (failures > 0 ? JOB_BACK_OFF_MS * 2 ** (failures - 1) : 0);
}

function hasFailed({ deletedAt, phase, phaseWhenDeleted }: PodLife): boolean {
  return deletedAt === undefined ? phase === 'Failed' : phaseWhenDeleted !== 'Succeeded';
}
