import { labelOf } from '../../model/history/lives.js';
import { overlap, within } from '../../model/history/span.js';
import type { Timeline } from '../../model/history/timeline.js';
import { OUT_OF_SERVICE } from '../../model/kubernetes/pod-collector.js';
import { isStartedBy } from '../../model/history/operators.js';
import { formatTaint, isNodeConditionKey, sameTaint } from '../../model/kubernetes/taint.js';
import { DRAIN_PODS_PER_SECOND } from '../../model/rules/deadlines/backlog.js';
import { partsOf } from '../../model/rules/deadlines/combined.js';
import { type Deadline, lastDue, mustGoBy, permitted } from '../../model/rules/deadlines/deadlines.js';
import { UNSEEN_MS } from '../../model/rules/deadlines/device-taints/explain.js';
import type { ControllerId } from '../../model/rules/deadlines/evictors.js';
import { isWrong, type PodOutcome } from '../../model/rules/deadlines/pod-outcome.js';
import { STALE_OUT_OF_SERVICE } from '../../model/rules/out-of-service.js';
import { isFence } from '../../report/happenings.js';
import { countUntil } from '../../support/bisect.js';
import { inWords } from '../../support/duration.js';
import { isByPodCollector } from './actors.js';
import { GET_AUDIT_LOG, GET_BODIES, GET_DUMP, GET_EARLIER_LOG } from './advice.js';
import { accusation, type Case, type PodCase } from './case.js';
import { doubtAboutDevices } from './device-proof.js';
import { earlierPodsDelete, earlyTry } from './held-delete.js';
import type { PodFacts } from './history/pods.js';
import { SECOND_MS } from './history/observations.js';
import { unknownStart, unloggedAtTheStart } from './start-of-log.js';
import { NEARBY_MS } from './unlogged-writes.js';

// What the evidence proves about one pod. docs/contributing/explain.md has the rules.

/** A controller that sends this many requests in a second is near its default rate limit. */
const BUSY_CALLS_PER_SECOND = 10;

/** Where the rules of proof differ between the controllers. */
interface ControllerProof {
  needsNoProof: (podCase: PodCase) => boolean;
  ownRules: ((podCase: PodCase) => string | undefined)[];
  /** Its watch of these objects may be this far behind. */
  slowWatch?: { of: string; ms: number };
}

const PROOFS: Record<ControllerId, ControllerProof> = {
  'node-taint-controller': { needsNoProof: isOverdueByDump, ownRules: [unknownStart, earlierPodsDelete] },
  'device-taint-controller': {
    needsNoProof: ({ outcome, deadlines }) => !isWrong(outcome) && deadlines.length === 0,
    ownRules: [],
    slowWatch: { of: 'pods, claims, slices or rules', ms: UNSEEN_MS },
  },
};

/** A history from logs has no operators. */
const proofFor = ({ evictor }: PodOutcome) => PROOFS[evictor.id as ControllerId];

/** Whether a taint of its node or of a device ever gave the pod a deadline. */
export function hasDeadline(outcome: PodOutcome): boolean {
  return partsOf(outcome).some(({ deadlines }) => deadlines.some(({ windows }) => windows.length > 0));
}

/** Whether a taint or the taint controller had anything to do with the pod. */
export function isConcerned(outcome: PodOutcome, { start }: Timeline): boolean {
  const { pod } = outcome;
  const isUnknownUnderTaint = pod.tolerations.length === 0 && pod.taintIntervals.length > 0;
  return (
    !!start.onlyPod ||
    hasDeadline(outcome) ||
    isUnknownUnderTaint ||
    pod.deleteCallAt !== undefined ||
    pod.deleter?.by === 'taint-controller'
  );
}

