import type { Result } from '../../history/results.js';
import { firstFew } from '../../support/first-few.js';
import { groupBy } from '../../support/group-by.js';
import { claimLinesOf } from '../accepted.js';
import { describeChange, missingLinesOf, type Report } from '../changes.js';
import { type Cell, type Grid, gridOf, isHunt, needsAttention, type Row, tally } from '../grid.js';
import { describeOutages } from '../outages.js';
import { printable, printableLines, shortened } from '../printable.js';
import { problemLines } from '../problems/terminal.js';
import { remarksOfPass, uncheckedHarmOf } from '../sections.js';
import { withShortNames } from '../short-names.js';
import {
  counted,
  countsOf,
  describeIssue,
  describeSimulation,
  headlineOf,
  MARKS,
  rateOf,
  troublesOf,
} from '../wording.js';
import { atMost } from './at-most.js';
import { type Colours, paint } from './paint.js';
import { isRoutine } from './result-line.js';
import { hanging } from './wrapped.js';

const MOST_REMARKS = 20;
const MOST_OUTAGES = 5;
const TIME_OR_VERSION = /[\d.]+ (ms|s|min)\b|\d+(\.\d+)+/g;

function table({ columns, rows }: Grid, colours: Colours): string[] {
  const textOf = (cell?: Cell) => (cell ? `${MARKS[cell.look]} ${rateOf(cell)}` : '·');
  const widest = (texts: string[]) => texts.reduce((most, text) => Math.max(most, text.length), 0);
  const nameWidth = widest(rows.map(({ name }) => name));
  const widths = columns.map(({ label }, index) => widest([label, ...rows.map(({ cells }) => textOf(cells[index]))]));
  const pad = (text: string, index: number) => (index < widths.length - 1 ? text.padEnd(widths[index] ?? 0) : text);
  const line = (name: string, texts: string[]) => `  ${[printable(name).padEnd(nameWidth), ...texts].join('   ')}`;
  return [
    line(
      '',
      columns.map(({ label }, index) => colours.bold(pad(printable(label), index))),
    ),
    ...rows.map(({ name, cells }) =>
      line(
        name,
        cells.map((cell, index) => paint(cell?.look ?? 'skipped', pad(textOf(cell), index), colours)),
      ),
    ),
  ];
}

function mixtures({ cells }: Grid): string[] {
  return cells
    .filter(({ results }) => tally(results).length > 1)
    .map(({ name, column, results }) => printable(`${name} on ${column.label}: ${countsOf(results)}`));
}

/** What the lines of single results would say, and a table does not. */
function besideTable({ rows }: Grid): string[] {
  const told = rows
    .filter((row) => !isHunt(row))
    .flatMap(({ name, cells }) =>
      cells
        .flatMap((cell) => cell?.worst ?? [])
        .flatMap((result) => [
          ...(result.verdict === 'skipped' ? [`skipped: ${headlineOf(result)}`] : []),
          ...uncheckedHarmOf(result).map(({ text }) => text),
          ...remarksOfPass(result),
        ])
        .map((text) => ({ name, text: withShortNames(text) })),
    );
  const groups = groupBy(told, ({ text }) => text.replaceAll(TIME_OR_VERSION, ''));
  return atMost([...groups.values()], MOST_REMARKS, 'remark', (alike) => [
    printable(`${firstFew([...new Set(alike.map(({ name }) => name))])}: ${shortened(alike[0].text, 400)}`),
  ]);
}

/** Repeats say the same with other UIDs and times, so remarks with one topic count as one. */
function remarks({ cells, columns }: Grid, colours: Colours): string[] {
  const all = cells
    .filter((cell) => !isHunt(cell))
    .flatMap((cell) =>
      cell.results
        .filter(({ verdict }) => verdict === 'pass')
        .flatMap(({ remarks }) => remarks.map((remark) => ({ cell, ...remark }))),
    )
    .filter(({ topic }) => topic !== undefined);
  const gistOf = ({ cell, topic = '', measured }: (typeof all)[number]) =>
    measured ? `${cell.name} ${cell.column.label} ${topic}` : topic;
  return atMost([...groupBy(all, gistOf).values()], MOST_REMARKS, 'remark', (alike) => {
    const [{ cell, text }] = alike;
    const others = new Set(alike.map((remark) => remark.cell.name)).size - 1;
    const oneVersion = columns.length > 1 && alike.every((remark) => remark.cell.column === cell.column);
    const who = `${cell.name}${others > 0 ? ` and ${counted(others, 'other')}` : ''}${oneVersion ? ` on ${cell.column.label}` : ''}`;
    return [colours.dim(printable(`${who}: ${shortened(withShortNames(text), 320)}`))];
  });
}

