import type { HuntFinding } from '../../history/results.js';
import { inWords } from '../../support/duration.js';
import { groupBy } from '../../support/group-by.js';
import { causesIn } from '../causes.js';
import { type Cell, type Grid, huntsWithFindings, isHunt, tally } from '../grid.js';
import { type Markup, markup } from '../markup.js';
import { shortened } from '../printable.js';
import { counted, countsOf } from '../wording.js';
import { axis, linear, PLOT_WIDTH as WIDTH, ticksOf, tip } from './axis.js';
import { lagPlots } from './lag-plots.js';
import { linkTo, rateAnchorOf } from './links.js';

const MOST_OF_A_KIND = 24;

const closeCallsOf = ({ results }: Cell) => results.flatMap(({ closeCalls }) => closeCalls);

/** On the scale of `all`. */
function sweepPlot(cell: Cell, _: number, all: Cell[]): Markup {
  const calls = closeCallsOf(cell);
  const reach = 1.1 * all.flatMap(closeCallsOf).reduce((most, { offsetMs }) => Math.max(most, Math.abs(offsetMs)), 5);
  const x = linear(-reach, reach, 60, WIDTH - 14);
  const dots = [
    ...groupBy(calls, ({ offsetMs, evicted }) => `${Math.round(x(offsetMs))} ${String(evicted)}`).values(),
  ].map((alike) => {
    const { offsetMs, evicted } = alike[0];
    const when = `untainted ${inWords(Math.abs(offsetMs))} ${offsetMs < 0 ? 'before' : 'after'} the deadline`;
    const detail = `${counted(alike.length, 'pod')} ${evicted ? 'evicted' : 'stayed'}, ${when}`;
    return markup`<circle class="${evicted ? 'bar' : 'saved'}" cx="${x(offsetMs)}" cy="${evicted ? 22 : 58}" r="4" ${tip(detail)}/>`;
  });
  const saved = calls.filter(({ evicted }) => !evicted).length;
  return markup`<figure><figcaption>${linkTo(cell, `${cell.name} on ${cell.column.label}`)} ${saved} stayed, ${calls.length - saved} evicted</figcaption>
    <svg viewBox="0 0 ${WIDTH} 116">${axis(
      ticksOf(-reach, reach, 8).map((ms) => [x(ms), `${ms > 0 ? '+' : ''}${ms}`]),
      80,
    )}
    <path class="zero" d="M${x(0)} 0V80"/><text y="26">evicted</text><text y="62">stayed</text><text class="title" x="${x(0)}" y="112">ms from the deadline to the untaint</text>${dots}</svg></figure>`;
}

function ratePlot(cell: Cell): Markup {
  let left = 0;
  const parts = tally(cell.results).map(([verdict, count]) => {
    const width = (WIDTH * count) / cell.results.length;
    left += width;
    const detail = `${verdict}: ${count} of ${cell.results.length}, ${((100 * width) / WIDTH).toFixed(1)}%`;
    return markup`<rect class="share ${verdict}" x="${left - width}" width="${width}" height="12" ${tip(detail)}/>`;
  });
  return markup`<figure><figcaption>${linkTo(cell, `${cell.name} on ${cell.column.label}`)} ${countsOf(cell.results)}</figcaption>
    <svg viewBox="0 0 ${WIDTH} 12">${parts}</svg></figure>`;
}

/** Each cause of a hunt, as a share of its histories. */
function causePlot(cell: Cell, findings?: HuntFinding[]): Markup {
  const causes = causesIn(cell.results, findings);
  const most = Math.max(...causes.map(({ results }) => results.length));
  const bars = causes.map(({ title, isKnown, results: { length } }, index) => {
    const share = `${((100 * length) / cell.results.length).toFixed(1)}%`;
    return markup`<text y="${index * 30 + 12}">${share} ${shortened(title, 60)}</text>
    <rect class="share ${isKnown ? 'known' : 'fail'}" y="${index * 30 + 16}" width="${Math.max(2, (WIDTH * length) / most)}" height="8" ${tip(`${title}: ${length} of ${cell.results.length}`)}/>`;
  });
  return markup`<figure id="${rateAnchorOf(cell)}"><figcaption>${linkTo(cell, `${cell.name} on ${cell.column.label}`)} ${countsOf(cell.results)}</figcaption>
    <svg viewBox="0 0 ${WIDTH} ${causes.length * 30}">${bars}</svg></figure>`;
}

function figures(all: Markup[]): Markup[] {
  const more = all.length - MOST_OF_A_KIND;
  if (all.length === 0) return [];
  return [
    markup`<div class="figures">${all.slice(0, MOST_OF_A_KIND)}</div>${more > 0 && markup`<p class="faint">${more} more are not drawn.</p>`}`,
  ];
}

/** The sections below the grid that have something to show. */
export function plots(grid: Grid, findings?: HuntFinding[]): { id: string; title: string; view: Markup }[] {
  const { cells } = grid;
  // One pod under a flapping taint has many close calls too; a sweep has many pods.
  const isSweep = (cell: Cell) =>
    !isHunt(cell) && cell.results.some(({ closeCalls }) => new Set(closeCalls.map(({ pod }) => pod)).size >= 5);
  const hunts = huntsWithFindings({ cells });
  const repeated = cells.filter((cell) => cell.results.length > 1 && !hunts.includes(cell));
  const sections = [
    {
      id: 'rates',
      title: 'Rates',
      help: 'How often each verdict came in repeated runs, and each cause in a hunt.',
      content: [...figures(hunts.map((cell) => causePlot(cell, findings))), ...figures(repeated.map(ratePlot))],
    },
    {
      id: 'lag',
      title: 'Time from deadline to eviction',
      help: 'Compare the plots under one heading: they are of the same scenarios, and on one scale.',
      content: lagPlots(grid),
    },
    {
      id: 'sweep',
      title: 'Untaints near the deadline',
      help: 'Whether each pod stayed or was evicted, when its taint was removed just before or after its deadline.',
      content: figures(cells.filter(isSweep).map(sweepPlot)),
    },
  ];
  return sections
    .filter(({ content }) => content.length > 0)
    .map(({ id, title, help, content }) => ({
      id,
      title,
      view: markup`<section id="${id}"><h2>${title}</h2><p class="faint">${help}</p>${content}</section>`,
    }));
}