/** Why the evidence does not prove this outcome, if it does not. */
export function doubtAbout(outcome: PodOutcome, known: Case): string | undefined {
  const { pod } = outcome;
  const { draft, timeline, controllerCalls } = known;
  const caseOf = (part: PodOutcome): PodCase => ({
    ...known,
    controllerCalls: controllerCalls?.get(part.evictor),
    outcome: part,
    pod,
    name: `pod ${pod.namespace}/${labelOf(pod)}`,
    facts: draft.pods.get(pod.uid) as PodFacts,
    node: draft.nodes.get(pod.node?.name ?? ''),
    deadlines: part.deadlines.filter(({ windows }) => windows.length > 0),
  });
  const podCase = caseOf(outcome);
  const ofAnother = doubtAboutDevices(podCase) ?? otherEvictor(podCase) ?? forcedDeletion(podCase);
  if (ofAnother ?? !isConcerned(outcome, timeline)) return ofAnother;
  // A violation stands, whatever is not known of the other controller.
  const parts = partsOf(outcome).filter((part) => isWrong(part) || !isWrong(outcome));
  return parts.map((part) => doubtUnderEvictor(caseOf(part))).find(Boolean);
}

function doubtUnderEvictor(podCase: PodCase): string | undefined {
  const { needsNoProof, ownRules } = proofFor(podCase.outcome);
  if (needsNoProof(podCase)) return undefined;
  for (const rule of [
    unknownObjects,
    ...ownRules,
    missingTime,
    earlyTry,
    unloggedAtTheStart,
    unknownEnd,
    unseenCause,
    unseenBacklog,
  ]) {
    const doubt = rule(podCase);
    if (doubt) return doubt;
  }
  return undefined;
}

/** Operators are not judged. */
function otherEvictor({ outcome, pod, name, operators }: PodCase): string | undefined {
  const { deletedAt = Infinity, deleter, node, bound } = pod;
  if (isWrong(outcome) || !node || !bound) return undefined;
  const met = node.taintIntervals.filter(
    ({ arrived, removed }) => arrived.from < deletedAt && (removed?.to ?? Infinity) > bound.from,
  );
  const operator = operators.find(({ evicts }) =>
    evicts.some((timer) => met.some(({ taint }) => isStartedBy(timer, taint))),
  );
  if (operator)
    return `${name} was under a taint of operator ${operator.name}, and explain does not judge operators. To do that, use evictest watch`;
  const standing = met.find(({ taint, removed }) => !removed && !isNodeConditionKey(taint.key) && !isFence(taint));
  if (!standing || deleter?.by !== 'user' || !deleter.user?.startsWith('system:serviceaccount:')) return undefined;
  return `${deleter.user} deleted ${name} under the taint ${formatTaint(standing.taint)}. If that is an operator's eviction, explain cannot say whether it was on time. To judge it, use evictest watch`;
}

/** The rule for `out-of-service` needs to know that the kubelet was down, which a log does not prove. */
function forcedDeletion({ outcome, pod: { node, goneAt }, name, facts }: PodCase): string | undefined {
  const isCollected = facts.observations.some(({ request }) => request?.verb === 'delete' && isByPodCollector(request));
  if (!node || goneAt === undefined || !isCollected || isWrong(outcome) || (node.gone?.from ?? Infinity) < goneAt)
    return undefined;
  const last = node.taintIntervals.findLast(
    ({ taint, arrived }) => taint.key === OUT_OF_SERVICE && arrived.from < goneAt,
  );
  if (!last?.removed || !within({ from: goneAt - NEARBY_MS, to: goneAt }, last.removed.to)) return undefined;
  return `the garbage collector force-deleted ${name} ${inWords(goneAt - last.removed.to)} after the out-of-service taint was removed. That resembles ${STALE_OUT_OF_SERVICE.id}, which explain does not judge`;
}

/** A dump proves that by itself, if it says since when the taint has been there, or if that does not matter. */
function isOverdueByDump({ outcome: { kind, deadline }, facts, node }: PodCase): boolean {
  if (kind !== 'never' || !deadline || facts.dumpedAt === undefined) return false;
  const dumped = node?.dumped.find(({ taint }) => sameTaint(taint, deadline.interval.taint));
  return !!dumped && (dumped.isDated || deadline.seconds === 0);
}

