import { countUntil } from '../../../../support/bisect.js';
import type { PodLife, TaintInterval } from '../../../history/lives.js';
import { isFor, isStartedBy, type RecordedOperator, runsFor } from '../../../history/operators.js';
import type { Span } from '../../../history/span.js';
import type { Labels } from '../../../kubernetes/selector.js';
import type { Taint } from '../../../kubernetes/taint.js';
import type { PodTerms, Stay } from '../evictor.js';

// What an operator's `evicts` says about a taint and a pod.

/** The shortest of the timers that this taint starts for such a pod, or `Infinity`. */
export function msUnder({ evicts }: RecordedOperator, taint: Taint, terms: PodTerms): number {
  return evicts.reduce(
    (least, timer) => (runsFor(timer, taint, terms) ? Math.min(least, timer.afterMs) : least),
    Infinity,
  );
}

export function stayUnder(operator: RecordedOperator, taint: Taint, terms: PodTerms): Stay {
  const ms = msUnder(operator, taint, terms);
  const first = operator.evicts.filter((timer) => timer.afterMs === ms && runsFor(timer, taint, terms));
  return {
    seconds: ms / 1000,
    tolerated: true,
    fromTaint: first.some(({ perNode }) => perNode),
    precisionMs: first.some(({ wholeSeconds }) => wholeSeconds) ? 1000 : 0,
  };
}

/** The longest polling period of the timers that the pod's node has started. With none of those, of all timers. */
export function pollMsFor({ evicts }: RecordedOperator, { node }: PodLife): number {
  if (!evicts.some(({ pollMs }) => pollMs)) return 0;
  const started = evicts.filter((timer) => node?.taintIntervals.some(({ taint }) => isStartedBy(timer, taint)));
  return Math.max(...(started.length > 0 ? started : evicts).map(({ pollMs = 0 }) => pollMs));
}

export function labelsOverTime({ created, traits, formerLabels = [] }: PodLife): { since: Span; labels?: Labels }[] {
  return [...formerLabels, traits].map(({ labels }, index) => ({
    since: formerLabels[index - 1]?.changed ?? created,
    labels,
  }));
}

/** Its labels after each change, and its tolerations too if the operator goes by those. */
export function termsOverTime({ evicts }: RecordedOperator, pod: PodLife): (PodTerms & { since: Span })[] {
  const labelled = labelsOverTime(pod);
  if (!evicts.some(({ unlessTolerated }) => unlessTolerated)) return labelled;
  const tolerating = pod.tolerations.map(({ since, list }) => ({ since, tolerations: list }));
  const changes = [...labelled.slice(1), ...tolerating.slice(1)].sort((a, b) => a.since.to - b.since.to);
  let terms = { ...tolerating[0], ...labelled[0], since: pod.created };
  return [terms, ...changes.map((change) => (terms = { ...terms, ...change }))];
}

export function isSelectedUnder({ evicts }: RecordedOperator, labels?: Labels): boolean {
  return evicts.some((timer) => isFor(timer, labels));
}

export function wasEverSelected(operator: RecordedOperator, pod: PodLife): boolean {
  return labelsOverTime(pod).some(({ labels }) => isSelectedUnder(operator, labels));
}

/**
 * The taints of its timers that stood on a pod's node in its time there. An operator reads nodes and pods from separate
 * watches, so a taint that went before the pod came counts too, unless `seenBy` says that it had seen that.
 */
export function taintsMetBy(
  { evicts }: RecordedOperator,
  { node, bound, deletedAt = Infinity }: PodLife,
  seenBy: (at: number) => number,
): TaintInterval[] {
  if (!node || !bound) return [];
  // A node's timer may have run on through a short gap, long before the pod came.
  const from = bound.from - Math.max(0, ...evicts.map(({ perNode, afterMs }) => (perNode ? afterMs : 0)));
  const longGone = countUntil(node.removed, ({ removed }) => seenBy(removed?.to ?? 0) >= from);
  return [...node.removed.slice(longGone), ...node.standing]
    .filter(({ taint, arrived }) => arrived.from <= deletedAt && evicts.some((timer) => isStartedBy(timer, taint)))
    .sort((a, b) => a.arrivedIn - b.arrivedIn);
}

/** A looping workload has one pod after another under a name, and no timer outlives that many. */
const MOST_PODS = 8;

/** The pod, and those before it that had its name. */
export function podsOfName(pod: PodLife): PodLife[] {
  const pods = [pod];
  for (let earlier = pod.previous; earlier && pods.length < MOST_PODS; earlier = earlier.previous) pods.push(earlier);
  return pods;
}
