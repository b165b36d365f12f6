import type { PodLife } from '../../model/history/lives.js';
import { isFaultInForce, surelyDueAt } from '../../model/waits.js';
import { currentPlace } from '../runtime/conclude.js';
import { lastDisruptionAt, podsAt } from './disruptions.js';
import { hold, type Objection, type State } from './hold.js';
import { holdInTheEnd } from './in-the-end.js';
import { describePods, ofDuePods } from './objections.js';
import { untilReplaced, withBackOff } from './replacing.js';
import { type Subject, withoutWorkloadsOf } from './subject.js';
import { limitAfterWait, limitOf, readTiming, type Timing } from './timing.js';

/**
 * For the states that an eviction can end. They are not true while an eviction or a replacement is on its way. One
 * with no `for` that ends the scenario is checked again when the evictions have settled.
 */
export async function holdUnlessEvicted(
  subject: Subject,
  stateOf: (subject: Subject) => State,
  given?: Timing | string,
): Promise<void> {
  const state = stateOf(subject);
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
    return state.objection() ?? ofDuePods(subject, isDue);
  };
  const isByNow = timing.within === undefined && runtime.ending.isAfterWait;
  const usual = isByNow ? limitAfterWait(subject) : limitOf(subject, timing.within);
  const limit = timing.within === undefined ? withBackOff(subject, usual) : usual;
  await hold(
    subject,
    { ...state, objection, confirmedAt: (by) => untilReplaced(subject, by), immediate, limit },
    timing,
  );

  if (timing.for !== undefined) return;
  const place = currentPlace.getStore();
  runtime.ending.expected({
    check: state.check,
    subject: subject.label,
    holdAgain: (leaving, signal) =>
      currentPlace.run(place, () => holdInTheEnd(withoutWorkloadsOf(subject, leaving), stateOf, timing, signal)),
  });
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
