import type { Result } from '../../history/results.js';
import { lookOf } from '../grid.js';
import { describeOutages } from '../outages.js';
import { printable, shortened } from '../printable.js';
import { linesOfPass, remarksOfPass, uncheckedHarmOf } from '../sections.js';
import { withShortNames } from '../short-names.js';
import { counted, describeChecks, describeLag, headlineOf, MARKS, nameOfIssue } from '../wording.js';
import { type Colours, paint } from './paint.js';
import { hanging } from './wrapped.js';

const MOST_OUTAGES = 10;
/** Further remarks on its workloads get lines of their own. */
const REMARKS_ON_LINE = 2;

interface Manner {
  strict?: boolean;
  /** It is one of many, so it leaves out what needs no action. */
  isBrief?: boolean;
}

/** A pass gets no explanation later, so the lines about its workloads follow here. */
export function resultLine(result: Result, colours: Colours, { strict = false, isBrief }: Manner = {}): string {
  const look = lookOf(result, strict);
  const { id, verdict, kubernetes, seconds, repetition, knownIssue, attempts } = result;
  const name = printable(repetition > 1 ? `${id} #${repetition}` : id);
  const further = attempts.filter(({ missedByChance }) => missedByChance).length;
  const figures = [
    printable(kubernetes),
    `${seconds.toFixed(1)} s`.padStart(7),
    isBrief && verdict !== 'pass' ? '' : describeChecks(result),
    isBrief ? '' : describeLag(result),
    further > 0 ? `in ${further + 1} attempts, to meet every workload` : '',
    attempts.length > further ? `after ${counted(attempts.length - further, 'inconclusive attempt')}` : '',
  ];
  const told = isBrief && isRoutine(result, strict) ? [] : [result];
  const issue = knownIssue && (told.length > 0 ? nameOfIssue(knownIssue) : knownIssue);
  const cause = printable(issue ?? shortened(headlineOf(result), 120));
  const [outages, remarks] = [describeOutages(told, MOST_OUTAGES), told.flatMap(remarksOfPass)];
  const warn = (text: string) => colours.yellow(printable(shortened(withShortNames(text), 800)));
  const line = [
    `${paint(look, MARKS[look], colours)} ${name.padEnd(30)}`,
    paint(look, verdict.padEnd(5), colours),
    colours.dim(figures.filter(Boolean).join('  ')),
    ...(cause ? [paint(look, cause, colours)] : []),
    ...(outages ? [colours.bold(warn(`${outages}.`))] : []),
    ...remarks.slice(0, REMARKS_ON_LINE).map(warn),
  ].join('  ');
  const workloads = told
    .flatMap(isBrief ? uncheckedHarmOf : linesOfPass)
    .map(({ text, isAilingWorkload }) =>
      colours[isAilingWorkload ? 'yellow' : 'dim'](printable(shortened(withShortNames(text), 400))),
    );
  const below = [...workloads, ...remarks.slice(REMARKS_ON_LINE).map(warn)];
  return [hanging(line), ...below.map((one) => hanging(one, 4))].join('\n');
}

/** What happens to the pods in one of evictest's own scenarios is meant to, and needs no action. */
export function isRoutine(result: Result, strict: boolean): boolean {
  const { mode, suite } = result;
  return (
    ['pass', 'known'].includes(lookOf(result, strict)) && mode === 'scenario' && suite !== 'custom' && suite !== mode
  );
}
