import { formatTaint, sameTaint } from '../../model/kubernetes/taint.js';
import { isWrong } from '../../model/rules/deadlines/pod-outcome.js';
import { GET_AUDIT_LOG, GET_EARLIER_LOG } from './advice.js';
import { accusation, type PodCase } from './case.js';
import type { NodeFacts } from './history/nodes.js';
import { OBJECT_CLOCK_MS } from './history/observations.js';
import { NEARBY_MS } from './unlogged-writes.js';

// The doubts that come from what happened before the logs began.

/** It must be known when each of its timers began. */
export function unknownStart(podCase: PodCase): string | undefined {
  const { outcome, pod, name, facts, deadlines, draft, timeline, log, explained } = podCase;
  const node = podCase.node as NodeFacts;
  const wrong = isWrong(outcome);
  const knownFrom = Math.max(node.knownFrom, log?.from ?? Infinity) - draft.origin;
  const advice = log ? GET_EARLIER_LOG : GET_AUDIT_LOG;
  const isNewNode = node.knownFrom === -Infinity;

  for (const { interval, since, withdrawn } of deadlines) {
    const { taint, arrived } = interval;
    const undated = node.undated.find(
      (one) => sameTaint(one.taint, taint) && Math.abs(one.at - draft.origin - arrived.to) < 1,
    );
    if (!undated && arrived.to >= knownFrom) continue;
    // A pod that came later has a timer of its own, but may have met the bug of an earlier pod with its name.
    const cameLater = since.from > Math.max(arrived.to, knownFrom) && (!wrong || explained.has(pod.uid));
    const isOverdueAnyway = outcome.kind === 'never' && facts.dumpedAt !== undefined && !undated?.isAssumed;
    const isLongAgo = wrong && (withdrawn?.to ?? Infinity) < outcome.at - NEARBY_MS;
    if (cameLater || isOverdueAnyway || isLongAgo) continue;
    const what = undated
      ? `does not show when ${formatTaint(taint)} was applied to`
      : `begins after ${formatTaint(taint)} was applied to`;
    if (undated ?? log)
      return `the evidence ${what} node ${pod.node?.name ?? ''}, so it cannot judge ${name}. ${advice}`;
  }
  const isEarlierPodUnseen = pod.previous && draft.pods.get(pod.previous.uid)?.unloggedCreation !== undefined;
  const mayBeOldTimer =
    outcome.kind === 'spurious' && !isNewNode && outcome.at - 2 * timeline.start.lagBudgetMs < knownFrom;
  const mayBeEarlierPods =
    wrong && isEarlierPodUnseen && !isNewNode && !explained.has(pod.uid) && pod.created.to < knownFrom + NEARBY_MS;
  if (mayBeOldTimer || mayBeEarlierPods)
    return `a timer from before the audit log began may account for this: ${accusation(podCase)}. ${advice}`;
  return undefined;
}

/** A creation at the very start of the logs may be older than they are, or in a missing one. That is enough to blame nobody. */
export function unloggedAtTheStart({ outcome, name, facts, node, log, isGivenSteps }: PodCase): string | undefined {
  const isAtTheStart = (at = -Infinity) => !!log && Math.abs(at - log.from) < OBJECT_CLOCK_MS;
  if (isGivenSteps || !isWrong(outcome) || ![facts.unloggedCreation, node?.unloggedCreation].some(isAtTheStart))
    return undefined;
  return `${name} or its node was created when the audit log began, and no log has that request. So the log of one API server may be missing. ${GET_AUDIT_LOG}`;
}
