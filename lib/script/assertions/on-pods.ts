import { inSeconds, inWords, parseDuration } from '../../support/duration.js';
import { tolerationsOf } from '../../model/history/lives.js';
import { evictionWindows, nextEvictionOf } from '../../model/waits.js';
import { later, shift, within } from '../../model/history/span.js';
import { formatTaint, parseTaint, sameTaint } from '../../model/kubernetes/taint.js';
import { blockingTaints } from '../../model/kubernetes/toleration.js';
import { evictingTaintsOf } from '../../model/rules/deadlines/evictors.js';
import { byWhom } from '../../model/rules/deadlines/violations.js';
import { whyPending } from '../../model/workloads/pending-words.js';
import { describePod, listPods, wasDeletedByScenario } from '../../model/workloads/pod-state.js';
import type { TestPod } from '../verbs/pod.js';
import type { Moment } from '../runtime/runtime.js';
import { conclude, timeToConverge } from '../runtime/conclude.js';
import { expectToLeave } from './departures.js';
import { aboutSubject, subjectOf } from './subject.js';

function stateOf({ runtime, life }: TestPod): string {
  const { timeline } = runtime;
  if (life.deletedAt !== undefined)
    return `${wasDeletedByScenario(life, timeline) ? 'deleted by the scenario' : 'evicted'} at ${inSeconds(life.deletedAt)}`;
  const cause = life.phase === 'Pending' ? `, ${whyPending(life, timeline)}` : '';
  return `still ${life.phase.toLowerCase()} at ${inSeconds(runtime.now())}${cause}`;
}

function lastCauseOf({ life, runtime }: TestPod): Moment {
  const { bound, created } = life;
  const last = evictingTaintsOf(life, runtime.timeline).at(-1);
  return last?.countsFrom ?? later(last?.arrived ?? created, bound ?? created);
}

/** `the taint`, if a taint came at that moment. */
function nameOfMoment({ life, runtime }: TestPod, { from, to }: Moment): string {
  const isThen = (span?: Moment) => !!span && span.from <= to && from <= span.to;
  if (evictingTaintsOf(life, runtime.timeline).some(({ arrived, countsFrom }) => isThen(arrived) || isThen(countsFrom)))
    return 'the taint';
  return isThen(life.bound ?? life.created) ? 'it got its node' : `the step at ${inSeconds(from)}`;
}

export async function evictedAfter(pod: TestPod, duration: string, since?: Moment): Promise<void> {
  const { runtime, life, uid } = pod;
  const start = since ?? lastCauseOf(pod);
  if (typeof start.from !== 'number')
    throw new TypeError(
      'evictedAfter counts from a moment, such as what `await node.taint(…)` returns. Is an await missing?',
    );
  expectToLeave(subjectOf(pod));
  const { evictor, precisionMs } = nextEvictionOf(life, runtime.timeline);
  const afterMs = evictor.hasOwnTimers ? parseDuration(duration) : runtime.ms(duration);
  // The evictor may round the start down. The time that a device's taint counts from is rounded already.
  const roundingMs = since || evictor.hasOwnTimers ? precisionMs : 0;
  const due = shift({ from: start.from - roundingMs, to: start.to }, afterMs);
  await runtime.until(
    () => pod.deleted,
    () => evictionWindows(life, runtime.timeline, start, due).lenient.to,
  );

  const window = evictionWindows(life, runtime.timeline, start, due).strict;
  const at = life.deletedAt;
  const passed = at !== undefined && life.deletedByUsAt === undefined && within(window, at);
  const cause = nameOfMoment(pod, start);
  const observed = `${stateOf(pod)}${at === undefined ? '' : `, ${inWords(at - start.from)} after ${cause}`}`;
  const expected = `evicted${byWhom(evictor)} ${inWords(afterMs)} after ${cause}, which is between ${inSeconds(window.from)} and ${inSeconds(window.to)}`;
  conclude(runtime, {
    check: 'evictedAfter',
    passed,
    ...aboutSubject(subjectOf(pod)),
    expected,
    observed,
    claim: { uid, outcome: 'evicted', window },
  });
}

export async function keepRunning(pod: TestPod, duration: string): Promise<void> {
  const { runtime, life, uid } = pod;
  const window = { from: runtime.now(), to: runtime.now() + runtime.ms(duration) };
  await runtime.until(
    () => pod.deleted,
    () => window.to,
  );
  if (!pod.deleted) runtime.ranOut(duration, window.from);
  const passed = !pod.deleted && life.phase === 'Running';
  const expected = `running until ${inSeconds(window.to)}`;
  conclude(runtime, {
    check: 'keepRunning',
    passed,
    ...aboutSubject(subjectOf(pod)),
    expected,
    observed: stateOf(pod),
    claim: { uid, outcome: 'stays', window },
  });
}

export async function startRunning(pod: TestPod, inTime?: string): Promise<void> {
  const { runtime, life } = pod;
  await runtime.until(() => life.phase === 'Running' || pod.deleted, timeToConverge(runtime, inTime));
  const passed = life.phase === 'Running' && !pod.deleted;
  conclude(runtime, {
    check: 'startRunning',
    passed,
    ...aboutSubject(subjectOf(pod)),
    expected: 'to start running',
    observed: stateOf(pod),
  });
}

/** The cause is worked out from taints and tolerations: the scheduler's message has changed between versions. */
export async function stayUnschedulable(pod: TestPod, becauseOf: string, duration: string): Promise<void> {
  const { runtime, life } = pod;
  const [taint, until] = [parseTaint(becauseOf), runtime.now() + runtime.ms(duration)];
  await runtime.until(
    () => life.node !== undefined || pod.deleted,
    () => until,
  );

  const nodes = [...runtime.timeline.nodes.values()].filter(({ name }) => (life.pinnedTo ?? name) === name);
  const unbarred = nodes.find(
    ({ standing }) =>
      !blockingTaints(
        tolerationsOf(life),
        standing.map((interval) => interval.taint),
      ).some((other) => sameTaint(other, taint)),
  );
  const observed = life.node
    ? `bound to ${life.node.name}`
    : unbarred
      ? `that taint does not keep it off ${unbarred.name}`
      : stateOf(pod);
  const passed = !life.node && !pod.deleted && !unbarred;
  conclude(runtime, {
    check: 'stayUnschedulable',
    passed,
    ...aboutSubject(subjectOf(pod)),
    expected: `unschedulable because of ${formatTaint(taint)}`,
    observed,
  });
}

export async function replacedElsewhere(pod: TestPod, inTime?: string): Promise<void> {
  const { runtime, life } = pod;
  expectToLeave(subjectOf(pod));
  const replacements = () =>
    [...runtime.timeline.pods.values()].filter(
      ({ owner, created, deletedAt }) =>
        owner !== undefined &&
        owner === life.owner &&
        deletedAt === undefined &&
        created.to >= (life.deletedAt ?? Infinity),
    );
  const passed = await runtime.until(
    () => replacements().some(({ node, phase }) => phase === 'Running' && node !== life.node),
    timeToConverge(runtime, inTime),
  );
  const found = listPods(replacements(), (next) => describePod(next, runtime.timeline));
  const expected = `replaced by a pod that runs on another node than ${life.node?.name ?? 'its own'}`;
  conclude(runtime, {
    check: 'replacedElsewhere',
    passed,
    ...aboutSubject(subjectOf(pod)),
    expected,
    observed: found || `${stateOf(pod)}, with no replacement`,
  });
}
