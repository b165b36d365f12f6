import { inSeconds, inWords } from '../../../support/duration.js';
import { Delays } from '../../history/delays.js';
import { isBlind, labelOf } from '../../history/lives.js';
import type { Timeline } from '../../history/timeline.js';
import { trustedUntil } from '../../inconclusive-reasons.js';
import type { Check, Rule } from '../rule.js';
import { type Deadline, lastDue, mustGoBy } from './deadlines.js';
import type { Evictor } from './evictor.js';
import { excuseFor, mayHaveBeenAway } from './excuses.js';
import { backlogsByName, isWrong, type PodOutcome } from './pod-outcome.js';
import { violationOf } from './violations.js';

/** Each pod is evicted when a taint makes it due, and stays otherwise. There is one check for each pod with a node. */
export function deadlineRule(evictor: Evictor, outcomes: readonly PodOutcome[]): Rule {
  return (timeline) => {
    const stalls = Delays.ofStalls(timeline);
    const [trusted, backlogOf] = [trustedUntil(timeline), backlogsByName(outcomes)];

    const checkWrong = (outcome: PodOutcome): Check => {
      const { pod, kind, at } = outcome;
      const violation = violationOf(outcome, timeline.now);
      if (kind === 'never' && (pod.confirmedAt ?? -Infinity) < at)
        return unobserved(outcome, `no fresh read confirmed that pod ${labelOf(pod)} was still there`);
      const excuse = excuseFor(evictor, outcome, timeline, stalls);
      if (excuse) return unobserved(outcome, `${excuse} may account for this: ${violation.message}`);
      const until = Math.min(pod.deletedByUsAt ?? pod.deletedAt ?? timeline.now, trusted);
      const podCase = { pod, timeline, until, backlogMs: backlogOf(pod) };
      if (mayHaveBeenAway(evictor, outcome, timeline, stalls) && !evictor.explain(podCase, () => true)) {
        const reason = 'the controller manager restarted, and the time that it was away may account for this';
        return unobserved(outcome, `${reason}: ${violation.message}`);
      }
      return { status: 'violated', at, pod, violation, explain: (mayHave) => evictor.explain(podCase, mayHave) };
    };

    return outcomes.flatMap((outcome) =>
      isWrong(outcome) ? checkWrong(outcome) : (checkRight(outcome, timeline) ?? []),
    );
  };
}

function unobserved({ at, pod }: PodOutcome, reason: string): Check {
  return { status: 'unobserved', at, pod, reason };
}

/** A pod that did not break the rule has met it only if the history shows that. */
function checkRight(outcome: PodOutcome, timeline: Timeline): Check | undefined {
  const { pod, kind, at, deadline, deadlines } = outcome;
  if (!pod.bound) return undefined;
  const gap = kind === 'on-time' ? stallAcrossDeadline(outcome, timeline) : evictionNotSeen(outcome, timeline);
  if (gap) return unobserved(outcome, gap);
  if (kind === 'on-time') return { status: 'met', at, pod, kind: 'evicted' };
  // Someone else took it away while its timer ran, so it says nothing about the evictor.
  if (kind === 'unattributed' && deadline && !deadline.optional) return undefined;
  const wasDue = deadlines.some(
    (one) => lastDue(one) <= Math.min(one.withdrawn?.to ?? Infinity, pod.deletedAt ?? timeline.cutoffAt ?? at),
  );
  const wasDrained = kind === 'deleted' && pod.evictedByUsAt !== undefined;
  return { status: 'met', at, pod, kind: wasDue ? 'closeCall' : wasDrained ? 'drained' : 'stayed' };
}

/** An eviction first seen as the harness came out of a stall may have been early, had we been looking. */
function stallAcrossDeadline(
  { pod, allowed, deadline, evictedAt = 0 }: PodOutcome,
  timeline: Timeline,
): string | undefined {
  if (!allowed || !deadline?.seconds) return undefined;
  const slack = timeline.start.lagBudgetMs / 4;
  const stall = timeline.stalls.find((one) => {
    const { from, at } = one;
    return isBlind(one) && from < allowed.due.from - slack && at >= allowed.due.from && evictedAt <= at + slack;
  });
  return (
    stall &&
    `the ${stall.source} stalled for ${inWords(stall.at - stall.from)} across the deadline of pod ${labelOf(pod)}`
  );
}

/** Why a pod that fell due was not seen to be evicted, though its window had not closed. */
function evictionNotSeen(outcome: PodOutcome, timeline: Timeline): string | undefined {
  const { pod, kind, at, deadlines, lagBudget } = outcome;
  const wasDue = (dueAt: number) => `pod ${labelOf(pod)} was due at ${inSeconds(dueAt)}`;

  for (const deadline of deadlines) {
    const [plain] = deadline.windows;
    if (!plain || deadline.optional) continue;
    const endedAt = Math.min(deadline.withdrawn?.from ?? Infinity, pod.deletedByUsAt ?? pod.deletedAt ?? Infinity);

    if (endedAt === Infinity && lastDue(deadline) <= awaitedUntil(deadline, timeline)) {
      const { mode, timeoutMs } = timeline.start;
      const advice = mode !== 'watch' && mustGoBy(deadline) > timeoutMs ? '. Raise --timeout to wait for that' : '';
      return `${wasDue(plain.due.to)} and the history ends before it was evicted. It had until ${inSeconds(mustGoBy(deadline))}${advice}`;
    }
    const dueAt = plain.due.from === -Infinity ? plain.due.to : plain.due.from;
    if (kind === 'unattributed' && deadline === outcome.deadline && dueAt <= at) {
      return `${wasDue(plain.due.to)}, but someone else deleted it first (${pod.disruption ?? 'no reason is given'})`;
    }
    if (endedAt !== Infinity && endedAt > mustGoBy(deadline) - lagBudget.backlogMs) {
      return `${wasDue(plain.due.to)} and was still waiting for its turn at ${inSeconds(endedAt)}, when its taint or the pod was removed`;
    }
  }
  return undefined;
}

/** A scenario waits for each deadline that its steps set, up to its timeout. Other deadlines count only once they are due. */
function awaitedUntil({ since }: Deadline, { start, settlingAt = Infinity, cutoffAt, now }: Timeline): number {
  const bySteps = start.mode !== 'watch' && since.to <= settlingAt;
  return Math.max(cutoffAt ?? now, bySteps ? start.timeoutMs : -Infinity);
}