function unknownObjects({ pod, name, facts, node, log }: PodCase): string | undefined {
  if (!facts.hasBody)
    return `the audit log has no body of ${name}, so its tolerations and its node's taints are not known. ${GET_BODIES}`;
  if (facts.unloggedDeletion !== undefined)
    return `no audit log has the request that deleted ${name}. ${GET_AUDIT_LOG}`;
  if (!pod.node) return `the evidence does not show ${name} on a node`;
  if (node && node.knownFrom !== Infinity) return undefined;
  return `the evidence does not show the taints of node ${pod.node.name}, where ${name} ran. ${node ? GET_BODIES : log ? GET_EARLIER_LOG : GET_DUMP}`;
}

/** The logs must have every write from then until its outcome was plain. */
function missingTime({
  outcome,
  pod,
  name,
  facts,
  node,
  deadlines,
  draft,
  timeline,
  log,
  gaps,
}: PodCase): string | undefined {
  const { origin } = draft;
  const [decisive = deadlines[0]] = [outcome.deadline];
  const from = (decisive?.since.from ?? outcome.at) - NEARBY_MS;
  const bound = Math.max(from, pod.bound?.from ?? from);
  const isOver = pod.deletedAt === undefined && deadlines.every(({ withdrawn }) => withdrawn) && !isWrong(outcome);
  const to = isOver ? deadlines.reduce((last, { withdrawn }) => Math.max(last, withdrawn?.to ?? 0), 0) : outcome.at;
  const sinceBound = { from: origin + bound, to: origin + outcome.at };

  const gap = gaps.find((one) => overlap(one, isWrong(outcome) ? { ...sinceBound, from: origin + from } : sinceBound));
  if (gap) return `${gap.reason}. So the evidence cannot judge ${name}. ${GET_AUDIT_LOG}`;
  const bodiless = [...(node?.unknown ?? []), ...facts.unknownEdits].find((span) =>
    overlap(span, { ...sinceBound, from: origin + Math.min(deadlines[0]?.since.from ?? bound, outcome.at) }),
  );
  if (bodiless)
    return `the audit log does not show what a write at ${timeline.clock(bodiless.from - origin)} changed in ${name} or in its node. ${GET_BODIES}`;
  if (pod.deletedAt === undefined && !isOver && outcome.kind !== 'never' && decisive) return undefined;
  return !log || origin + to > log.to
    ? `no audit log covers the time when ${name} was under a taint. ${GET_AUDIT_LOG}`
    : undefined;
}

/** A pod is overdue only if something shows that it was still there. */
function unknownEnd({
  outcome,
  pod,
  name,
  facts,
  deadlines,
  draft,
  timeline,
  controllerCalls,
}: PodCase): string | undefined {
  const { kind, at, deadline } = outcome;
  const standing = deadlines.find(({ withdrawn, optional }) => !withdrawn && !optional);
  const due = deadline ?? standing;
  if (!due) return undefined;
  const dueAt = timeline.clock(lastDue(due));
  if (kind === 'never' && (pod.confirmedAt ?? -Infinity) < at)
    return `${name} was due at ${dueAt}, and was not deleted in this log. That does not prove that it is still there. ${GET_DUMP}`;
  if (kind === 'stayed' && standing)
    return `the evidence ends before ${name} had to be evicted. It is due at ${dueAt}. Collect it again after that time`;
  if (kind !== 'late' || controllerCalls || facts.aliveAt >= draft.origin + at) return undefined;
  return `${name} was due at ${dueAt}, and was not evicted in this log. But the log has no request of the controller manager, which may have used another API server. ${GET_AUDIT_LOG}`;
}

