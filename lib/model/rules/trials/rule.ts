import { inSeconds } from '../../../support/duration.js';
import { firstFew } from '../../../support/first-few.js';
import { asksToDelete } from '../../history/deleting-calls.js';
import type { AssertionEntry } from '../../history/entry.js';
import type { CallLife } from '../../history/lives.js';
import type { Timeline } from '../../history/timeline.js';
import { round, violationFrom } from '../../verdict.js';
import type { Check, Rule } from '../rule.js';
import { backOffsOf } from './back-off.js';
import type { Breach } from './breach.js';
import { cancelledBreaches, hasTrigger, isOthersTaint, kindOfUndoing, staleDeletionsOf } from './cancelled.js';
import { COUNT, DELETED, describeFact, type Difference, differencesOf, disturbedNodesOf, isAboutPods } from './end.js';
import { leftBehindBreaches } from './left-behind.js';
import { firedFaultsOf, podNamedBy, stableWriteOf, writesOf, takeOverOf } from './program.js';
import { crashBreaches, mustRestAt, restlessBreaches, restsAt } from './rest.js';
import { wrongObjectBreaches } from './right-object.js';

const MOST_DIFFERENCES = 3;

/**
 * The rules that need no description of the program. They speak only where a fault has fired. What the eviction
 * controllers delete, and when, is the deadline rule's to judge.
 */
export const trialRule: Rule = (timeline, earlier) => {
  if (!timeline.start.trial || firedFaultsOf(timeline).length === 0) return [];
  const violated = earlier.filter(({ status }) => status === 'violated');
  const blamed = new Set(violated.flatMap((check) => (isExpectation(check) ? [] : (check.pod ?? []))));
  const sure = [
    ...crashBreaches(timeline),
    ...wrongDeletionsOf(timeline).filter(({ pod }) => !pod || (!blamed.has(pod) && blamed.add(pod))),
  ];
  // The end of a run that went wrong earlier only repeats that.
  if (sure.length > 0 || violated.length > 0) return sure.map((breach) => violatedBy(breach, timeline));

  const [at = 0, lasting] = [timeline.endState?.at, lastingBreachesOf(timeline)];
  if (!timeline.endState || at < watchedUntil(timeline))
    return [{ status: 'unobserved', at: timeline.now, reason: 'the history ends before the program had come to rest' }];
  return lasting.length > 0
    ? lasting.map((breach) => violatedBy(breach, timeline))
    : [{ status: 'met', at, kind: 'trial' }];
};

/** Until when a clean run or a trial must be watched, as things stand. What is still wrong gets all its time. */
export function watchedUntil(timeline: Timeline): number {
  if (wrongDeletionsOf(timeline).length > 0) return -Infinity;
  const limit = mustRestAt(timeline);
  return lastingBreachesOf(timeline).length > 0 ? limit : Math.min(limit, restsAt(timeline));
}

function wrongDeletionsOf(timeline: Timeline): Breach[] {
  if (timeline.start.trial?.operator === undefined || firedFaultsOf(timeline).length === 0) return [];
  return [...wrongObjectBreaches(timeline), ...cancelledBreaches(timeline)];
}

function lastingBreachesOf(timeline: Timeline): Breach[] {
  if (firedFaultsOf(timeline).length === 0) return [];
  return [...differentEndBreaches(timeline), ...leftBehindBreaches(timeline), ...restlessBreaches(timeline)];
}

