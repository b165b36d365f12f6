import type { DatedResult } from '../../history/read-results.js';
import type { Result } from '../../history/results.js';
import { groupBy } from '../../support/group-by.js';
import { causesOf } from '../causes.js';
import type { Change } from '../changes.js';
import { type Cell, gravityOf, type Grid, isHunt, type Row } from '../grid.js';
import { cleanHistoryOf, historyOf } from '../histories.js';
import { type Markup, markup } from '../markup.js';
import { counted, countsOf, headlineOf, rateOf } from '../wording.js';
import { badge, changeBadge, inUtc } from './badges.js';
import { anchorOf, linkTo } from './links.js';
import { resultView } from './result-view.js';

// These keep the page quick to write and to open, however many results there are.
const MOST_CHARACTERS = 6_000_000;
const MOST_ENTRIES_FOR_PASSES = 150_000;
const MOST_PASSES_IN_A_CELL = 25;

const NO_ROOM = 'There was no room in this page for this timeline. To draw it, give its history to evictest judge.';
const LOST = 'Its history is missing or damaged, so there is no timeline.';

/** Gravest first; within that, one of each kind of outcome in each cell before a second of any. */
function inOrderOfNeed(cells: Cell[], strict: boolean) {
  const kindOf = ({ result }: { result: Result }) =>
    `${result.verdict} ${causesOf(result).join()} ${headlineOf(result)}`;
  return cells
    .flatMap((cell) => [
      ...groupBy(
        cell.results.map((result, index) => ({ cell, result, index })),
        kindOf,
      ).values(),
    ])
    .flatMap((alike) => alike.map((item, rank) => ({ ...item, rank, gravity: gravityOf(item.result, strict) })))
    .filter(({ result, rank }) => result.verdict !== 'pass' || rank < MOST_PASSES_IN_A_CELL)
    .sort((a, b) => Number(b.gravity > 1) - Number(a.gravity > 1) || a.rank - b.rank || b.gravity - a.gravity);
}

/** What tells a result from the others in its cell. */
function nameIn(cell: Cell, result: Result): string {
  if (isHunt(cell)) return result.id;
  const startOf = ({ runStartedAt }: Partial<DatedResult>) => runStartedAt;
  const start = startOf(result);
  const severalRuns = start && cell.results.some((other) => startOf(other) !== start);
  return `#${result.repetition}${severalRuns ? `, ${inUtc(start)}` : ''}`;
}

/** The results that there is room for. */
export function resultViews(folder: string, cells: Cell[], strict: boolean): Map<Result, Markup> {
  const views = new Map<Result, Markup>();
  let [characters, entries] = [0, 0];
  for (const { cell, result, index } of inOrderOfNeed(cells, strict)) {
    const room = characters < MOST_CHARACTERS && (result.verdict !== 'pass' || entries < MOST_ENTRIES_FOR_PASSES);
    if (!room && index > 0) continue;
    const history = room ? historyOf(folder, result) : [];
    const name = cell.results.length > 1 && !isHunt(cell) ? `${result.id} ${nameIn(cell, result)}` : result.id;
    const drawn = history.length > 0 && { entries: history, clean: cleanHistoryOf(folder, result) };
    const view = resultView(result, name, anchorOf(cell, index), drawn || (room ? LOST : NO_ROOM));
    views.set(result, view);
    characters += view.source.length;
    entries += history.length;
  }
  return views;
}

function cellView(cell: Cell, row: Row, views: Map<Result, Markup>, change?: Change): Markup {
  const versions = row.cells.map((other) => {
    const content = other && badge(other.look, `${other.column.label} ${rateOf(other)}`);
    return other === cell ? markup`<span aria-current="true">${content}</span>` : other && linkTo(other, content);
  });
  const repeats = cell.results.flatMap((result, index) => {
    const name = nameIn(cell, result);
    return views.has(result) ? linkTo(cell, badge(result.verdict, name), index) : [];
  });
  const omitted = cell.results.length - repeats.length;
  const chips = markup`<nav class="repeats" aria-label="Repeats"><span>${countsOf(cell.results)}</span>${repeats}
    ${omitted > 0 && markup`<span class="faint">${counted(omitted, 'more result')} in results.json</span>`}</nav>`;
  const others = isHunt(cell)
    ? markup`<details><summary>Other histories of this hunt</summary>${chips}</details>`
    : chips;
  return markup`<section class="cell">
    <nav aria-label="Versions"><a href="#grid">← All scenarios</a>${versions}${change && changeBadge(change)}</nav>
    ${cell.results.length > 1 && others}${cell.results.map((result) => views.get(result))}</section>`;
}

/** What each cell of the grid opens. */
export function cellViews(
  grid: Grid,
  views: Map<Result, Markup>,
  changeOf: (cell: Cell) => Change | undefined,
): Markup[] {
  return grid.rows.flatMap((row) =>
    row.cells.flatMap((cell) => (cell ? cellView(cell, row, views, changeOf(cell)) : [])),
  );
}
