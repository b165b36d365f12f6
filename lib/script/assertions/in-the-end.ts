import { isWorking, type PodLife } from '../../model/history/lives.js';
import type { Timeline } from '../../model/history/timeline.js';
import { afterKubelets, evictionExpectedBy, nextDueAt, surelyDueAt } from '../../model/waits.js';
import { loopOf } from '../../model/workloads/loops.js';
import { nodesOpenTo } from '../../model/workloads/pending.js';
import { lastChangeOf } from '../../model/workloads/reaction.js';
import { now } from '../../support/clock.js';
import { inSeconds } from '../../support/duration.js';
import { convergeMs } from '../runtime/conclude.js';
import { hold, type Objection, type State } from './hold.js';
import { ofDuePods } from './objections.js';
import { untilReplaced, withBackOff } from './replacing.js';
import { hasParts, livePodsOf, partsOf, type Subject } from './subject.js';
import { limitOf, type Timing } from './timing.js';

/**
 * Checks a state again when the evictions have settled. Replacements can come to a tainted node and be evicted in turn.
 * That is waited out, unless it is a loop.
 */
export async function holdInTheEnd(
  subject: Subject,
  stateOf: (subject: Subject) => State,
  { within }: Timing,
  again: AbortSignal,
): Promise<void> {
  const { runtime } = subject;
  const { timeline } = runtime;
  // On real nodes a Job may have done its work by now.
  if (subject.lives().length === 0 || subject.wanted() === 0) return;
  if (hasParts(subject) && partsOf(subject).length === 0) return;
  const state = stateOf(subject);
  const isDue = (pod: PodLife) => evictionExpectedBy(pod, timeline) <= timeline.timeoutAt;
  const objection = (): Objection | undefined => {
    for (const pod of livePodsOf(subject)) {
      const loop = loopOf(pod, timeline);
      if (loop) return { final: true, observed: () => `${pod.name} ${loop}` };
    }
    return state.objection() ?? ofDuePods(subject, isDue);
  };
  const patienceMs = Math.max(convergeMs(runtime), runtime.patienceMs(within ?? '0'));
  const first = limitOf(subject);
  const limit = withBackOff(subject, () => {
    const lastAt = livePodsOf(subject)
      .filter(isDue)
      .reduce(
        (last, pod) => Math.max(last, evictionExpectedBy(pod, timeline)),
        lastChangeOf(subject.lives(), timeline),
      );
    return Math.min(timeline.timeoutAt + patienceMs, Math.max(first(), afterKubelets(timeline, lastAt, patienceMs)));
  });
  const confirmedAt = (by: () => number) => untilReplaced(subject, by);
  await hold(subject, { ...state, expected: `${state.expected} in the end`, objection, confirmedAt, limit, again }, {});

  const doomed = livePodsOf(subject).find((pod) => isLostWithItsNode(pod, state, timeline));
  if (!doomed) return;
  const reason = `pod ${doomed.name} is on a failed node and is due at ${inSeconds(nextDueAt(doomed, timeline))}, after the timeout, so the end was not seen. Use --time-scale auto or a longer --timeout, or give the expectation a "for"`;
  throw runtime.recording.doubt('missed-step', now(), reason);
}

/** By default a pod stays on a failed node for longer than the timeout. The state may end with it, unless it is replaced. */
function isLostWithItsNode(pod: PodLife, { check }: State, timeline: Timeline): boolean {
  if (!pod.node || isWorking(pod.node) || surelyDueAt(pod, timeline) === Infinity) return false;
  // A StatefulSet makes no new pod while the old one is Terminating.
  const isReplaced = !!pod.owner && !pod.owner.startsWith('StatefulSet/');
  return check === 'runOn' || !isReplaced || nodesOpenTo(pod, [...timeline.nodes.values()], timeline).length === 0;
}
