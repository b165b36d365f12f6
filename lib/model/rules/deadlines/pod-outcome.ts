import { Delays } from '../../history/delays.js';
import type { PodLife } from '../../history/lives.js';
import { isFromLogs } from '../../history/modes.js';
import { within } from '../../history/span.js';
import type { Timeline } from '../../history/timeline.js';
import { backlogAllowances, thoseThatWaited } from './backlog.js';
import { type AllowedWindow, type Deadline, deadlinesOf, firstBinding, mustGoBy, permitted } from './deadlines.js';
import type { Attribution, Evictor } from './evictor.js';
import { LagBudget } from './lag-budget.js';

/** What became of one pod, against the deadlines that one evictor has for it. */
export interface PodOutcome {
  pod: PodLife;
  evictor: Evictor;
  lagBudget: LagBudget;
  deadlines: Deadline[];
  kind: 'stayed' | 'deleted' | 'unattributed' | 'on-time' | 'early' | 'late' | 'never' | 'spurious';
  /** When it was seen to go, unless the scenario deleted it. */
  evictedAt?: number;
  /** When the outcome was plain. */
  at: number;
  /** What it is measured against. */
  deadline?: Deadline;
  allowed?: AllowedWindow;
  /** When the evictor sent the request that deleted it, where the rule goes by that too. */
  requestedAt?: number;
  /** Why a deletion that is `unattributed` may have been a wrong eviction, or why the logs do not prove the outcome. */
  doubt?: string;
  /** Its outcomes under the other evictors, where there are several. */
  others?: PodOutcome[];
}

export function isWrong({ kind }: PodOutcome): boolean {
  return kind === 'early' || kind === 'late' || kind === 'never' || kind === 'spurious';
}

/** Every pod's outcome under one evictor. A pod that was already being deleted when the recording began has none. */
export function podOutcomesOf(evictor: Evictor, timeline: Timeline, stalls = Delays.NONE): PodOutcome[] {
  const outcomeOf = (pod: PodLife, backlogMs?: number) =>
    outcomeOfPod(evictor, pod, timeline, LagBudget.of(evictor, pod, timeline, stalls, backlogMs));
  const alone = [...timeline.pods.values()]
    .filter((pod) => !(pod.initial && pod.deletedAt !== undefined && pod.deletedAt <= 0))
    .map((pod) => outcomeOf(pod));
  const { start } = timeline;
  const pace = { rate: evictor.drainRateIn(timeline), lagBudgetMs: start.lagBudgetMs };
  // A scenario that met other people's backlog is run again. A watch cannot be, so it allows for that as for its own.
  const counted =
    start.mode === 'watch' && evictor.hasRecordedBacklog
      ? timeline.stalls.filter(({ source }) => source === 'backlog')
      : [];
  const allowances = backlogAllowances(pace, isFromLogs(start) ? thoseThatWaited(alone, timeline) : alone, counted);
  return alone.map((outcome) =>
    allowances.has(outcome.pod) ? outcomeOf(outcome.pod, allowances.get(outcome.pod)) : outcome,
  );
}

/** By name, the longest that any pod of that name may wait for its turn with the same evictor. */
export function backlogsByName(outcomes: readonly PodOutcome[]): (outcome: PodOutcome) => number {
  const nameOf = ({ namespace, name }: PodLife) => `${namespace}/${name}`;
  const longest = new Map<Evictor, Map<string, number>>();
  for (const { pod, evictor, lagBudget } of outcomes) {
    const byName = longest.get(evictor) ?? new Map<string, number>();
    if (lagBudget.backlogMs > (byName.get(nameOf(pod)) ?? 0)) byName.set(nameOf(pod), lagBudget.backlogMs);
    longest.set(evictor, byName);
  }
  return ({ pod, evictor }) => longest.get(evictor)?.get(nameOf(pod)) ?? 0;
}

