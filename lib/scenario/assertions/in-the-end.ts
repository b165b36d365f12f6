import type { PodLife } from '../../model/history/lives.js';
import { evictionExpectedBy } from '../../model/waits.js';
import { loopOf } from '../../model/workloads/loops.js';
import { lastChangeOf } from '../../model/workloads/reaction.js';
import { convergeMs } from './conclude.js';
import { hold, type Objection, type State } from './hold.js';
import { ofDuePods } from './objections.js';
import { untilReplaced, withBackOff } from './replacing.js';
import { hasParts, livePodsOf, partsOf, type Subject } from './subject.js';
import { afterStalls, limitOf, type Timing } from './timing.js';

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
    return Math.min(timeline.timeoutAt + patienceMs, Math.max(first(), afterStalls(runtime, lastAt, patienceMs)));
  });
  const confirmedAt = (by: () => number) => untilReplaced(subject, by);
  await hold(subject, { ...state, expected: `${state.expected} in the end`, objection, confirmedAt, limit, again }, {});
}
