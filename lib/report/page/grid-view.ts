import type { Result } from '../../history/results.js';
import { isAccepted } from '../../model/claims.js';
import { describeFix, findIssue } from '../../model/known-issues.js';
import { causesIn } from '../causes.js';
import { type Change, isBad } from '../changes.js';
import { type Cell, type Grid, isHunt, type Row } from '../grid.js';
import { type Markup, markup } from '../markup.js';
import { describeOutages, wasDown } from '../outages.js';
import { shortened } from '../printable.js';
import { remarksOfPass } from '../sections.js';
import { withShortNames } from '../short-names.js';
import { counted, describeKind, headlineOf, issuesOf, KINDS, rateOf, violationsOf } from '../wording.js';
import { hasUncheckedHarm } from '../workload-lines.js';
import { badge, changeBadge } from './badges.js';
import { linkTo } from './links.js';

/** The tag of a row that has anything but a pass at the first attempt. */
export const NOT_PLAIN = 'not-plain';
const MOST_CAUSES = 6;
const MOST_OUTAGES = 5;
const MOST_REMARKS = 2;
/** More than this many versions scroll sideways. */
const FEW_COLUMNS = 5;

export const tagOf = (change: string) => change.replaceAll(' ', '-');

const resultsOf = ({ cells }: Row) => cells.flatMap((cell) => cell?.results ?? []);

/** `key` is the same for repeats that differ only in their times. */
function causeOf(result: Result): { key: string; text: string } {
  const [issue, headline] = [findIssue(result.knownIssue ?? ''), headlineOf(result)];
  if (issue) {
    const isExpected = result.provoked ? '' : '; not expected in this scenario';
    const standing = isAccepted(issue.id, result.accepted) ? '; accepted' : isExpected;
    return { key: issue.id + standing, text: `${issue.title}, ${describeFix(issue)}${standing}` };
  }
  const [violation] = violationsOf(result);
  const isExpectation = result.reason === null && violation?.kind === 'assertion';
  return { key: headline, text: shortened(isExpectation ? withShortNames(violation.message) : headline, 240) };
}

function causesOf(row: Row): Markup[] {
  const all = resultsOf(row);
  const found = isHunt(row) ? causesIn(all).length : 0;
  const rest = isHunt(row) ? all.filter(({ violations }) => violations.length === 0) : all;
  const texts = new Map(rest.map(causeOf).map(({ key, text }) => [key, text]));
  const outages = describeOutages(all, MOST_OUTAGES);
  const remarks = [...new Set(all.flatMap(remarksOfPass))].slice(0, MOST_REMARKS);
  return [
    ...(found > 0 ? [markup`<div><a href="#findings">${counted(found, 'cause')}</a></div>`] : []),
    ...[...texts.values()]
      .filter(Boolean)
      .slice(0, MOST_CAUSES)
      .map((text) => markup`<div>${text}</div>`),
    ...[outages, ...remarks].filter(Boolean).map((text) => markup`<div class="outage">${shortened(text, 600)}</div>`),
  ];
}

/** What a reader may search for, and the row does not show. */
function searchTextOf(row: Row): string {
  const words = resultsOf(row).flatMap((result) => [
    result.id,
    result.verdict,
    ...result.violations.map(describeKind),
    ...issuesOf(result).flatMap((id) => [
      id,
      findIssue(id)?.title ?? '',
      ...(findIssue(id)?.links ?? []).map((link) => link.split('/').at(-1)),
    ]),
    ...(result.workloads ?? []).flatMap(({ kind }) => (kind === 'Pod' ? [] : kind)),
  ]);
  return [...new Set(words)].join(' ');
}

function isPlainPass(result: Result): boolean {
  const { verdict, attempts, workloads = [] } = result;
  const wasHarmed = hasUncheckedHarm(result) || workloads.some(wasDown);
  return verdict === 'pass' && attempts.every((one) => one.missedByChance) && !wasHarmed;
}

export function gridView(
  { columns, rows }: Grid,
  changeOf: (cell: Cell) => Change | undefined,
  compared?: string[],
): Markup {
  const cellOf = (cell?: Cell) => {
    if (!cell) return markup`<td class="faint absent">not run</td>`;
    const change = changeOf(cell);
    const isNew = !!compared && isBad(cell.worst);
    return markup`<td data-version="${cell.column.label}">${linkTo(cell, badge(cell.look, rateOf(cell)))}${change ? changeBadge(change) : isNew && markup`<span class="change"><b>no earlier run</b></span>`}</td>`;
  };
  const tagsOf = (row: Row) => {
    const results = resultsOf(row);
    const changes = row.cells.flatMap((cell) => (cell && changeOf(cell)?.change) ?? []).map(tagOf);
    const isPlain = changes.length === 0 && results.every(isPlainPass);
    return [...new Set([...results.map(({ verdict }) => verdict), ...changes, ...(isPlain ? [] : [NOT_PLAIN])])];
  };
  const rowOf = (row: Row) =>
    markup`<tr data-tags="${tagsOf(row).join(' ')}" data-search="${searchTextOf(row)}"><th scope="row">${row.name} <small>${shortened(row.title, 200)}</small></th>${row.cells.map(cellOf)}
    <td class="causes">${causesOf(row)}</td></tr>`;
  return markup`<input type="search" id="filter" data-phrases="${Object.values(KINDS).join('|')}" autocomplete="off" aria-label="Filter scenarios" placeholder="Filter by name, verdict or cause">
    <span id="found" role="status"></span>
    <div class="${columns.length > FEW_COLUMNS ? 'grid scroll' : 'grid'}"><table>
    <thead><tr><th scope="col">scenario</th>${columns.map(({ cluster, kubernetes }) => markup`<th scope="col">${kubernetes}<small>${cluster}</small></th>`)}<th scope="col">what went wrong</th></tr></thead>
    <tbody>${rows.map(rowOf)}</tbody></table></div>`;
}
