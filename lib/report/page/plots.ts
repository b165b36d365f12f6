import { inWords } from '../../support/duration.js';
import { groupBy } from '../../support/group-by.js';
import { type Cell, type Column, type Grid, isHunt, tally } from '../grid.js';
import { type Markup, markup } from '../markup.js';
import { counted, countsOf, lagsOf } from '../wording.js';
import { axis, linear, ticksOf, tip } from './axis.js';
import { linkTo } from './links.js';

const WIDTH = 420;
const MOST_OF_A_KIND = 24;

/** Lag runs from a millisecond to minutes, so each bin is about twice the last. */
const EDGES = [0, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000];
const edgeLabel = (ms: number) => (ms < 1000 ? `${ms}` : `${ms / 1000} s`);

function lagPlot(column: Column, cells: Cell[]): Markup[] {
  const lags = lagsOf(cells.filter((cell) => cell.column === column).flatMap(({ results }) => results));
  if (lags.length === 0) return [];
  const bins = [-Infinity, ...EDGES].map((from, index) => {
    const to = EDGES[index] ?? Infinity;
    const range =
      from < 0 ? 'early' : to === Infinity ? `${inWords(from)} or more` : `${inWords(from)} to ${inWords(to)}`;
    return { range, early: from < 0, count: lags.filter((lag) => lag >= from && lag < to).length };
  });
  const step = WIDTH / bins.length;
  const y = linear(0, Math.max(...bins.map(({ count }) => count)), 100, 16);
  const bars = bins.map(({ range, early, count }, index) => {
    const top = Math.min(98, y(count));
    return (
      count > 0 &&
      markup`<rect class="${early ? 'wrong' : 'bar'}" x="${index * step + 2}" y="${top}" width="${step - 4}" height="${100 - top}" ${tip(`${range}: ${counted(count, 'eviction')}`)}/>
      <text class="count" x="${(index + 0.5) * step}" y="${top - 4}">${count}</text>`
    );
  });
  const quantile = (share: number) => inWords(lags[Math.ceil(share * lags.length) - 1] ?? 0);
  return [
    markup`<figure><figcaption><b>${column.label}</b> ${counted(lags.length, 'eviction')}<br>median ${quantile(0.5)}, 95% within ${quantile(0.95)}, longest ${quantile(1)}</figcaption>
    <svg viewBox="0 0 ${WIDTH} 120">${axis(
      EDGES.map((ms, index) => [(index + 1) * step, edgeLabel(ms)]),
      100,
    )}${bars}</svg></figure>`,
  ];
}

function sweepPlot(cell: Cell): Markup {
  const calls = cell.results.flatMap(({ closeCalls }) => closeCalls);
  const reach = 1.1 * calls.reduce((most, { offsetMs }) => Math.max(most, Math.abs(offsetMs)), 5);
  const x = linear(-reach, reach, 60, WIDTH - 14);
  const dots = [
    ...groupBy(calls, ({ offsetMs, evicted }) => `${Math.round(x(offsetMs))} ${String(evicted)}`).values(),
  ].map((alike) => {
    const { offsetMs, evicted } = alike[0];
    const when = `untainted ${inWords(Math.abs(offsetMs))} ${offsetMs < 0 ? 'before' : 'after'} the deadline`;
    const detail = `${counted(alike.length, 'pod')} ${evicted ? 'evicted' : 'saved'}, ${when}`;
    return markup`<circle class="${evicted ? 'bar' : 'saved'}" cx="${x(offsetMs)}" cy="${evicted ? 22 : 58}" r="4" ${tip(detail)}/>`;
  });
  const saved = calls.filter(({ evicted }) => !evicted).length;
  return markup`<figure><figcaption>${linkTo(cell, `${cell.name} on ${cell.column.label}`)} ${saved} saved, ${calls.length - saved} evicted</figcaption>
    <svg viewBox="0 0 ${WIDTH} 100">${axis(
      ticksOf(-reach, reach, 8).map((ms) => [x(ms), `${ms > 0 ? '+' : ''}${ms}`]),
      80,
    )}
    <path class="zero" d="M${x(0)} 0V80"/><text y="26">evicted</text><text y="62">saved</text>${dots}</svg></figure>`;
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

function section(id: string, title: string, help: string, figures: Markup[]): Markup | false {
  const more = figures.length - MOST_OF_A_KIND;
  return (
    figures.length > 0 &&
    markup`<section id="${id}"><h2>${title}</h2><p class="faint">${help} ${more > 0 && `${more} more are not drawn.`}</p>
    <div class="figures">${figures.slice(0, MOST_OF_A_KIND)}</div></section>`
  );
}

export function plots({ columns, cells }: Grid): Markup {
  // One pod under a flapping taint has many close calls too; a sweep has many pods.
  const isSweep = (cell: Cell) =>
    !isHunt(cell) && cell.results.some(({ closeCalls }) => new Set(closeCalls.map(({ pod }) => pod)).size >= 5);
  const repeated = cells.filter(({ results }) => results.length > 1);
  return markup`
    ${section('rates', 'Rates over repeats', 'The share of each verdict, gravest scenarios first.', repeated.map(ratePlot))}
    ${section(
      'lag',
      'Eviction lag',
      'How long after its deadline each eviction was seen, in milliseconds. Left of 0 is early.',
      columns.flatMap((column) => lagPlot(column, cells)),
    )}
    ${section('sweep', 'Deadline sweep', 'What became of pods whose taint went near their deadline, by milliseconds from the deadline to the untaint.', cells.filter(isSweep).map(sweepPlot))}`;
}
