import type { AssertionEntry, StallEntry } from '../../history/entry.js';
import { union } from '../../history/span.js';
import type { Timeline } from '../../history/timeline.js';
import { sameTaint } from '../../kubernetes/taint.js';
import { round, violationFrom } from '../../verdict.js';
import { isWrong, type PodOutcome } from '../deadlines/pod-outcome.js';
import type { Check, Rule } from '../rule.js';
import { lostTaintsOf } from '../taints.js';
import { isExcusedInTrial } from '../trials/rule.js';
import { keepReadyChecks } from './keep-ready.js';
import { EXPECTATION_BUGS } from './known-issues.js';

/** What the script said should happen. A failure that only repeats another rule's is not counted again. */
export function expectationRule(outcomes: readonly PodOutcome[]): Rule {
  return (timeline) => [
    ...assertionChecks(timeline, outcomes),
    ...keepReadyChecks(timeline, outcomes).filter(
      ({ status, at }) => status === 'met' || !isExcusedInTrial(at, timeline),
    ),
  ];
}

function assertionChecks(timeline: Timeline, outcomes: readonly PodOutcome[]): Check[] {
  return timeline.assertions.flatMap((assertion): Check[] => {
    const { passed, at, claim, subject, observed, place } = assertion;
    if (passed) return [{ status: 'met', at, kind: 'expectation' }];
    if (isExcusedInTrial(at, timeline, assertion)) return [];
    const outcome = claim && outcomes.find(({ pod }) => pod.uid === claim.uid);
    if ((outcome && isWrong(outcome)) || repeatsErasedTaint(assertion, timeline)) return [];

    const expected = `${subject} ${assertion.expected}${place ? ` (${place})` : ''}`.trim();
    const violation = violationFrom({
      kind: 'assertion',
      expected,
      observed,
      atMs: round(at),
      ...(claim && { uid: claim.uid }),
      // Two expectations that fail under one kind of fault are two findings.
      ...(timeline.start.trial && { about: assertion.check }),
    });
    const pod = outcome?.pod;
    if (outcome && stallExcuses(assertion, outcome, timeline))
      return [
        {
          status: 'unobserved',
          at,
          pod,
          reason: `a stall ${timeline.start.roundTripMs ? 'or the round trip ' : ''}made a step come too late: ${violation.message}`,
        },
      ];
    const explain = (mayHave: (issue: string) => boolean) =>
      EXPECTATION_BUGS.find(({ id, matches }) => mayHave(id) && matches(assertion, timeline))?.id;
    return [{ status: 'violated', at, pod, violation, explain }];
  });
}

function repeatsErasedTaint({ check, about }: AssertionEntry, timeline: Timeline): boolean {
  return (
    check === 'keepTaint' &&
    lostTaintsOf(timeline).some(
      ({ node, taint, erased }) =>
        erased && (about?.node ?? node) === node && !!about?.taint && sameTaint(about.taint, taint),
    )
  );
}

/** Whether the stalls before a failed assertion add up to as much as it missed by. */
function stallExcuses({ claim, at }: AssertionEntry, outcome: PodOutcome, timeline: Timeline): boolean {
  const { kind, evictedAt, deadline, lagBudget } = outcome;
  if (!claim || evictedAt === undefined) return false;
  const stalls = timeline.stalls.filter(({ from }) => from <= at);
  // A backlog does not slow the script. A far server does: each step is a write, and often a read before it.
  const slowedMs =
    lengthOf(stalls.filter(({ source }) => source !== 'backlog')) +
    2 * timeline.actions * (timeline.start.roundTripMs ?? 0);
  const covers = (delayMs: number, missedByMs: number) => delayMs > 0 && missedByMs <= delayMs;

  const withdrawalSeenBy = (deadline?.withdrawn?.to ?? Infinity) + lagBudget.budgetMs;
  if (claim.outcome === 'stays')
    return kind === 'on-time' && covers(slowedMs, Math.min(claim.window.to, withdrawalSeenBy) - evictedAt);
  // Gone before the step that was to cause it, by an earlier deadline that a prompt step would have withdrawn.
  if (evictedAt < claim.window.from) return covers(slowedMs, withdrawalSeenBy - evictedAt);
  return covers(lengthOf(stalls), evictedAt - claim.window.to);
}

function lengthOf(stalls: readonly StallEntry[]): number {
  return union(stalls.map(({ from, at }) => ({ from, to: at }))).reduce((sum, { from, to }) => sum + to - from, 0);
}
