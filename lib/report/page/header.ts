import { exitStatusOfRun } from '../../history/exit-status.js';
import type { Verdict } from '../../model/verdict.js';
import { groupBy } from '../../support/group-by.js';
import { causesIn, histories } from '../causes.js';
import type { Report } from '../changes.js';
import { type Grid, isHunt, needsAttention, tally } from '../grid.js';
import { type Markup, markup } from '../markup.js';
import { describeOutages, wasDown } from '../outages.js';
import { shortened } from '../printable.js';
import { standingOf as standingOfRehearsal } from '../problems/wording.js';
import { counted, describeSimulation, issuesOf, troublesOf } from '../wording.js';
import { badge, inUtc } from './badges.js';
import { NOT_PLAIN, tagOf } from './grid-view.js';

const MOST_OUTAGES = 3;

const MEANINGS: Record<Exclude<Verdict, 'pass'>, string> = {
  fail: 'A check was violated, and no known bug explains it.',
  known:
    'A check was violated by a bug that this version of Kubernetes is known to have, or by a bug of your own that you have accepted. The run stays green if the scenario is meant to show that bug, or if your settings accept it.',
  inconclusive: 'evictest could not see enough to judge. That is not a pass.',
  skipped: 'The scenario did not run, because the cluster lacks something that it needs.',
  error: 'The scenario could not run to its end, or checked nothing.',
};

function huntHeadline({ results }: Report): string {
  const causes = causesIn(results);
  const known = causes.filter(({ isKnown }) => isKnown).length;
  const found = [
    causes.length > known && counted(causes.length - known, 'unexplained finding'),
    known > 0 && counted(known, 'known bug'),
  ];
  return `The hunt met ${found.filter(Boolean).join(' and ') || 'no bug'} in ${histories(results.length)}`;
}

export function headlineOf(run: Report, grid: Grid): string {
  if (run.command === 'rehearse' && run.rehearsed) return standingOfRehearsal(run);
  const outages = shortened(describeOutages(run.results, MOST_OUTAGES), 300);
  return `${standingOf(run, grid)}${outages && `${exitStatusOfRun(run) === 0 ? ', but' : ';'} ${outages}`}`;
}

function standingOf(run: Report, { rows }: Grid): string {
  const isGreen = exitStatusOfRun(run) === 0;
  if (rows.length > 0 && rows.every(isHunt)) {
    const isPlain = isGreen || run.results.some(({ verdict }) => verdict === 'fail');
    return `${huntHeadline(run)}${isPlain ? '' : ', and needs attention'}`;
  }
  const bugs = new Set(run.results.flatMap(issuesOf)).size;
  if (isGreen)
    return `Green: ${counted(rows.length, 'scenario')}${bugs > 0 ? `, with ${counted(bugs, 'known bug')}` : ''}`;
  const troubled = rows.filter(({ cells }) =>
    cells.some((cell) => cell && needsAttention(cell.worst, run.strict)),
  ).length;
  if (troubled > 0)
    return `${troubled} of ${counted(rows.length, 'scenario')} ${troubled === 1 ? 'needs' : 'need'} attention`;
  return troublesOf(run).length > 0 ? 'The run is incomplete' : 'Nothing ran';
}

/** `plots` are the sections below the grid. */
export function header(run: Report, headline: string, plots: { id: string; title: string }[]): Markup {
  const { command, startedAt, seconds, shard, strict, results, changes = [], compared = [] } = run;
  const status = exitStatusOfRun(run);
  const facts = [
    `evictest ${command}`,
    inUtc(startedAt),
    seconds < 120 ? `${seconds.toFixed(1)} s` : `${Math.round(seconds / 60)} min`,
    shard && `shard ${shard.index}/${shard.count}`,
    strict && 'strict',
    `exit status ${status}`,
    command === 'report' &&
      (compared[0] ? `compares ${compared.length} runs since ${inUtc(compared[0])}` : 'compared with no earlier run'),
  ];
  const filter = (tag: string, content: Markup) =>
    markup`<button type="button" data-show="${tag}" aria-pressed="false">${content}</button>`;
  const counts = tally(results).map(([verdict, count]) => filter(verdict, badge(verdict, `${count} ${verdict}`)));
  const news = [...groupBy(changes, ({ change }) => change)].map(([change, { length }]) =>
    filter(tagOf(change), markup`<b class="badge news">${length} ${change}</b>`),
  );
  const isMixed = counts.length + news.length > 1;
  const hadOutage = results.some(({ workloads }) => workloads?.some(wasDown));
  const simulation = describeSimulation(results);
  return markup`<header><h1 class="${status !== 0 ? 'fail' : hadOutage ? 'outage' : 'pass'}">${headline}</h1>
    <p class="counts">${counts}${news}${isMixed && filter(NOT_PLAIN, markup`<span class="badge">all but plain passes</span>`)}</p>
    <p class="faint">${facts.filter(Boolean).join(' · ')}${plots.map(({ id, title }) => markup` · <a href="#${id}">${title}</a>`)}</p>
    ${simulation && markup`<p class="faint">${simulation}</p>`}</header>`;
}

/** What the verdicts of this report mean, but for a pass. */
export function meanings({ results }: Report): Markup {
  const items = tally(results)
    .flatMap(([verdict]) => (verdict === 'pass' ? [] : verdict))
    .map((verdict) => markup`<dt class="${verdict}">${verdict}</dt><dd>${MEANINGS[verdict]}</dd>`);
  return markup`<dl class="meanings">${items}</dl>`;
}
