import type { Result } from '../../history/results.js';
import { inWords } from '../../support/duration.js';
import { groupBy } from '../../support/group-by.js';
import { type Cell, type Column, type Grid, isHunt } from '../grid.js';
import { type Markup, markup } from '../markup.js';
import { counted, lagsOf } from '../wording.js';
import { axis, linear, PLOT_WIDTH, tip } from './axis.js';

/** The time runs from a millisecond to minutes, so each bin is about twice the last. */
const EDGES = [0, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000];
const [LEFT, TOP, BOTTOM] = [48, 16, 100];
/** So many pods wait for each other in the controller, so their times are of another kind. */
const MANY_EVICTIONS = 20;
const MOST_GROUPS = 12;

/** Plots that can be compared. */
interface Group {
  title: string;
  samples: { column: Column; lags: number[]; stalls: number }[];
}

function sampleOf(column: Column, results: Result[]): Group['samples'][number] {
  return { column, lags: lagsOf(results), stalls: results.reduce((sum, { stalls = 0 }) => sum + stalls, 0) };
}

/** Of each cluster: its ordinary scenarios, and each hunt or scenario with many pods by itself. */
function groupsOf({ cells }: Grid): Group[] {
  const timed = cells.filter(({ results }) => results.some(isTimed));
  const crowded = timed.filter(({ results }) => results.some(({ evictions }) => evictions.length >= MANY_EVICTIONS));
  const apart = new Set([...timed.filter(isHunt), ...crowded].map(({ name }) => name));
  const ordinary = timed.filter(({ name }) => !apart.has(name));
  const single = groupBy(
    timed.filter(({ name }) => apart.has(name)),
    ({ name, column }) => `${name} on ${column.cluster}`,
  );
  return [
    ...[...groupBy(ordinary, ({ column }) => column.cluster).values()].flatMap(sameScenarios),
    ...[...single].map(([title, own]) => ({
      title,
      samples: own.map(({ column, results }) => sampleOf(column, results)),
    })),
  ];
}

function isTimed({ evictions }: Result): boolean {
  return evictions.some(({ lagMs }) => lagMs !== null);
}

/** The scenarios that ran on the same versions, with as many runs of each in every version. */
function sameScenarios(cells: Cell[]): Group[] {
  const rows = [...groupBy(cells, ({ name }) => name).values()];
  const alike = [...groupBy(rows, (own) => own.map(({ column }) => column.kubernetes).join()).values()];
  return alike
    .sort((a, b) => b[0].length - a[0].length || b.length - a.length)
    .map((shared) => {
      const runs = shared.flatMap((own) => {
        const timed = own.map(({ results }) => results.filter(isTimed).sort((a, b) => a.repetition - b.repetition));
        const count = Math.min(...timed.map(({ length }) => length));
        return own.map(({ column }, index) => ({ column, results: timed[index]?.slice(0, count) ?? [] }));
      });
      const samples = [...groupBy(runs, ({ column }) => column.kubernetes).values()].map((own) =>
        sampleOf(
          own[0].column,
          own.flatMap(({ results }) => results),
        ),
      );
      const [[{ name, column }]] = shared;
      return { title: `${shared.length > 1 ? `${shared.length} scenarios` : name} on ${column.cluster}`, samples };
    });
}

function binsOf(lags: number[]) {
  return [-Infinity, ...EDGES].map((from, index) => {
    const to = EDGES[index] ?? Infinity;
    const range =
      from < 0 ? 'early' : to === Infinity ? `${inWords(from)} or more` : `${inWords(from)} to ${inWords(to)}`;
    const count = lags.filter((lag) => lag >= from && lag < to).length;
    return { range, early: from < 0, count, percent: (100 * count) / lags.length };
  });
}

function plot({ column, lags, stalls }: Group['samples'][number], topPercent: number): Markup {
  const step = (PLOT_WIDTH - LEFT) / (EDGES.length + 1);
  const y = linear(0, topPercent, BOTTOM, TOP);
  const bars = binsOf(lags).map(({ range, early, count, percent }, index) => {
    const [left, top] = [LEFT + index * step, Math.min(BOTTOM - 2, y(percent))];
    return (
      count > 0 &&
      markup`<rect class="${early ? 'wrong' : 'bar'}" x="${left + 2}" y="${top}" width="${step - 4}" height="${BOTTOM - top}" ${tip(`${range}: ${counted(count, 'eviction')}`)}/>
      <text class="count" x="${left + step / 2}" y="${top - 4}">${count}</text>`
    );
  });
  const ticks = EDGES.map((ms, index): [number, string] => [
    LEFT + (index + 1) * step,
    ms < 1000 ? `${ms}` : `${ms / 1000}s`,
  ]);
  const shares = [0, topPercent / 2, topPercent].map(
    (percent) => markup`<text class="share-tick" x="${LEFT - 3}" y="${y(percent) + 4}">${percent}%</text>`,
  );
  const quantile = (share: number) => inWords(lags[Math.ceil(share * lags.length) - 1] ?? 0);
  return markup`<figure><figcaption><b>${column.label}</b> ${counted(lags.length, 'eviction')}<br>median ${quantile(0.5)}, 95% within ${quantile(0.95)}, longest ${quantile(1)}${stalls > 0 && markup`<br><span class="outage">These runs had ${counted(stalls, 'stall')}, so the times may be the machine’s and not the version’s.</span>`}</figcaption>
    <svg viewBox="0 0 ${PLOT_WIDTH} 136">${axis(ticks, BOTTOM)}${shares}${bars}
    <text class="title" x="${(LEFT + PLOT_WIDTH) / 2}" y="132">ms after the deadline; left of 0 is early</text>
    <text class="title" transform="rotate(-90)" x="${-(TOP + BOTTOM) / 2}" y="10">share of evictions</text></svg></figure>`;
}

export function lagPlots(grid: Grid): Markup[] {
  const groups = groupsOf(grid).slice(0, MOST_GROUPS);
  const percents = groups.flatMap(({ samples }) =>
    samples.flatMap(({ lags }) => binsOf(lags).map((bin) => bin.percent)),
  );
  const topPercent = Math.ceil(Math.max(...percents) / 20) * 20;
  return groups.map(
    ({ title, samples }) =>
      markup`<h3>${title}</h3><div class="figures">${samples.map((sample) => plot(sample, topPercent))}</div>`,
  );
}