function knownIssues(results: Result[], colours: Colours): string[] {
  const known = results.filter(({ knownIssue }) => knownIssue);
  return [...groupBy(known, ({ knownIssue }) => knownIssue ?? '')].map(([id, struck]) => {
    const versions = [...new Set(struck.map(({ kubernetes }) => kubernetes))].join(', ');
    return paint('known', printable(`${MARKS.known} known on ${versions}: ${describeIssue(id)}`), colours);
  });
}

/** The end of a command's output. */
export function summary(run: Report, colours: Colours): string {
  const { results, strict, seconds, changes = [] } = run;
  const grid = gridOf(run);
  const repeated = grid.cells.some((cell) => cell.results.length > 1 && !isHunt(cell));
  const counts = tally(results).map(([verdict, count]) => paint(verdict, `${count} ${verdict}`, colours));
  const culprits = new Set(grid.cells.filter(({ worst }) => needsAttention(worst, strict)).map(({ name }) => name));
  const told = grid.rows.length > 1 ? results.filter((one) => !isRoutine(one, strict)) : results;
  const [simulation, outages] = [describeSimulation(told), describeOutages(told, MOST_OUTAGES)];
  const telling = told.length === results.length ? grid : gridOf({ ...run, results: told });
  const hasTable = grid.columns.length > 1 || repeated;
  const worthTelling = grid.rows.filter(({ name }) => grid.rows.length === 1 || culprits.has(name));
  const prose = (lines: string[], indent = 0) => lines.map((line) => hanging(line, indent));
  const indented = (lines: string[]) => prose(lines.map(printable), 2);
  return [
    prose([...remarks(telling, colours), ...(simulation ? [colours.dim(simulation)] : [])], 2),
    ...(hasTable ? [table(grid, colours), indented([...mixtures(grid), ...besideTable(telling)])] : []),
    problemLines(run, colours),
    indented(versionChangesOf({ rows: worthTelling })),
    indented([...changes.map((one) => `${one.change}: ${describeChange(one)}`), ...missingLinesOf(run)]),
    [...prose(knownIssues(told, colours)), ...indented(claimLinesOf(run))],
    troublesOf(run).map((text) => colours.red(`${MARKS.error} ${printableLines(text).join('\n  ')}`)),
    prose([
      `${counts.join(', ') || 'Nothing ran'} ${colours.dim(`in ${seconds.toFixed(1)} s`)}`,
      ...(outages ? [colours.yellow(printable(shortened(`Outages: ${outages}`, 600)))] : []),
      ...(culprits.size > 0 ? [colours.red(printable(shortened(`Not green: ${[...culprits].join(', ')}`, 400)))] : []),
    ]),
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}

/** A sentence for each scenario whose verdict depends on the version. */
export function versionChangesOf({ rows }: Pick<Grid, 'rows'>): string[] {
  return rows.filter((row) => !isHunt(row)).flatMap(changesIn);
}

function changesIn({ name, cells }: Row): string[] {
  const telling = cells.filter((cell) => cell !== undefined).filter(({ worst }) => worst.verdict !== 'skipped');
  const byCluster = groupBy(telling, ({ column }) => column.cluster);
  return [...byCluster].flatMap(([cluster, own]) => {
    const stretches: Cell[][] = [];
    for (const cell of own)
      if (stretches.at(-1)?.[0]?.worst.verdict === cell.worst.verdict) stretches.at(-1)?.push(cell);
      else stretches.push([cell]);
    const words = stretches.map((stretch) => {
      const [first, last] = [stretch[0], stretch.at(-1)].map((cell) => cell?.column.kubernetes);
      return `${stretch[0]?.worst.verdict ?? ''} ${first === last ? `on ${first ?? ''}` : `from ${first ?? ''} to ${last ?? ''}`}`;
    });
    const where = byCluster.size > 1 ? ` on ${cluster}` : '';
    return words.length > 1 ? [`The verdict of ${name}${where} changes: ${words.join(', then ')}.`] : [];
  });
}
