import { blindSpotOf, type InconclusiveReason, doubtsOf, stallExcuses } from './inconclusive-reasons.js';
import type { AssertionEntry, Entry } from './history/entry.js';
import { type PodOutcome, outcomeOfPod, isWrong } from './rules/deadlines/pod-outcome.js';
import { affects, KNOWN_ISSUES } from './known-issues.js';
import type { Evidence } from './known/known-issue.js';
import { labelOf } from './history/lives.js';
import { LagBudget } from './rules/deadlines/lag-budget.js';
import { queueAllowances } from './rules/deadlines/backlog.js';
import { closeCallsOf, remarksOn } from './remarks.js';
import { Timeline } from './history/timeline.js';
import type { Judgement, Verdict, Violation } from './verdict.js';
import { assertionViolation, evictionOf, violationOf } from './rules/deadlines/violations.js';

/** Every pod's fate by the strict rule. A pod already being deleted when the recording began has none. */
export function podOutcomesOf(timeline: Timeline, lagBudget = LagBudget.strict(timeline)): PodOutcome[] {
  const allowances = queueAllowances(timeline);
  return [...timeline.pods.values()]
    .filter((pod) => !(pod.initial && pod.deletedAt !== undefined && pod.deletedAt <= 0))
    .map((pod) => outcomeOfPod(pod, lagBudget.plus(allowances.get(pod) ?? 0), timeline.now));
}

/** Decides from a history alone. The rule is in docs/verdicts.md. */
export function judge(history: readonly Entry[] | Timeline, knownFates?: PodOutcome[]): Judgement {
  const timeline = history instanceof Timeline ? history : Timeline.of(history);
  const { start, end } = timeline;
  const fates = knownFates ?? podOutcomesOf(timeline);
  const doubts = doubtsOf(timeline);
  const lookalikes = new Set<string>();

  const violations = findingsOf(timeline, fates, doubts).map(({ violation, ...evidence }) => {
    const matching = KNOWN_ISSUES.filter((issue) => issue.matches({ timeline, ...evidence }));
    const issue = matching.find((candidate) => affects(candidate, start.kubernetes));
    if (!issue) for (const { id } of matching) lookalikes.add(id);
    return issue ? { ...violation, knownIssue: issue.id } : violation;
  });
  const issues = violations.flatMap(({ knownIssue }) => knownIssue ?? []);
  const unprovoked = issues.find((id) => start.mode !== 'hunt' && !start.provokes.includes(id));

  let [verdict, reason]: [Verdict, string | null] = ['pass', null];
  if (issues.length < violations.length) verdict = 'fail';
  else if (unprovoked) verdict = 'known';
  else if (end?.outcome === 'skipped') [verdict, reason] = ['skipped', end.reason ?? ''];
  else if (end?.outcome === 'error' && doubts.every(({ from }) => from === Infinity))
    [verdict, reason] = ['error', end.reason ?? ''];
  else if (issues.length > 0) verdict = 'known';
  else if (doubts[0]) [verdict, reason] = ['inconclusive', doubts[0].reason];

  const closeCalls = closeCallsOf(fates);
  const remarks = remarksOn(timeline, fates, closeCalls, verdict);
  for (const id of lookalikes) remarks.push(`This looks like ${id}, which ${start.kubernetes} should not have.`);
  if (end?.outcome === 'error' && verdict !== 'error') remarks.push(`The script also stopped: ${end.reason ?? ''}`);

  return {
    verdict,
    reason,
    knownIssue: verdict === 'known' ? (unprovoked ?? issues[0] ?? null) : null,
    provoked: verdict === 'known' && !unprovoked,
    violations,
    evictions: fates.flatMap((fate) => evictionOf(fate) ?? []).sort((a, b) => a.atMs - b.atMs),
    closeCalls,
    remarks,
  };
}

type Finding = Omit<Evidence, 'timeline'> & { violation: Violation };

/** The violations that stand. Those that are excused are added to `doubts` instead. */
function findingsOf(timeline: Timeline, fates: PodOutcome[], doubts: InconclusiveReason[]): Finding[] {
  const trustedUntil = doubts[0]?.from ?? Infinity;
  const lenient = LagBudget.lenient(timeline);
  const findings: Finding[] = [];
  const doubt = (reason: string) => doubts.push({ from: Infinity, reason });
  const accountedFor = new Set<string>();

  for (const fate of fates) {
    const { pod, kind, lagBudget } = fate;
    if (!isWrong(fate)) {
      const blindSpot = blindSpotOf(fate, timeline);
      if (blindSpot) doubts.push(blindSpot);
      continue;
    }
    accountedFor.add(pod.uid);
    const violation = violationOf(fate, timeline.now);
    const excused = outcomeOfPod(pod, lenient.plus(lagBudget.budgetMs - lenient.budgetMs), timeline.now);
    if (fate.at >= trustedUntil) continue;
    if (kind === 'never' && (pod.confirmedAt ?? -Infinity) < fate.at)
      doubt(`no fresh read confirmed that pod ${labelOf(pod)} was still there`);
    else if (!isWrong(excused)) doubt(`a measured stall may account for this: ${violation.message}`);
    else findings.push({ violation, fate: excused });
  }

  const fateOfClaim = ({ claim }: AssertionEntry) => fates.find(({ pod }) => pod.uid === claim?.uid);
  for (const assertion of timeline.assertions) {
    if (assertion.passed || assertion.at >= trustedUntil || accountedFor.has(assertion.claim?.uid ?? '')) continue;
    const violation = assertionViolation(assertion);
    if (stallExcuses(assertion, fateOfClaim(assertion), timeline))
      doubt(`a stall made a step miss its moment: ${violation.message}`);
    else findings.push({ violation, assertion });
  }
  return findings.sort((a, b) => a.violation.atMs - b.violation.atMs);
}
