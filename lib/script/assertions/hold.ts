import { outcomesOf } from '../../model/checks.js';
import type { AssertionEntry } from '../../model/history/entry.js';
import type { PodLife } from '../../model/history/lives.js';
import { isWrong } from '../../model/rules/deadlines/pod-outcome.js';
import { nextDueAt } from '../../model/waits.js';
import { inSeconds, inWords, parseDuration } from '../../support/duration.js';
import type { ScenarioRuntime } from '../runtime/runtime.js';
import { conclude } from '../runtime/conclude.js';
import { untilPaced } from '../runtime/paced.js';
import { aboutSubject, type Subject } from './subject.js';
import { limitOf, type Timing } from './timing.js';

/** Why a state is not true. */
export interface Objection {
  /** It is asked for only if the expectation fails. */
  observed: () => string;
  /** Nothing can make it true any more. */
  final?: boolean;
  /** The pods that should have been evicted, or should have stayed, if that is what is wrong. */
  pods?: { lives: PodLife[]; outcome: 'evicted' | 'stays' };
  /** The pods that should have been gone, if that is what is wrong. */
  stillThere?: PodLife[];
}

/** Something that is true or false of a subject at each moment. */
export interface State {
  check: string;
  /** Completes "expected Deployment web …". */
  expected: string;
  /** Nothing, if it is true now. */
  objection: () => Objection | undefined;
  /** Called when it has come true. It counts only if it is still true at the time that the result gives. */
  confirmedAt?: (limit: () => number) => () => number;
  /** It must be true from the start, and gets no time to come true. */
  immediate?: boolean;
  /** By when it must have come true, if that is not the usual time. */
  limit?: () => number;
  /** It was true once already, so only a failure is recorded. The script has ended, and this signal stops the wait. */
  again?: AbortSignal;
}

/** Waits until the state has come true and has stayed true, and records the outcome. */
export async function hold(subject: Subject, state: State, timing: Timing): Promise<void> {
  const { runtime } = subject;
  const { timeline } = runtime;
  const { check, immediate } = state;
  const [began, forMs] = [runtime.now(), runtime.ms(timing.for ?? '0')];
  const limit = immediate ? () => began : (state.limit ?? limitOf(subject, timing.within));

  let objection: Objection | undefined;
  let trueSince: number | undefined;
  while (trueSince === undefined) {
    objection = await untilDecided(runtime, state, limit);
    if (objection) break;
    const from = runtime.now();
    const confirmedAt = immediate ? undefined : state.confirmedAt?.(limit);
    objection = confirmedAt && (await untilBroken(runtime, state, confirmedAt));
    if (!objection) trueSince = from;
    else if (runtime.now() >= limit()) break;
  }
  const until = trueSince === undefined ? Math.max(limit(), began + forMs) : trueSince + forMs;
  if (trueSince !== undefined && forMs > 0) objection = await untilBroken(runtime, state, () => until);

  if (state.again && !objection) return;

  if (timing.for && trueSince !== undefined && !objection) runtime.ranOut(timing.for, trueSince);
  if (timing.within && trueSince === undefined && !objection?.final) runtime.ranOut(timing.within, began);

  const within = timing.within === undefined ? '' : ` within ${inWords(parseDuration(timing.within))}`;
  const lasting = forMs > 0 ? `${within && ', and then'} for ${inWords(parseDuration(timing.for))}` : '';
  // A stall can move the end of a short window past an eviction. It explains nothing where the state had time to come
  // true again, or where the pod was to be evicted in the window anyway.
  const isDueAnyway = (pod: PodLife) => nextDueAt(pod, timeline) <= (timing.since?.to ?? -Infinity) + forMs;
  const hadTime = trueSince === undefined && timing.within !== undefined;
  const isCertain = objection?.pods?.outcome === 'stays' && (hadTime || objection.pods.lives.some(isDueAnyway));
  conclude(runtime, {
    check,
    passed: !objection,
    ...aboutSubject(subject),
    expected: `${state.expected}${within}${lasting}`,
    observed: objection ? `at ${inSeconds(runtime.now())}, ${objection.observed()}` : 'it did',
    stillThere: objection?.stillThere?.map(({ uid }) => uid),
    during: objection && { from: began, to: until },
    claim:
      objection?.pods && claimOf(runtime, objection.pods, { from: began, to: isCertain ? timeline.timeoutAt : until }),
  });
}

/** Waits until the state is true, or can no longer come true. */
async function untilDecided(
  runtime: ScenarioRuntime,
  state: State,
  deadline: () => number,
): Promise<Objection | undefined> {
  let objection: Objection | undefined;
  const isDecided = () => !(objection = state.objection()) || !!objection.final;
  return (await untilPaced(runtime, isDecided, deadline, state.again)) ? objection : state.objection();
}

/** Looks after every change, so that an objection which lasts for one entry of the history is seen. */
async function untilBroken(
  runtime: ScenarioRuntime,
  state: State,
  deadline: () => number,
): Promise<Objection | undefined> {
  let objection: Objection | undefined;
  const isBroken = () => !!(objection = state.objection());
  return (await runtime.until(isBroken, deadline, state.again)) ? objection : state.objection();
}

/** A failure about a pod that the deadline rule blames too is counted once, so any other pod comes first. */
function claimOf(
  { timeline }: ScenarioRuntime,
  { lives, outcome }: NonNullable<Objection['pods']>,
  window: { from: number; to: number },
): AssertionEntry['claim'] {
  const blamed = new Set(outcomesOf(timeline).flatMap((one) => (isWrong(one) ? one.pod : [])));
  const pod = lives.find((life) => !blamed.has(life)) ?? lives[0];
  // An eviction may come at any time before the window ends.
  return pod && { uid: pod.uid, outcome, window: outcome === 'evicted' ? { ...window, from: 0 } : window };
}
