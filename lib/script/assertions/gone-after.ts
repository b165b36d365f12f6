import { isBlind, labelOf } from '../../model/history/lives.js';
import { describePod } from '../../model/workloads/pod-state.js';
import { inSeconds, inWords, parseDuration } from '../../support/duration.js';
import { InputError } from '../../support/input-error.js';
import type { TestPod } from '../verbs/pod.js';
import { Skip } from '../runtime/stopping.js';
import { refuseUnknown } from '../../input/unknown-options.js';
import { conclude } from '../runtime/conclude.js';
import { expectToLeave } from './departures.js';
import { aboutSubject, subjectOf } from './subject.js';
import { limitOf } from './timing.js';

/** A kubelet gives a container 2 s more after a preStop hook that overruns, and then has to take the pod down. */
const TEARDOWN_BUDGETS = 3;

/** The kubelet's work: how long a pod outlives its eviction. The time scale changes no grace period, so nor this. */
export async function goneAfter(pod: TestPod, duration: string, options: { atMost?: string } = {}): Promise<void> {
  const { runtime, life } = pod;
  const { timeline, recording } = runtime;
  refuseUnknown('goneAfter()', options, ['atMost']);
  const [least, most] = boundsOf(duration, options.atMost, runtime.budgetMs);
  expectToLeave(subjectOf(pod));
  await runtime.until(() => pod.deleted, limitOf(subjectOf(pod)));
  if (life.node?.simulated)
    throw new Skip(
      'it expects how long a pod takes to stop, and a simulated node runs no container. Use --cluster kind',
    );

  const { deletedAt } = life;
  const expected = `to be gone between ${inWords(least)} and ${inWords(most)} after its eviction`;
  const about = { check: 'goneAfter', ...aboutSubject(subjectOf(pod)), expected };
  if (deletedAt === undefined) {
    conclude(runtime, { ...about, passed: false, observed: `it ${describePod(life, timeline)}` });
    return;
  }

  // The kubelet may have heard of the deletion before the harness did.
  const from = Math.min(deletedAt, life.evictedByUsAt ?? life.deletedByUsAt ?? life.deleteCallAt ?? deletedAt);
  const blindMs = (at: number) =>
    Math.max(
      0,
      ...timeline.stalls
        .filter((stall) => isBlind(stall) && stall.from < at && stall.at >= at - runtime.budgetMs)
        .map((stall) => stall.at - stall.from),
    );
  await runtime.until(
    () => pod.gone,
    () => from + most + blindMs(runtime.now()),
  );
  const to = life.goneAt ?? runtime.now();
  const tookMs = to - from;
  const sideOf = (ms: number) => (ms < least ? 'too soon' : ms > most ? 'too late' : 'in time');
  if (pod.gone && sideOf(tookMs - blindMs(to)) !== sideOf(tookMs + blindMs(deletedAt)))
    throw recording.doubt(
      'missed-step',
      recording.clockAt(to),
      `a stall hid how long pod ${labelOf(life)} took to stop`,
    );
  const observed = `it was ${pod.gone ? 'gone' : 'still Terminating'} ${inWords(tookMs)} after its eviction at ${inSeconds(from)}`;
  const stillThere = pod.gone ? undefined : [life.uid];
  conclude(runtime, { ...about, passed: pod.gone && sideOf(tookMs) === 'in time', observed, stillThere });
}

export function boundsOf(
  duration: string,
  atMost: string | undefined,
  budgetMs: number,
): [least: number, most: number] {
  const least = parseDuration(duration);
  const most = atMost === undefined ? least + TEARDOWN_BUDGETS * budgetMs : parseDuration(atMost);
  if (most <= least)
    throw new InputError(`no time is both ${duration} or more and less than ${atMost ?? ''}. Raise the upper limit.`);
  return [least, most];
}
