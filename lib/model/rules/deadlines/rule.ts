import { inWords } from '../../../support/duration.js';
import { Delays } from '../../history/delays.js';
import { isBlind, labelOf } from '../../history/lives.js';
import { isPassive } from '../../history/modes.js';
import type { Timeline } from '../../history/timeline.js';
import { trustedUntil } from '../../inconclusive-reasons.js';
import type { Check, Rule } from '../rule.js';
import { partsOf } from './combined.js';
import { type Deadline, lastDue, mustGoBy } from './deadlines.js';
import { doubtAboutRule, undecidedRuleOf } from './device-taints/unevaluated-rules.js';
import { excuseFor, mayHaveBeenAway } from './excuses.js';
import { backlogsByName, isWrong, type PodOutcome } from './pod-outcome.js';
import { doubtAboutRestart } from './slow-restart.js';
import { toBeEvictedBy, violationOf } from './violations.js';

/**
 * Each pod is evicted when a taint makes it due, and stays otherwise. There is one check for each pod with a node, and
 * more only where several evictors did wrong by it.
 */
export function deadlineRule(outcomes: readonly PodOutcome[]): Rule {
  return (timeline) => {
    const stalls = Delays.ofStalls(timeline);
    const [trusted, backlogOf] = [trustedUntil(timeline), backlogsByName(outcomes.flatMap(partsOf))];

    const checkWrong = (outcome: PodOutcome): Check => {
      const { pod, evictor, kind, at } = outcome;
      const violation = violationOf(outcome, timeline);
      if (kind === 'never' && (pod.confirmedAt ?? -Infinity) < at)
        return unobserved(outcome, `no fresh read confirmed that pod ${labelOf(pod)} was still there`);
      const excuse = excuseFor(outcome, timeline, stalls);
      if (excuse) return unobserved(outcome, `${excuse} may account for this: ${violation.message}`);
      const until = Math.min(pod.deletedByUsAt ?? pod.deletedAt ?? timeline.now, trusted);
      const podCase = { pod, timeline, until, backlogMs: backlogOf(outcome) };
      if (mayHaveBeenAway(outcome, timeline, stalls) && !evictor.explain(podCase, () => true)) {
        const reason = 'the controller manager restarted, and the time that it was away may account for this';
        return unobserved(outcome, `${reason}: ${violation.message}`);
      }
      return { status: 'violated', at, pod, violation, explain: (mayHave) => evictor.explain(podCase, mayHave) };
    };

    // A known bug of one evictor must hide neither what another did wrong, nor what was not seen of it.
    const checkPart = (part: PodOutcome): Check[] => {
      if (isWrong(part)) return [checkWrong(part)];
      const gap = part.doubt ?? (part.evictedAt === undefined ? evictionNotSeen(part, timeline) : undefined);
      return gap ? [unobserved(part, gap)] : [];
    };

    return outcomes.flatMap((outcome) => {
      if (isWrong(outcome)) return partsOf(outcome).flatMap(checkPart);
      const [check, rule] = [checkRight(outcome, timeline), undecidedRuleOf(outcome, timeline)];
      if (!rule || check?.status !== 'met') return check ?? [];
      const doubt = doubtAboutRule(rule, outcome, outcomes, timeline);
      return doubt ? unobserved(outcome, doubt) : [];
    });
  };
}

/** Where a log shows who deleted a pod, and when, that deletion ends its check as one by the scenario does. */
function isUnattributed({ kind, pod }: PodOutcome): boolean {
  return kind === 'unattributed' && !pod.deleter?.user;
}

function unobserved({ at, pod }: PodOutcome, reason: string): Check {
  return { status: 'unobserved', at, pod, reason };
}

/** A pod that did not break the rule has met it only if the history shows that. */
function checkRight(outcome: PodOutcome, timeline: Timeline): Check | undefined {
  const { pod, kind, at, deadline, doubt } = outcome;
  if (doubt) return unobserved(outcome, doubt);
  if (!pod.bound) return undefined;
  if (kind === 'on-time') {
    const gap = stallAcrossDeadline(outcome, timeline) ?? doubtAboutRestart(outcome, timeline);
    return gap ? unobserved(outcome, gap) : { status: 'met', at, pod, kind: 'evicted' };
  }
  const parts = partsOf(outcome);
  const gap = parts.map((part) => evictionNotSeen(part, timeline)).find(Boolean);
  if (gap) return unobserved(outcome, gap);
  // Someone else took it away while its timer ran, so it says nothing about the evictor.
  if (isUnattributed(outcome) && deadline && !deadline.optional) return undefined;
  const fellDue = (one: Deadline) =>
    lastDue(one) <= Math.min(one.withdrawn?.to ?? Infinity, pod.deletedAt ?? timeline.cutoffAt ?? at);
  const wasDue = parts.some(({ evictor, deadlines }) => deadlines.some(fellDue) && !evictor.isBlocked(pod, timeline));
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
  const { pod, evictor, at, deadlines, lagBudget } = outcome;
  if (evictor.isBlocked(pod, timeline)) return undefined;
  const wasDue = (dueAt: number) => `pod ${labelOf(pod)} was due${toBeEvictedBy(evictor)} at ${timeline.clock(dueAt)}`;

  for (const deadline of deadlines) {
    const [plain] = deadline.windows;
    const wasWaitingAt = (time: number) => time !== Infinity && time > mustGoBy(deadline) - lagBudget.backlogMs;
    const nodeGoneAt = deadline.optional && !deadline.interval.optional ? (pod.node?.gone?.from ?? Infinity) : Infinity;
    // A backlog gives a pod more time. If its node is deleted in that time, nothing shows that its turn would have come.
    if (!plain || (deadline.optional && !wasWaitingAt(nodeGoneAt))) continue;
    const leftAt = pod.deletedByUsAt ?? pod.deletedAt ?? Infinity;
    const endedAt = Math.min(deadline.withdrawn?.from ?? Infinity, leftAt, nodeGoneAt);

    if (endedAt === Infinity && lastDue(deadline) <= awaitedUntil(deadline, timeline)) {
      const { start, timeoutAt } = timeline;
      const advice = !isPassive(start) && mustGoBy(deadline) > timeoutAt ? '. Raise --timeout to wait for that' : '';
      return `${wasDue(plain.due.to)} and the history ends before it was evicted. It had until ${timeline.clock(mustGoBy(deadline))}${advice}`;
    }
    const dueAt = plain.due.from === -Infinity ? plain.due.to : plain.due.from;
    if (isUnattributed(outcome) && deadline === outcome.deadline && dueAt <= at) {
      return `${wasDue(plain.due.to)}, but someone else deleted it first (${pod.disruption ?? 'no reason is given'})`;
    }
    if (wasWaitingAt(endedAt)) {
      return `${wasDue(plain.due.to)} and was still waiting for its turn at ${timeline.clock(endedAt)}, when its taint, its node or the pod was removed`;
    }
  }
  return undefined;
}

/** A scenario waits for each deadline that its steps set, up to its timeout. Other deadlines count only once they are due. */
function awaitedUntil(
  { since }: Deadline,
  { start, settlingAt = Infinity, cutoffAt, timeoutAt, now }: Timeline,
): number {
  const bySteps = !isPassive(start) && since.to <= settlingAt;
  return Math.max(cutoffAt ?? now, bySteps ? timeoutAt : -Infinity);
}
