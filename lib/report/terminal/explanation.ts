import type { Result } from '../../history/results.js';
import type { Entry } from '../../model/history/entry.js';
import { findIssue } from '../../model/known-issues.js';
import { focusOn } from '../focus.js';
import { abridged } from '../abridged.js';
import { standingOf } from '../accepted.js';
import { happeningsOf, momentOf } from '../happenings.js';
import { printable, printableLines, shortened } from '../printable.js';
import { withShortNames } from '../short-names.js';
import { counted, describeChecks, describeIssue, headlineOf, issuesOf, MARKS, violationsOf } from '../wording.js';
import { workloadLinesOf } from '../workload-lines.js';
import { type Colours, paint } from './paint.js';

const MOST_VIOLATIONS = 3;
const MOST_PODS = 4;
const MOST_HAPPENINGS = 24;
const MOST_WORKLOADS = 12;
const MOST_REMARKS = 8;
const MOST_LOG_LINES = 10;

/** A label and its text, which may have several lines. */
export function field(label: string, text: string, style = (line: string) => line): string[] {
  return printableLines(text).map((line, index) => `  ${style(`${(index === 0 ? label : '').padEnd(9)} ${line}`)}`);
}

function account(result: Result, entries: readonly Entry[], colours: Colours): string[] {
  if (entries.length === 0 || result.verdict === 'skipped') return [];
  const focus = focusOn(result, entries, MOST_PODS);
  const lines = abridged(happeningsOf(focus), MOST_HAPPENINGS).map(({ at, word, text, wrong }) => {
    const line = printable(`${word.padEnd(8)} ${shortened(withShortNames(text), 200)}`);
    return `${colours.dim(momentOf(at, focus.timeline))}  ${wrong ? colours.bold(line) : line}`;
  });
  if (focus.hiddenPods > 0 && lines.length > 0)
    lines.push(colours.dim(`         ${counted(focus.hiddenPods, 'other pod')} not shown`));
  return lines;
}

function operatorsLines({ operatorLogs = [], violations }: Result): string[] {
  const concerned = operatorLogs.filter(
    ({ name, lines }) => lines.length > 0 || violations.some(({ operator }) => operator === name),
  );
  return (concerned.length > 0 ? concerned : operatorLogs).flatMap(({ name, file, lines }) => [
    ...field('operator', `${name} logged ${lines.length === 0 ? 'nothing' : 'this'} about these objects, in ${file}`),
    ...lines.slice(-MOST_LOG_LINES).flatMap((line) => field('', `  ${shortened(line, 300)}`)),
  ]);
}

/** All that is needed to understand a result that is not a pass. `entries` may be empty if its history is lost. */
export function explanation(result: Result, entries: readonly Entry[], colours: Colours): string {
  const { id, verdict, reason, remarks, replay, steps, kubernetes } = result;
  const violations = violationsOf(result);
  const headline = reason === null ? headlineOf(result) : verdict;
  const more = (count: number, noun: string) => (count > 0 ? field('', `and ${counted(count, `more ${noun}`)}`) : []);
  const loudly = (line: string) => paint('known', line, colours);

  const checked = describeChecks(result);
  const findings = [
    `${paint(verdict, printable(`${MARKS[verdict]} ${id}   ${headline}`), colours)}   ${colours.dim(printable(kubernetes))}`,
    ...(reason === null ? [] : field('reason', reason)),
    ...violations
      .slice(0, MOST_VIOLATIONS)
      .flatMap(({ expected, observed }) => [
        ...field('expected', withShortNames(expected)),
        ...field('observed', withShortNames(observed)),
      ]),
    ...more(violations.length - MOST_VIOLATIONS, 'violation'),
    ...(checked ? field('checked', checked) : []),
    ...workloadLinesOf(result, MOST_WORKLOADS).flatMap(({ text }, index) =>
      field(index === 0 ? 'workloads' : '', shortened(withShortNames(text), 400)),
    ),
  ];
  const advice = [
    ...remarks.slice(0, MOST_REMARKS).flatMap(({ text }) => field('remark', withShortNames(text))),
    ...more(remarks.length - MOST_REMARKS, 'remark'),
    ...issuesOf(result).flatMap((issue) => [
      ...field('known', describeIssue(issue), loudly),
      ...field('', findIssue(issue)?.cause ?? 'This evictest does not list it.'),
    ]),
    ...standingOf(result).flatMap((line) => field('', line)),
    ...(steps ? field('steps', steps) : []),
    ...field('replay', replay),
  ];
  return [findings, account(result, entries, colours), operatorsLines(result), advice]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}
