import { inSeconds } from '../../../support/duration.js';
import { Delays } from '../../history/delays.js';
import { asksToDelete } from '../../history/deleting-calls.js';
import type { CallLife } from '../../history/lives.js';
import type { Timeline } from '../../history/timeline.js';
import { backOffsOf, patienceMs } from './back-off.js';
import type { Breach } from './breach.js';
import {
  firedFaultsOf,
  hasSucceeded,
  programName,
  stableWriteOf,
  verbOf,
  writesByName,
  writesOf,
  takeOverOf,
} from './program.js';

// Comes to rest: the program does not crash, and stops writing. The times here are in lag budgets.

/** A little more than the 1 s after which many programs try again. */
const QUIET = 0.6;
/** A clean run is watched for longer, so that it shows which writes are periodic. */
const CLEAN_QUIET = 2;
/** For a deletion to be sent again. `kubectl drain` waits for 5 s. */
const RETRY = 3;
/** Fewer writes than this may be one that comes every few seconds by design. */
const ENDLESS = 6;

/** When the scenario last did something, or a fault ended. */
function disturbedAt(timeline: Timeline): number {
  const ends = firedFaultsOf(timeline).map(({ endedAt = timeline.now }) => endedAt);
  return Math.max(timeline.actionEntries.at(-1)?.at ?? 0, ...ends);
}

/** By when the program must have put everything right, and be at rest. */
export function mustRestAt(timeline: Timeline): number {
  const { settlingAt = timeline.now, start } = timeline;
  const from = Math.max(settlingAt, disturbedAt(timeline));
  const ms = firedFaultsOf(timeline).length > 0 ? patienceMs(timeline) : 0;
  const own = Delays.ofStalls(timeline)
    .with(timeline.kubelets.spans)
    .after(from, Math.max(ms, 4 * start.lagBudgetMs));
  return Math.max(own, ...backOffsOf(timeline).map(({ to }) => to));
}

/** A disruption budget may refuse an eviction for as long as it likes. A fault that does so in its place comes to an end. */
function unusualWritesOf(timeline: Timeline): CallLife[] {
  const { periodic = [] } = timeline.start.trial?.clean ?? {};
  const refusals = firedFaultsOf(timeline).filter(({ kind }) => kind === 'fail');
  const isByBudget = (call: CallLife) =>
    verbOf(call) === 'evict' &&
    call.status === 429 &&
    !refusals.some(({ firedAt, endedAt = Infinity }) => firedAt <= (call.repliedAt ?? call.at) && call.at <= endedAt);
  return writesOf(timeline).filter((call) => !periodic.includes(stableWriteOf(call, timeline)) && !isByBudget(call));
}

/** When the program will have been silent for long enough, if it sends nothing more. */
export function restsAt(timeline: Timeline): number {
  const [{ start }, meanwhile] = [timeline, takeOverOf(timeline)];
  const [{ lagBudgetMs: budget, trial }, since] = [start, disturbedAt(timeline)];
  if (trial?.operator === undefined) return -Infinity;
  const isClean = firedFaultsOf(timeline).length === 0;
  const quietMs = (isClean ? CLEAN_QUIET : QUIET) * budget;
  const silences = [...writesByName(unusualWritesOf(timeline), timeline).values()].flatMap((calls) => {
    const [last, before] = [calls.at(-1), calls.at(-2)];
    if (!last) return [];
    // It may be in a loop whose pauses double.
    const isRepeat = before && before.at >= since && before.digest === last.digest;
    const wasInVain = last.replyLost ?? (!hasSucceeded(last) && last.status !== 404);
    const mayHarm = asksToDelete(last) && (!last.uid || meanwhile?.change === 'undo') && last.status !== 409;
    const retryMs = wasInVain ? (mayHarm ? RETRY : 1) * budget : 0;
    return { from: last.repliedAt ?? last.at, ms: Math.max(retryMs, isRepeat ? 2.5 * (last.at - before.at) : 0) };
  });
  // A timer that was not cancelled, or that began again, is as long as in the clean runs.
  const timerMs = Math.max(trial.clean?.reactionMs ?? 0, meanwhile?.change === 'undo' ? budget : 0);
  const stalls = Delays.ofStalls(timeline);
  return Math.max(
    ...[{ from: since, ms: timerMs }, ...silences].map(({ from, ms }) => stalls.after(from, ms + quietMs)),
  );
}

export function restlessBreaches(timeline: Timeline): Breach[] {
  const [{ start, endState, settlingAt = 0 }, meanwhile] = [timeline, takeOverOf(timeline)];
  const [at, since] = [endState?.at ?? timeline.now, Math.max(settlingAt, disturbedAt(timeline))];
  if (!start.trial?.clean || restsAt(timeline) <= at) return [];
  const { writes } = start.trial.clean;
  const late = unusualWritesOf(timeline).filter((call) => call.at >= since);
  return [...writesByName(late, timeline)].flatMap(([write, calls]): Breach[] => {
    const [usual, last] = [writes[write] ?? 0, calls.at(-1)];
    // The steps have stopped half-way, where the clean runs may have repeated this write too.
    if (!last || calls.length < ENDLESS + usual || (meanwhile && meanwhile.change !== 'undo' && usual > 2)) return [];
    if (last.at < (since + at) / 2) return [];
    return [
      {
        kind: 'restless',
        about: `${verbOf(last)} ${last.resource}`,
        at,
        expected: `${programName(timeline)} to stop writing, as in the clean runs`,
        observed: `it sent "${write}" ${calls.length} times from ${inSeconds(since)} to ${inSeconds(at)}, and had not stopped. The last reply was ${last.status ?? 'not sent'}`,
      },
    ];
  });
}

export function crashBreaches(timeline: Timeline): Breach[] {
  const { crash } = timeline;
  if (!crash) return [];
  const expected = `${programName(timeline)} to keep running`;
  return [{ kind: 'crashed', about: '', at: crash.at, expected, observed: crash.reason }];
}