/** A log shows when a request arrived, and not what held up the request or the controller's watch. */
function unseenCause(podCase: PodCase): string | undefined {
  const { outcome, pod, timeline, draft, deadlines, explained, controllerCalls = [], hasFaults } = podCase;
  if (!isWrong(outcome)) return undefined;
  const { evictedAt = Infinity, lagBudget, kind, allowed, deadline } = outcome;
  const isEvicted = pod.deleter?.by === 'taint-controller';
  const excuse = (cause: string) => `${cause} may account for this: ${accusation(podCase)}`;

  const windows = deadlines.flatMap((one) => permitted(one, lagBudget));
  const calls = timeline
    .callsAbout('pods', pod.name, pod.namespace)
    .filter(({ at }) => at >= pod.created.to && at <= evictedAt);
  const begun = calls.find(({ at }) => at <= outcome.at && windows.some(({ window }) => within(window, at)));
  const isRefused = calls.some(({ status = 200 }) => status >= 300 && status !== 404);
  const isThatTry = kind === 'late' && isEvicted && evictedAt < (begun?.at ?? 0) + 2 * lagBudget.budgetMs;
  if (begun && !isRefused && kind !== 'early' && (isThatTry || !explained.has(pod.uid)))
    return excuse(
      `the controller began to evict the pod in time, at ${timeline.clock(begun.at)}. Whatever held up its DELETE`,
    );
  const endedAt = Math.min(evictedAt, deadline?.withdrawn?.from ?? Infinity);
  if (kind === 'late' && endedAt < outcome.at + lagBudget.budgetMs / 2)
    return excuse("a short delay of the controller's watch, which no log shows,");
  if (explained.has(pod.uid)) return undefined;
  const { slowWatch } = proofFor(outcome);
  if (kind === 'late' && isEvicted && slowWatch && evictedAt < outcome.at + slowWatch.ms)
    return excuse(`a delay of the controller's watch of ${slowWatch.of}, which no log shows,`);

  const waited = { from: draft.origin + (allowed?.due.to ?? evictedAt), to: draft.origin + evictedAt };
  const sent = kind === 'late' && isEvicted ? controllerCalls.filter((at) => within(waited, at)).length : 0;
  if (sent > 0 && sent > (BUSY_CALLS_PER_SECOND * (waited.to - waited.from)) / 1000)
    return excuse(`the controller sent ${sent} requests while the pod waited. Its rate limit`);
  return hasFaults ? excuse('a fault of the steps, which no log shows,') : undefined;
}

/** Other pods' deadlines give a pod more time only if the controller was busy for all the time that the pod waited. */
function unseenBacklog({
  outcome,
  pod,
  name,
  deadlines,
  draft,
  timeline,
  controllerCalls = [],
}: PodCase): string | undefined {
  const { kind, lagBudget, evictedAt = 0 } = outcome;
  const isMissed = (one: Deadline) =>
    Math.min(evictedAt, one.withdrawn?.from ?? Infinity) > mustGoBy(one) - lagBudget.backlogMs;
  const allowed = deadlines.find(isMissed)?.windows[0];
  if (kind !== 'on-time' || !allowed) return undefined;
  const calls = timeline.callsAbout('pods', pod.name, pod.namespace);
  const begunAt = calls.find(({ at }) => at >= allowed.due.from)?.at ?? evictedAt;
  if (begunAt <= allowed.due.to + lagBudget.budgetMs) return undefined;
  const sentBy = (at: number) => countUntil(controllerCalls, (call) => call > draft.origin + at);
  for (let at = allowed.due.to; at + SECOND_MS <= begunAt; at += SECOND_MS / 2) {
    if (sentBy(at + SECOND_MS) - sentBy(at) < DRAIN_PODS_PER_SECOND.throttled)
      return `${name} was evicted ${inWords(evictedAt - allowed.due.to)} after its deadline. Other pods were due too, but the log does not show that it waited for them`;
  }
  return undefined;
}
