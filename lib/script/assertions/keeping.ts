import type { PodLife } from '../../model/history/lives.js';
import { countedBy } from '../../model/rules/expectations/keep-ready.js';
import { evictionExpectedBy, isFaultInForce, nextDueAt } from '../../model/waits.js';
import { describeDeletion, listPods } from '../../model/workloads/pod-state.js';
import { inSeconds, inWords, parseDuration } from '../../support/duration.js';
import { InputError } from '../../support/input-error.js';
import { conclude, currentPlace, timeToConverge } from '../runtime/conclude.js';
import { podsAt } from './disruptions.js';
import { describePods } from './objections.js';
import { aboutSubject, livePodsOf, partsOf, type Subject } from './subject.js';
import { readTiming, type Timing } from './timing.js';

/** No pod comes or goes. With `within`, they may do so for that long first. */
export async function keepItsPods(subject: Subject, given?: Timing | string): Promise<void> {
  const { runtime } = subject;
  const { timeline } = runtime;
  const timing = readTiming('keepItsPods', given, 'for');
  const forMs = timing.for === undefined ? 2 * runtime.budgetMs : runtime.ms(timing.for);
  const limit = timing.within === undefined ? () => -Infinity : timeToConverge(runtime, timing.within);

  let before = timing.since ? podsAt(subject, timing.since.from) : livePodsOf(subject);
  let until = runtime.now() + forMs;
  const changes = () => {
    const known = new Set(before);
    return [
      ...before.filter(({ deletedAt }) => deletedAt !== undefined),
      ...livePodsOf(subject).filter((pod) => !known.has(pod)),
    ];
  };
  const isChanged = () => changes().length > 0;
  // A pod that falls due in that time is not kept only because the controller is a moment late.
  const watchedUntil = () =>
    (isFaultInForce(timeline) ? [] : before)
      .filter((pod) => nextDueAt(pod, timeline) <= until)
      .map((pod) => evictionExpectedBy(pod, timeline))
      .reduce((last, at) => (at === Infinity ? last : Math.max(last, at)), until);
  const deadline = () => (before.length === 0 ? limit() : runtime.now() < until ? until : watchedUntil());
  while ((await runtime.until(isChanged, deadline)) && runtime.now() < limit())
    [before, until] = [livePodsOf(subject), runtime.now() + forMs];

  const changed = changes();
  if (timing.for && before.length > 0 && changed.length === 0) runtime.ranOut(timing.for, until - forMs);
  const describe = (pod: PodLife) => (before.includes(pod) ? describeDeletion(pod, timeline) : 'is new');
  const waiting = livePodsOf(subject).filter(({ phase, node }) => phase === 'Pending' && !node);
  const observed = [listPods(changed, describe), describePods(subject, changed.length > 0 ? waiting : [])].filter(
    Boolean,
  );
  conclude(runtime, {
    check: 'keepItsPods',
    passed: before.length > 0 && changed.length === 0,
    ...aboutSubject(subject),
    expected: `to keep ${before.length > 1 ? `the same ${before.length} pods` : 'its pods'} for ${inWords(timing.for ? parseDuration(timing.for) : forMs)}, until ${inSeconds(until)}`,
    observed: before.length === 0 ? 'it has no pod, so there is nothing to check' : observed.join('; ') || 'it did',
  });
}

/** Only begins the check. It is judged from the history when the scenario has ended. */
export async function keepReady(subject: Subject, least: number): Promise<void> {
  const { runtime, selection, workload = selection ? subject.label : '' } = subject;
  const { timeline, recording } = runtime;
  if (!Number.isInteger(least) || least < 1)
    throw new InputError(
      `keepReady() takes a number of pods from 1, as in keepReady(2), but got ${JSON.stringify(least)}.`,
    );
  if (subject.type === 'namespace') {
    await Promise.all(servingPartsOf(subject).map((part) => keepReady(part, least)));
    return;
  }
  if (subject.type === 'pod' && !workload.startsWith('Pod/'))
    throw new InputError(
      `keepReady() counts the pods of a workload, and ${subject.label} is a part of ${workload}. Name that.`,
    );
  // Pods that have only just started have yet to pass their readiness probes.
  const counted = () => ({ workload, selection, ...runtime.unlessOwn(subject.namespace) });
  const hasBeenReady = () => countedBy(counted(), timeline).readyCounts.some(({ ready }) => ready >= least);
  await runtime.until(hasBeenReady, timeToConverge(runtime));
  recording.record({ type: 'keep-ready', ...counted(), least, place: currentPlace.getStore() });
}

/** A Job serves no one, and a bare pod beside a workload is there to be evicted. They count only if there is nothing else. */
function servingPartsOf(subject: Subject): Subject[] {
  const parts = partsOf(subject).filter(({ workload }) => workload);
  if (parts.length === 0) throw new InputError('keepReady has no workload to count yet. Create one first.');
  const serving = parts.filter(({ workload = '' }) => !/^(Pod|Job)\//.test(workload));
  return serving.length > 0 ? serving : parts;
}
