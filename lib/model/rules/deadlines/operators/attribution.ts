import { inSeconds } from '../../../../support/duration.js';
import { operatorOf } from '../../../history/callers.js';
import { deletingCallsOf } from '../../../history/deleting-calls.js';
import { areOfSeveralRevisions, labelOf, type PodLife } from '../../../history/lives.js';
import type { RecordedOperator } from '../../../history/operators.js';
import type { Timeline } from '../../../history/timeline.js';
import { EVICTION_API_REASON } from '../../../kubernetes/disruption-target.js';
import { FENCE_KEY } from '../../../kubernetes/taint.js';
import type { Attribution } from '../evictor.js';
import { msUnder, podsOfName, pollMsFor, taintsMetBy, termsOverTime, wasEverSelected } from './timers.js';

/** One deletion, and all that tells whether an operator's timer made it. */
interface Case {
  operator: RecordedOperator;
  pod: PodLife;
  timeline: Timeline;
  at: number;
}

/** docs/verdicts.md has these rules as a table. */
export function attribute(operator: RecordedOperator, pod: PodLife, timeline: Timeline): Attribution {
  const calls = deletingCallsOf(pod, timeline);
  const requestedAt = calls.find((call) => operatorOf(call.by) === operator.name)?.at;
  const found = { operator, pod, timeline, at: requestedAt ?? pod.deletedAt ?? timeline.now };
  if (requestedAt !== undefined) return { ...byItsMotive(found), requestedAt };
  const isAnothers = calls.length > 0 || (pod.disruption ?? EVICTION_API_REASON) !== EVICTION_API_REASON;
  return operator.callsRecorded || isAnothers ? { by: 'other' } : withoutRelay(found);
}

/** An operator also deletes pods to roll them out, to scale them down, or to tidy up. */
function byItsMotive(found: Case): Attribution {
  const { operator, pod, at } = found;
  const change = changeBefore(found);
  if (isOfNoUse(found)) return { by: 'unknown' };
  if (!change) return { by: isSuspect(found) ? 'evictor' : 'unknown' };
  if (change.explainsIt || !mayHaveTimer(found)) return { by: 'unknown' };
  const doubt = `operator ${operator.name} deleted pod ${labelOf(pod)} at ${inSeconds(at)}, when it was not due. That may be a wrong eviction, or its answer to the change of ${change.object} at ${inSeconds(change.at)}. Test the change and the taint in separate scenarios`;
  return { by: 'doubtful', doubt };
}

/** Nothing on a pod names who deleted it. In a scenario's own namespace, all others can often be ruled out. */
function withoutRelay(found: Case): Attribution {
  const { operator, pod, timeline, at } = found;
  const change = changeBefore(found);
  if (timeline.ownerSaysItDeleted(pod)) return { by: 'other' };
  if (isOfNoUse(found) || change?.explainsIt) return { by: 'unknown' };
  const hasOtherSuspects = timeline.start.mode === 'watch' || change || pod.disruption || ownerMayHaveReason(found);
  if (!hasOtherSuspects) return { by: isSuspect(found) ? 'evictor' : 'unknown' };
  if (!mayHaveTimer(found)) return { by: 'unknown' };
  const doubt = `pod ${labelOf(pod)} was deleted at ${inSeconds(at)}, when it was not due. Operator ${operator.name} may have evicted it wrongly, but no relay shows who deleted it`;
  return { by: 'doubtful', doubt };
}

function isOfNoUse({ pod: { endedAt = Infinity, node, deletedAt = 0 } }: Case): boolean {
  return endedAt < deletedAt || (node?.gone?.from ?? Infinity) <= deletedAt;
}

/**
 * The scenario's last change to an object in the pod's life. A new object is seldom a reason to delete a pod that was
 * there before it. A bare pod of the scenario's is no part of any object.
 */
function changeBefore({ pod, timeline, at }: Case): { object: string; at: number; explainsIt: boolean } | undefined {
  if (isBare(pod)) return undefined;
  const actions = timeline.actionEntries.filter((action) => action.at >= pod.created.to && action.at <= at);
  const last = actions.findLast((action) => 'object' in action || action.verb === 'taint');
  const isPrompt = last && 'object' in last && at <= last.at + timeline.start.lagBudgetMs;
  const change = isPrompt ? last : actions.findLast(({ verb }) => verb === 'update' || verb === 'remove');
  return change && 'object' in change
    ? { ...change, explainsIt: isPrompt === true && change.verb !== 'apply' }
    : undefined;
}

function isBare({ ours, owner }: PodLife): boolean {
  return ours && !owner;
}

/** Whether a taint is the only reason in sight for deleting the pod. */
function isSuspect(found: Case): boolean {
  const { operator, pod, timeline, at } = found;
  if (!pod.bound) return mayHaveTimer(found);
  const isSelected = wasEverSelected(operator, pod);
  if (!isSelected && !isBare(pod)) return taintsMetBy(operator, pod, (time) => time).length > 0;
  const wasAnyTainted = [...timeline.nodes.values()].some(({ taintIntervals }) =>
    taintIntervals.some(({ taint, arrived }) => taint.key !== FENCE_KEY && arrived.to > 0 && arrived.from <= at),
  );
  return wasAnyTainted || mayHaveTimer(found) || (isSelected && isBare(pod));
}

/** Whether a timer for this pod, or for an earlier one of its name, may be running if it was never cancelled. */
function mayHaveTimer({ operator, pod, timeline, at }: Case): boolean {
  const budgetMs = timeline.start.lagBudgetMs + pollMsFor(operator, pod);
  return podsOfName(pod).some((one) =>
    taintsMetBy(operator, one, (time) => time + budgetMs).some(({ taint, removed }) => {
      const endedAt = Math.min(removed?.to ?? Infinity, one.deletedAt ?? Infinity);
      return termsOverTime(operator, one).some((terms) => {
        const ms = msUnder(operator, taint, terms);
        return ms !== Infinity && at <= endedAt + ms + budgetMs;
      });
    }),
  );
}

function ownerMayHaveReason({ pod, timeline, at }: Case): boolean {
  const { specs, pods } = timeline.workloads.of(pod);
  const isResized = specs
    .slice(1)
    .some((spec) => spec.at >= pod.created.to && spec.at <= at + timeline.start.lagBudgetMs);
  // A DaemonSet takes its pod off a node by itself, and a Job when it ends.
  return isResized || areOfSeveralRevisions(pods) || /^(DaemonSet|Job)\//.test(pod.owner ?? '');
}
