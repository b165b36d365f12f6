import { dump } from 'js-yaml';
import {
  type Disruption,
  DISRUPTIONS,
  type Fix,
  isOpen,
  keyOf,
  type Place,
  type Problem,
  type Unknown,
  type WorkloadName,
} from '../../history/rehearsal.js';
import type { Result, RunResults } from '../../history/results.js';
import { groupBy } from '../../support/group-by.js';
import { roughly } from '../outages.js';
import { counted } from '../wording.js';

/** Each follows "in". */
export const DISRUPTION_WORDS: Record<Disruption, string> = {
  upgrade: 'an upgrade',
  'node-loss': 'the loss of a node',
  'zone-loss': 'the loss of a zone',
  taint: 'the tainting of its nodes',
};

/** It follows the workload's name. */
export function describeOutcome({
  outcome,
  downSeconds,
  stillDown,
}: Pick<Problem, 'outcome' | 'downSeconds' | 'stillDown'>): string {
  if (outcome === 'blocks') return 'blocks a drain';
  if (stillDown) return 'stays down';
  const down = `is down for ${roughly(downSeconds)}`;
  return outcome === 'down' ? down : `${downSeconds > 0 ? `${down}, and ` : ''}stays short of pods`;
}

/** `Deployment shop/web`, or a whole kind. */
export function titleOf({ namespace, kind, name }: WorkloadName): string {
  return name ? `${kind} ${namespace === 'default' ? '' : `${namespace}/`}${name}` : `Objects of kind ${kind}`;
}

export function placeOf({ file, line }: Place): string {
  return file ? `${file}:${line ?? 1}` : '';
}

/** What happens to one workload: `stays down in the loss of a node or the loss of a zone; is down for 2 s in an upgrade`. */
export function describeProblems(problems: readonly Problem[]): string {
  // Two trials measure a slightly different time for the same outage.
  const alike = groupBy(problems, (one) =>
    describeOutcome({ ...one, downSeconds: Math.round(Math.log(1 + one.downSeconds) * 3) }),
  );
  return [...alike.values()].map((same) => `${describeOutcome(same[0])} in ${anyOf(same)}`).join('; ');
}

function anyOf(problems: readonly Problem[]): string {
  const met = DISRUPTIONS.filter((one) => problems.some(({ disruption }) => disruption === one));
  return met
    .map((one) => DISRUPTION_WORDS[one])
    .join(' or ')
    .replace('node or the loss of', 'node or');
}

export function describeUnknown({ disruption, reason }: Unknown): string {
  return `unknown${disruption ? ` in ${DISRUPTION_WORDS[disruption]}` : ''}: ${reason}`;
}

/** Whether one patch has helped against these problems of a workload. */
export function describeFix(problems: readonly Problem[]): string | undefined {
  const [fix] = problems.flatMap((one) => one.fix ?? []);
  const left = problems.filter((one) => !one.fix?.proved);
  const standing =
    left.length === 0
      ? 'fix, proved'
      : left.length < problems.length
        ? `fix, but not for ${anyOf(left)}`
        : 'fix, not proved';
  return fix && `${standing}: ${fix.advice}`;
}

export function patchText({ patch }: Pick<Fix, 'patch'>): string {
  const items = Array.isArray(patch.items) ? (patch.items as unknown[]) : [patch];
  const flowLevelOf = (item: unknown) => (JSON.stringify(item).includes('"template"') ? 5 : 2);
  return items
    .map((item) => dump(item, { flowLevel: flowLevelOf(item), lineWidth: -1, noRefs: true, skipInvalid: true }))
    .join('---\n');
}

/** The problems of each cause, by workload. The order is kept, so the worst comes first. */
export function byCause(problems: readonly Problem[]): [cause: string, workloads: [Problem, ...Problem[]][]][] {
  return [...groupBy(problems, ({ cause }) => cause)].map(([cause, own]) => [
    cause.replace(/^./, (first) => first.toUpperCase()),
    [...groupBy(own, keyOf).values()],
  ]);
}

/** `3 of 12 workloads have a problem` */
export function standingOf({
  problems = [],
  unknown = [],
  rehearsed,
  results,
  errors,
  interrupted,
}: RunResults): string {
  const isWhole = errors.length === 0 && !interrupted && results.every(isOnlyAboutProblems);
  const countOf = (some: readonly WorkloadName[]) => new Set(some.map(keyOf)).size;
  const [open, unsure] = [countOf(problems.filter(isOpen)), countOf(unknown.filter(isOpen))];
  const accepted = countOf([...problems, ...unknown].filter((one) => !isOpen(one)));
  const all = counted(countOf([...(rehearsed?.workloads ?? []), ...problems]), 'workload');
  return [
    open > 0 ? `${open} of ${all} ${open === 1 ? 'has' : 'have'} a problem` : `No problem was found in ${all}`,
    ...(unsure > 0 ? [`${unsure} unknown`] : []),
    ...(accepted > 0 ? [`${accepted} accepted`] : []),
    ...(isWhole ? [] : ['but not every trial went well']),
  ].join('; ');
}

/** Whether it is a trial of a rehearsal, and the problems say all that went wrong in it. */
export function isOnlyAboutProblems({ suite, verdict, violations }: Result): boolean {
  const isProblem = ({ expected }: Result['violations'][number]) => expected.includes(` ${STAY_UP}`);
  return suite === 'rehearsal' && (verdict === 'pass' || (verdict === 'fail' && violations.every(isProblem)));
}

/** The results to list beside the problems, which stand for the rest. */
export function resultsBesideProblems({ results, rehearsed }: RunResults): Result[] {
  return results.filter((one) => !rehearsed || !isOnlyAboutProblems(one));
}

/** What a trial expects of each workload. */
export const STAY_UP = 'to stay up';