/** Same end. It applies where the file has taken all its steps, and nothing else was changed. */
function differentEndBreaches(timeline: Timeline): Breach[] {
  const [{ start, assertions, endState }, meanwhile] = [timeline, takeOverOf(timeline)];
  if (!start.trial?.clean || meanwhile || !endState || assertions.some(({ passed }) => !passed)) return [];
  if (writeBeyondCleanRuns(timeline)) return [];
  const [isStale, isOvertaken] = [staleDeletionsOf(timeline).length > 0, overtakenAt(timeline) < Infinity];
  const isSpared = ({ fact, seen }: Difference) => fact.startsWith(DELETED) && seen !== 'all';
  const all = differencesOf(timeline, start.trial.clean);
  // With other pods deleted by right, all that follows from those pods may differ too.
  const isExcused = (one: Difference) =>
    isAboutPods(one) && (isStale || (isOvertaken && isSpared(one) && one.clean === 'all'));
  const differences = all.some(isExcused)
    ? all.filter((one) => !isAboutPods(one) && !one.fact.startsWith('status.'))
    : all;
  const [first] = differences;
  if (!first) return [];
  const described = (side: 'clean' | 'seen') =>
    firstFew(
      differences.map((one) => describeFact(one.object, one.fact, one[side])),
      MOST_DIFFERENCES,
    );
  const about = isAboutPods(first)
    ? 'pods'
    : `${first.object.split('/', 1).join()} ${first.fact === COUNT ? '' : first.fact.split(/[ .]/, 1).join()}`;
  const [expected, observed] = [
    `the end of the clean runs: ${described('clean')}`,
    `at ${inSeconds(endState.at)}, ${described('seen')}`,
  ];
  return [{ kind: 'different-end', about, at: endState.at, expected, observed }];
}

/**
 * A new kind of write for a trigger that stands, made later than the clean runs were watched. They may have ended before
 * the program had finished. No timer accounts for the deletion of a pod on a node that nothing has disturbed.
 */
export function writeBeyondCleanRuns(timeline: Timeline): CallLife | undefined {
  const { writes = {}, watchedMs = Infinity } = timeline.start.trial?.clean ?? {};
  const unseenFrom = (timeline.actionEntries.findLast((action) => !isOthersTaint(action))?.at ?? 0) + watchedMs;
  const first = writesOf(timeline).find((call) => !(stableWriteOf(call, timeline) in writes));
  if (!first || first.at <= unseenFrom || !hasTrigger(first.at, timeline)) return undefined;
  const node = asksToDelete(first) ? podNamedBy(first, timeline)?.node : undefined;
  return !node || disturbedNodesOf(timeline).has(node.name) ? first : undefined;
}

/** When a step of the file took its last trigger back, if a fault could still keep the program from acting on it. */
export function overtakenAt(timeline: Timeline): number {
  const { actionEntries, now, start } = timeline;
  const lastBackOff = Math.max(...backOffsOf(timeline).map(({ to }) => to));
  const isDuringFault = (at: number) =>
    firedFaultsOf(timeline).some(
      ({ firedAt, endedAt = now }) => firedAt <= at && at <= Math.max(endedAt + start.lagBudgetMs, lastBackOff),
    );
  const step = actionEntries.findLast(kindOfUndoing);
  return step && isDuringFault(step.at) && !hasTrigger(now, timeline) ? step.at : Infinity;
}

/**
 * Whether a failed expectation of the file says nothing about the program: the trial has changed what the file set up,
 * the program could not know of a step, or the file took its trigger back before the program could act.
 */
export function isExcusedInTrial(at: number, timeline: Timeline, assertion?: AssertionEntry): boolean {
  if (!timeline.start.trial || firedFaultsOf(timeline).length === 0) return false;
  if (at >= (takeOverOf(timeline)?.from ?? Infinity)) return true;
  if (staleDeletionsOf(timeline).some(({ pod }) => (pod.deletedAt ?? Infinity) <= at)) return true;
  return (assertion?.claim?.outcome === 'evicted' || !!assertion?.stillThere) && overtakenAt(timeline) <= at;
}

function isExpectation(check: Check): boolean {
  return check.status === 'violated' && check.violation.kind === 'assertion';
}

function violatedBy({ at, pod, about, ...words }: Breach, { start }: Timeline): Check {
  const operator = start.trial?.operator;
  const violation = violationFrom({
    ...words,
    atMs: round(at),
    ...(pod && { pod: pod.name, uid: pod.uid }),
    ...(operator && { operator }),
    ...(about && { about: about.trim() }),
  });
  return { status: 'violated', at, pod, violation, explain: () => undefined };
}
