import type { Result, RunResults } from '../history/results.js';
import { inWords } from '../support/duration.js';
import type { Deleter } from '../model/history/deleters.js';
import { isPassive } from '../model/history/modes.js';
import { describeFix, findIssue } from '../model/known-issues.js';
import type { Verdict, Violation } from '../model/verdict.js';
import { passedWithNoExpectation, whatWasChecked } from '../model/workloads/no-expectation.js';
import { type Cell, tally } from './grid.js';

/** Each verdict has its own shape, so that nothing rests on colour. */
export const MARKS: Record<Verdict, string> = {
  pass: '✓',
  fail: '✗',
  known: '▲',
  inconclusive: '?',
  skipped: '–',
  error: '!',
};

export const KINDS: Record<Violation['kind'], string> = {
  early: 'evicted early',
  late: 'evicted late',
  never: 'never evicted',
  spurious: 'evicted, though no taint required it',
  erased: 'the controller erased a taint',
  forced: 'force-deleted, though its node was no longer out of service',
  budget: 'evicted against a disruption budget',
  assertion: 'an expectation failed',
  'different-end': 'it ended otherwise than the clean runs',
  'wrong-object': 'it deleted another object than it had decided on',
  cancelled: 'it went on deleting after its trigger was undone',
  'left-behind': 'it left something behind after its trigger was undone',
  crashed: 'it crashed',
  restless: 'it never stopped writing',
};

const DELETER_NAMES: Record<Deleter['by'], string> = {
  'taint-controller': 'the taint controller',
  'eviction-api': 'the Eviction API',
  preemption: 'preemption',
  'garbage-collector': 'a garbage collector',
  owner: 'its owner',
  user: 'a user',
  unknown: 'someone unknown',
};

/** `the Eviction API (alice)` */
export function describeDeleter({ by, user }: Deleter): string {
  if (user === null) return DELETER_NAMES[by];
  return by === 'user' || by === 'unknown' ? user : `${DELETER_NAMES[by]} (${user})`;
}

function kindOf({ kind, operator }: Violation): string {
  return kind === 'erased' && operator ? "it erased someone else's taint" : KINDS[kind];
}

export function describeKind(violation: Violation): string {
  const { about } = violation;
  return `${kindOf(violation)}${about ? ` (${about})` : ''}`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** Those that no known issue accounts for come first: they are why the verdict is `fail`. */
export function violationsOf({ violations }: Pick<Result, 'violations'>): Violation[] {
  return violations.toSorted((a, b) => Number(!!a.knownIssue) - Number(!!b.knownIssue));
}

/** What went wrong, in a few words. Empty for a pass. */
export function headlineOf(result: Result): string {
  const kinds = new Set(
    violationsOf(result).map((one) => `${one.operator ? `operator ${one.operator}: ` : ''}${kindOf(one)}`),
  );
  return result.reason?.split('\n')[0] ?? [...kinds].join(', ');
}

export function issuesOf({ knownIssue, violations }: Result): string[] {
  return [...new Set([knownIssue, ...violations.map((violation) => violation.knownIssue)])].flatMap((id) => id ?? []);
}

/** `kubernetes/kubernetes#107543 (lost eviction), fixed in 1.33.0` */
export function describeIssue(id: string): string {
  const issue = findIssue(id);
  return issue ? `${nameOfIssue(id)}, ${describeFix(issue)}` : id;
}

/** `kubernetes/kubernetes#107543 (lost eviction)` */
export function nameOfIssue(id: string): string {
  const issue = findIssue(id);
  return issue ? `${id} (${issue.title})` : id;
}

/** `known`, or over repeats `known 3/20`. */
export function rateOf({ worst, results }: Cell): string {
  const alike = results.filter(({ verdict }) => verdict === worst.verdict).length;
  return results.length > 1 ? `${worst.verdict} ${alike}/${results.length}` : worst.verdict;
}

/** `18 pass, 2 known` */
export function countsOf(results: readonly Result[]): string {
  const counts = tally(results).map(([verdict, count]) => `${count} ${verdict}`);
  return counts.join(', ') || 'nothing ran';
}

/** `3 evicted on time, 1 stayed` */
export function describeChecks(result: Result): string {
  const { checks, checked, verdict } = result;
  const { evicted, stayed, closeCall, expectation, drained = 0, budget = 0, trial = 0 } = checked;
  const parts: [number, string][] = [
    [evicted, 'evicted on time'],
    [stayed, 'stayed'],
    [drained, 'taken by the Eviction API'],
    [budget, `budget check${budget === 1 ? '' : 's'} met`],
    [closeCall, 'too close to the deadline to tell'],
    [expectation, `expectation${expectation === 1 ? '' : 's'} met`],
    [trial, 'trial within its rules'],
    [checks.violated, 'violated'],
    [checks.unobserved, 'not observed'],
  ];
  const isQuietWatch = isPassive(result) && verdict === 'pass' && evicted + closeCall + lagsOf([result]).length === 0;
  const counts = parts.flatMap(([count, words]) => (count > 0 ? `${count} ${words}` : []));
  const caveat = passedWithNoExpectation(result) ? `; only ${whatWasChecked(checked)}` : '';
  return `${[...(isQuietWatch ? ['nothing fell due'] : []), ...counts].join(', ')}${caveat}`;
}

export function lagsOf(results: readonly Result[]): number[] {
  return results.flatMap(({ evictions }) => evictions.flatMap(({ lagMs }) => lagMs ?? [])).sort((a, b) => a - b);
}

export function describeLag(result: Result): string {
  const lags = lagsOf([result]);
  const longest = lags.at(-1);
  return longest === undefined
    ? ''
    : `evicted ${lags.length > 1 ? 'up to ' : ''}${inWords(Math.abs(longest))} ${longest < 0 ? 'before' : 'after'} the deadline`;
}

/** What holds for every result of a run whose pods had no containers. It is said once, or not at all. */
export function describeSimulation(results: readonly Result[]): string | undefined {
  return results.some(({ mode, workloads }) => mode === 'scenario' && workloads?.some(({ simulated }) => simulated))
    ? 'Simulated pods do what their manifests say. Only real containers show how long an image takes to pull, whether a probe passes, and how a program starts and stops.'
    : undefined;
}

/** What keeps a run from being green besides its verdicts. */
export function troublesOf({ errors, interrupted, command }: RunResults): string[] {
  // A merge has already said which of its parts it was.
  return interrupted && command !== 'report'
    ? [...errors, 'The run was interrupted, so these results are incomplete.']
    : errors;
}
