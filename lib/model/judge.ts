import { checksOf, outcomesOf } from './checks.js';
import { acceptancesFor, isAccepted, type Occasion, openViolationsOf } from './claims.js';
import type { Entry } from './history/entry.js';
import { isPassive } from './history/modes.js';
import { Timeline } from './history/timeline.js';
import { firstInconclusiveReason, type InconclusiveReason } from './inconclusive-reasons.js';
import { isInBuild } from './known-issues.js';
import { podDeletionsOf } from './pod-deletions.js';
import { whyNothingWasChecked } from './nothing-checked.js';
import { remarksOn } from './remarks.js';
import { closeCallsOf } from './rules/deadlines/close-calls.js';
import type { PodOutcome } from './rules/deadlines/pod-outcome.js';
import { evictionOf } from './rules/deadlines/violations.js';
import type { Check } from './rules/rule.js';
import { accountOf, withCause } from './rules/trials/words.js';
import type { Judgement, Violation } from './verdict.js';
import { summariesOf } from './workloads/summary.js';

type Decision = Pick<Judgement, 'verdict' | 'reason' | 'knownIssue' | 'provoked'>;

/** Decides from a history alone. docs/verdicts.md has the rules. */
export function judge(history: readonly Entry[] | Timeline, knownOutcomes?: PodOutcome[]): Judgement {
  const timeline = history instanceof Timeline ? history : Timeline.of(history);
  const outcomes = knownOutcomes ?? outcomesOf(timeline);
  const trouble = firstInconclusiveReason(timeline);
  const checks = checksOf(timeline, outcomes, trouble);

  const counts = { met: 0, violated: 0, unobserved: 0 };
  const checked: Judgement['checked'] = { evicted: 0, stayed: 0, closeCall: 0, expectation: 0 };
  const violations: Violation[] = [];
  const resembled = new Set<string>();
  for (const check of checks) {
    counts[check.status] += 1;
    if (check.status === 'met') checked[check.kind] = (checked[check.kind] ?? 0) + 1;
    if (check.status !== 'violated') continue;
    const knownIssue = check.explain((issue) => isInBuild(issue, timeline.start));
    const fixedIssue = knownIssue ? undefined : check.explain(() => true);
    if (fixedIssue) resembled.add(fixedIssue);
    violations.push({ ...withCause(check.violation, timeline), ...(knownIssue && { knownIssue }) });
  }
  violations.sort((a, b) => a.atMs - b.atMs);

  const run = { ...timeline.start, violations };
  const decision = decide(timeline, checks, run, trouble);
  const accepted = acceptancesFor(run, timeline.start);
  const closeCalls = closeCallsOf(outcomes);
  const deletions = isPassive(timeline.start) ? podDeletionsOf(timeline, outcomes) : undefined;
  const workloads = timeline.start.lacksReadiness ? undefined : summariesOf(timeline);
  const [{ verdict }, trial] = [decision, accountOf(timeline)];
  const remarks = remarksOn({
    timeline,
    outcomes,
    closeCalls,
    deletions,
    verdict,
    resembled,
    checked,
    workloads,
    violations,
  });
  return {
    ...decision,
    ...(accepted.length > 0 && { accepted }),
    checks: counts,
    checked,
    violations,
    evictions: outcomes.flatMap((outcome) => evictionOf(outcome) ?? []).sort((a, b) => a.atMs - b.atMs),
    closeCalls,
    ...(timeline.stalls.length > 0 && { stalls: timeline.stalls.length }),
    ...(workloads && { workloads }),
    ...(deletions && { deletions }),
    ...(trial && { trial }),
    remarks,
  };
}

/** Green needs a check, and none that is unobserved. Red needs only a violation that was seen. */
function decide(timeline: Timeline, checks: Check[], run: Occasion, trouble?: InconclusiveReason): Decision {
  const [{ start, end }, { violations }] = [timeline, run];
  const plain = (verdict: Decision['verdict'], reason: string | null = null): Decision => {
    return { verdict, reason, knownIssue: null, provoked: false };
  };
  const issues = violations.flatMap(({ knownIssue }) => knownIssue ?? []);
  const unprovoked = issues.filter((id) => start.mode !== 'hunt' && !start.provokes.includes(id));
  const unaccepted = unprovoked.find((id) => !isAccepted(id, start.accept));
  const unobserved = checks.find((check) => check.status === 'unobserved');

  if (openViolationsOf(run, start).length > 0) return plain('fail');
  if (unaccepted) return { ...plain('known'), knownIssue: unaccepted };
  if (end?.outcome === 'skipped') return plain('skipped', end.reason ?? '');
  // Trouble with the cluster is the likelier cause of a script's error.
  if (end?.outcome === 'error')
    return trouble ? plain('inconclusive', trouble.reason) : plain('error', end.reason ?? '');
  if (end?.outcome === 'interrupted') return plain('inconclusive', trouble?.reason ?? 'interrupted');
  if (unobserved) return plain('inconclusive', (trouble ?? unobserved).reason);
  if (issues.length < violations.length) return plain('known');
  if (issues[0])
    return { ...plain('known'), knownIssue: unprovoked[0] ?? issues[0], provoked: unprovoked.length === 0 };
  if (trouble) return plain('inconclusive', trouble.reason);
  // A watch promises nothing about what it will find.
  if (checks.length === 0 && !isPassive(start)) return plain('error', whyNothingWasChecked(timeline));
  return plain('pass');
}
