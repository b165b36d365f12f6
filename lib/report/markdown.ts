import { exitStatusOfRun } from '../history/exit-status.js';
import { isOpen } from '../history/rehearsal.js';
import { claimLinesOf } from './accepted.js';
import { describeChange, missingLinesOf, type Report } from './changes.js';
import { type Cell, type Grid, gridOf, isHunt, needsAttention } from './grid.js';
import { describeOutages } from './outages.js';
import { printable, shortened } from './printable.js';
import {
  byCause,
  describeFix,
  describeProblems,
  describeUnknown,
  resultsBesideProblems,
  standingOf,
  titleOf,
} from './problems/wording.js';
import { remarksOfPass, type Section, sectionsOf, textOf } from './sections.js';
import { counted, countsOf, describeIssue, headlineOf, MARKS, rateOf, troublesOf } from './wording.js';
import { hasUncheckedHarm, workloadLinesOf } from './workload-lines.js';

// With every text cut to a length, these keep the summary under GitHub's limit of 1 MiB.
const MOST_ROWS = 150;
const MOST_COLUMNS = 16;
const MOST_LISTED = 25;
const MOST_WORKLOADS = 6;
const OUTAGES_IN_HEADING = 2;

/** Markdown lets a backslash stand before any punctuation, and then takes it literally. */
function text(raw: string, length = 400): string {
  return printable(shortened(raw, length)).replace(/[\\`*_[\]<>&|~#$@:!]|(?<=www)\./g, '\\$&');
}

function table({ columns, rows }: Grid): string {
  const line = (cells: string[]) => `| ${cells.slice(0, MOST_COLUMNS + 1).join(' | ')} |`;
  const verdictOf = (cell?: Cell) => (cell ? `${MARKS[cell.look]} ${rateOf(cell)}` : '');
  const whole = rows.length <= MOST_ROWS && columns.length <= MOST_COLUMNS;
  return [
    line(['scenario', ...columns.map(({ label }) => text(label, 60))]),
    line(['---', ...columns.map(() => '---')]),
    ...rows.slice(0, MOST_ROWS).map(({ name, cells }) => line([text(name, 100), ...cells.map(verdictOf)])),
    ...(whole ? [] : ['', 'The whole grid is in index.html.']),
  ].join('\n');
}

function linesOf(section: Section): string[] {
  const bullet = (line: string, label = section.label) => `- ${label && `${label}: `}${text(line)}`;
  switch (section.form) {
    case 'text':
      return [bullet(section.text)];
    case 'list':
      return section.items.map((item) => bullet(textOf(item)));
    case 'violations':
      return section.violations.flatMap((one) => [bullet(one.expected, 'expected'), bullet(one.observed, 'observed')]);
    case 'workloads':
      return section.lines.map((line) => bullet(line.text, ''));
    case 'issues':
      return section.ids.map((id) => bullet(describeIssue(id)));
    case 'command':
      // Indented code has no closing fence for its content to imitate.
      return [
        '',
        `${section.label.replace(/^./, (first) => first.toUpperCase())}:`,
        '',
        `    ${printable(shortened(section.command, 2000))}`,
      ];
    // These would not fit GitHub's limit.
    case 'timeline':
    case 'log':
      return [];
  }
}

function finding(cell: Cell): string {
  const { name, column, worst } = cell;
  const { findings, remarks, evidence, advice } = sectionsOf(worst, 'markdown');
  return [
    `### ${MARKS[cell.look]} ${text(name)} on ${text(column.label)}: ${rateOf(cell)}`,
    '',
    `- ${text(headlineOf(worst))}`,
    ...[...findings, ...remarks, ...evidence, ...advice].flatMap(linesOf),
  ].join('\n');
}

function uncheckedWorkloads({ name, column, worst }: Cell): string[] {
  if (isHunt(worst) || !hasUncheckedHarm(worst)) return [];
  return workloadLinesOf(worst, MOST_WORKLOADS)
    .filter(({ isAilingWorkload }) => isAilingWorkload)
    .map((line) => `- ${text(name)} on ${text(column.label)} passed with no expectation. ${text(line.text)}`);
}

/** What a reader must know of a cell that leaves the run green. */
function warningsOf({ name, column, results, worst }: Cell): string[] {
  return [describeOutages(results, MOST_WORKLOADS), ...remarksOfPass(worst)]
    .filter(Boolean)
    .map((line) => `- ${text(name)} on ${text(column.label)}: ${text(line)}`);
}

function problemsOf({ problems = [], unknown = [] }: Report): string[] {
  const lines = byCause(problems.filter(isOpen)).flatMap(([, workloads]) =>
    workloads.map((own) =>
      [`${titleOf(own[0])} ${describeProblems(own)}: ${own[0].cause}`, describeFix(own) ?? []].flat().join('; '),
    ),
  );
  return [...lines, ...unknown.filter(isOpen).map((one) => `${titleOf(one)}: ${describeUnknown(one)}`)].map(
    (line) => `- ${text(line, 800)}`,
  );
}

function listed(items: string[], noun: string, separator: string): string {
  const more = items.length - MOST_LISTED;
  const rest = more > 0 ? [`\nAnd ${counted(more, `more ${noun}`)} in index.html.`] : [];
  return [...items.slice(0, MOST_LISTED), ...rest].join(separator);
}

/** For `$GITHUB_STEP_SUMMARY`. */
export function markdownSummary(run: Report): string {
  const grid = gridOf({ ...run, results: resultsBesideProblems(run) });
  const mark = exitStatusOfRun(run) === 0 ? MARKS.pass : MARKS.fail;
  const issues = new Set(run.results.flatMap(({ knownIssue }) => knownIssue ?? []));
  const changes = [
    ...(run.changes ?? []).map((one) => `- **${one.change}**: ${text(describeChange(one))}`),
    ...missingLinesOf(run).map((line) => `- ${text(line, 1000)}`),
  ];
  const outages = describeOutages(run.results, OUTAGES_IN_HEADING);
  const green = grid.cells.filter(({ worst }) => !needsAttention(worst, run.strict));
  const blocks = [
    `## ${mark} evictest ${run.command}: ${run.command === 'rehearse' ? standingOf(run) : `${countsOf(run.results)}${outages && `; ${text(outages)}`}`}`,
    listed(
      troublesOf(run).map((trouble) => `> **Error:** ${text(trouble, 1000)}`),
      'error',
      '\n\n',
    ),
    listed(changes, 'change', '\n'),
    listed(problemsOf(run), 'problem', '\n'),
    listed(grid.cells.filter(({ worst }) => needsAttention(worst, run.strict)).map(finding), 'finding', '\n\n'),
    listed([...grid.cells.flatMap(uncheckedWorkloads), ...green.flatMap(warningsOf)], 'line', '\n'),
    [...issues].map((id) => `${MARKS.known} **Known:** ${text(describeIssue(id))}`).join('\n\n'),
    listed(
      claimLinesOf(run).map((line) => `- ${text(line, 1000)}`),
      'acceptance',
      '\n',
    ),
    grid.rows.length > 0 ? table(grid) : '',
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n\n`;
}
