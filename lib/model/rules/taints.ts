import { inSeconds } from '../../support/duration.js';
import { operatorOf } from '../history/callers.js';
import { Delays } from '../history/delays.js';
import { isAimedAt, type PodLife, tolerationsOf } from '../history/lives.js';
import { isStartedBy, type RecordedOperator } from '../history/operators.js';
import type { Span } from '../history/span.js';
import type { Timeline } from '../history/timeline.js';
import { formatTaint, isSetByNodeController, type Taint } from '../kubernetes/taint.js';
import { type KnownIssue, upstreamIssue, upstreamPull } from '../known-issue.js';
import { round, violationFrom } from '../verdict.js';
import { msUnder } from './deadlines/operators/timers.js';
import type { Check, Rule } from './rule.js';
import { firedFaultsOf } from './trials/program.js';

export const TAINT_ERASED: KnownIssue = {
  id: 'kubernetes/kubernetes#128304',
  title: 'taint erased by the node controller',
  cause:
    "The node controller's PATCH replaces the whole list of taints with no resourceVersion, and so undoes a concurrent write.",
  links: [upstreamIssue(128304), upstreamPull(113136)],
  fixedIn: ['1.23.14', '1.24.8', '1.25.4', '1.26.0'],
  basis:
    'Each is the first release after the fix or its cherry-pick was approved, in October 2022; measured on 1.25.3 and gone on 1.29.4.',
};

/** The node watch may show a change this long before the pod watch shows one that came first. */
const SEEN_APART_MS = 500;

/** A taint that the scenario applied and did not remove, but that went. */
export interface LostTaint {
  node: string;
  taint: Taint;
  removed: Span;
  /** The relay saw the controller manager, or the operator of a trial, write to the node just then. */
  erased: boolean;
  /** The operator that the relay saw write to the node just then. */
  operator?: string;
}

export function lostTaintsOf(timeline: Timeline): LostTaint[] {
  const lost: LostTaint[] = [];
  const { operators = [] } = timeline.start;
  for (const { name: node, removed: intervals, pods, left } of timeline.nodes.values()) {
    for (const { taint, ours, removed, removedByUs } of intervals) {
      if (!ours || removedByUs || !removed) continue;
      const operator = operators.find(({ name }) => wasWritten(timeline, node, removed.to, name));
      if (operator && isDoneWith(operator, taint, [...pods, ...left], removed.to)) continue;
      // The node controller is right to remove a taint of its own that does not match the node's state.
      const byController = !operator && !isSetByNodeController(taint) && wasWritten(timeline, node, removed.to);
      // In the clean runs it has left the taint alone.
      const isOnTrial =
        !!operator && operator.name === timeline.start.trial?.operator && firedFaultsOf(timeline).length > 0;
      const erased = byController || isOnTrial;
      lost.push({ node, taint, removed, erased, operator: operator?.name });
    }
  }
  return lost;
}

/** An operator may remove a taint of its `evicts` once the pods that it had to evict for it have gone. */
function isDoneWith(operator: RecordedOperator, taint: Taint, pods: readonly PodLife[], at: number): boolean {
  const isLeft = (pod: PodLife) =>
    (pod.bound?.to ?? 0) < at &&
    (pod.deletedAt ?? Infinity) > at + SEEN_APART_MS &&
    msUnder(operator, taint, { labels: pod.traits.labels, tolerations: tolerationsOf(pod) }) !== Infinity;
  return operator.evicts.some((timer) => isStartedBy(timer, taint)) && !pods.some(isLeft);
}

/** By the controller manager, unless an operator is named. */
function wasWritten(timeline: Timeline, node: string, seenAt: number, operator?: string): boolean {
  const held = Delays.NONE.withFaults(
    timeline,
    (fault) => fault.kind === 'hold-request' && isAimedAt(fault, 'nodes', node, operator),
  );
  return timeline
    .callsAbout('nodes', node)
    .some(
      ({ at, by, subresource, status = 200 }) =>
        operatorOf(by) === operator &&
        !subresource &&
        status < 300 &&
        at <= seenAt &&
        seenAt <= held.after(at, timeline.start.lagBudgetMs),
    );
}

/** The controller manager, and the operator of a trial, leave other people's taints alone. It has a check only where that was broken. */
export const taintRule: Rule = (timeline) =>
  lostTaintsOf(timeline)
    .filter(({ erased }) => erased)
    .map(({ node, taint, operator, removed: { to: at } }): Check => ({
      status: 'violated',
      at,
      violation: violationFrom({
        kind: 'erased',
        expected: `node ${node} to keep ${formatTaint(taint)}`,
        observed: `a write by ${operator ? `operator ${operator}` : 'the controller manager'} removed it at ${inSeconds(at)}`,
        atMs: round(at),
        ...(operator && { operator }),
      }),
      explain: (mayHave) => (operator ? undefined : [TAINT_ERASED.id].find(mayHave)),
    }));