export function outcomeOfPod(evictor: Evictor, pod: PodLife, timeline: Timeline, lagBudget: LagBudget): PodOutcome {
  const { now } = timeline;
  const deadlines = deadlinesOf(evictor, pod, timeline, lagBudget);
  const evictedAt = pod.deletedByUsAt === undefined ? pod.deletedAt : undefined;
  const leftAt = pod.deletedByUsAt ?? pod.deletedAt;
  const attribution = evictedAt === undefined ? undefined : evictor.attribute(pod, timeline);
  const requestedAt = attribution?.requestedAt;
  const outcome = (
    kind: PodOutcome['kind'],
    at: number,
    deadline?: Deadline,
    allowed = deadline?.windows[0],
  ): PodOutcome => {
    return { pod, evictor, lagBudget, deadlines, kind, evictedAt, requestedAt, at, deadline, allowed };
  };

  const binding = firstBinding(deadlines);
  if (binding && (leftAt ?? now) > mustGoBy(binding)) {
    const stillDue = leftAt === undefined && deadlines.some((other) => !other.withdrawn && mustGoBy(other) < now);
    return outcome(stillDue ? 'never' : 'late', mustGoBy(binding), binding);
  }
  if (evictedAt === undefined) return outcome(leftAt === undefined ? 'stayed' : 'deleted', leftAt ?? now, binding);

  const deleter = attribution?.by;
  const cause = deleter === 'other' ? undefined : causeOf(evictedAt, attribution, deadlines, lagBudget);
  if (cause) return outcome('on-time', evictedAt, ...cause);

  const [next] = deadlines
    .filter(({ windows, since }) => windows.length > 0 && since.from <= evictedAt)
    .filter(({ withdrawn }) => (withdrawn?.to ?? Infinity) > evictedAt)
    .sort((a, b) => mustGoBy(a) - mustGoBy(b));
  if (deleter === 'other') return outcome('unattributed', evictedAt, next);
  if (deleter === 'doubtful') return { ...outcome('unattributed', evictedAt, next), doubt: attribution?.doubt };
  // A taint may have come and gone just before the recording began.
  const beforeOurTime = pod.initial && (evictedAt <= lagBudget.seenBy(0) || deadlines.some(beganUnseen));
  if (beforeOurTime || deleter === 'unknown') return outcome('unattributed', evictedAt);

  if (next && evictedAt > mustGoBy(next)) return outcome(next.optional ? 'unattributed' : 'late', evictedAt, next);
  return outcome(next ? 'early' : 'spurious', evictedAt, next);
}

/** Of several windows that hold the eviction, the one that opened last is the likeliest cause. */
function causeOf(
  evictedAt: number,
  { requestedAt, beganEarlier }: Partial<Attribution> = {},
  deadlines: Deadline[],
  lagBudget: LagBudget,
): [Deadline, AllowedWindow] | undefined {
  let cause: [Deadline, AllowedWindow] | undefined;
  for (const deadline of deadlines) {
    // A request that is under way cannot be called back, but none may be sent for a deadline that it has seen withdrawn.
    const { withdrawn } = deadline;
    const beganAt = beganEarlier ? undefined : requestedAt;
    if (beganAt !== undefined && withdrawn && beganAt > lagBudget.seenBy(withdrawn.to) + lagBudget.backlogMs) continue;
    for (const allowed of permitted(deadline, lagBudget, requestedAt ?? evictedAt)) {
      if ((requestedAt ?? Infinity) < allowed.window.from) continue;
      // An old timer only repeats the window of the taint that set it, so that taint comes first.
      const [from, best] = [allowed.due.from, cause?.[1].due.from ?? -Infinity];
      const likelier = !cause || from > best || (from === best && allowed.timer !== 'old');
      if (likelier && within(allowed.window, evictedAt)) cause = [deadline, allowed];
    }
  }
  return cause;
}

function beganUnseen({ since, windows }: Deadline): boolean {
  return since.from === -Infinity && windows.length > 0;
}
