import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { causeOf, type HuntFinding, type Result } from '../../history/results.js';
import { describeFix, findIssue } from '../../model/known-issues.js';
import { claimLinesOf } from '../accepted.js';
import { type Cause, causesIn, causesOf, histories } from '../causes.js';
import { missingLinesOf, type Report } from '../changes.js';
import { type Cell, cellKeyOf, type Grid, gridOf, huntsWithFindings } from '../grid.js';
import { Markup, markup } from '../markup.js';
import { shortened } from '../printable.js';
import { withShortNames } from '../short-names.js';
import { counted, troublesOf } from '../wording.js';
import { badge } from './badges.js';
import { cellViews, resultViews } from './cell-views.js';
import { gridView } from './grid-view.js';
import { header, headlineOf, meanings } from './header.js';
import { fileLink, linkTo, rateAnchorOf } from './links.js';
import { plots } from './plots.js';
import { problemsView } from './problems-view.js';
import { DRAWINGS } from './style/drawings.js';
import { GRID } from './style/grid.js';
import { TEXT } from './style/text.js';
import { VIEWS } from './style/views.js';

const STYLE = TEXT + GRID + VIEWS + DRAWINGS;
const SCRIPT = readFileSync(new URL('script.js', import.meta.url), 'utf8');
const hashOf = (source: string) => `'sha256-${createHash('sha256').update(source).digest('base64')}'`;
/** Should any text ever escape as markup, it can neither run nor fetch. */
const POLICY = `default-src 'none'; img-src data:; script-src ${hashOf(SCRIPT)}; style-src ${hashOf(STYLE)}`;

/** The whole of index.html. It reads as well with scripts off, as some CI servers serve it. */
export function pageOf(folder: string, run: Report): string {
  const grid = gridOf(run);
  const headline = headlineOf(run, grid);
  const changes = new Map(run.changes?.map((change) => [cellKeyOf(change), change]));
  const changeOf = ({ worst }: Cell) => changes.get(cellKeyOf(worst));
  const views = resultViews(folder, grid.cells, run.strict);
  const sections = plots(grid, run.findings);
  return markup`<!doctype html>
    <html lang="en"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${POLICY}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${headline} · evictest</title><link rel="icon" href="data:,">
    <style>${new Markup(STYLE)}</style></head>
    <body>${header(run, headline, sections)}<main><div id="grid">
    <p id="missing" class="trouble" role="alert" hidden></p>
    ${troublesOf(run).map((trouble) => markup`<pre class="trouble">${shortened(trouble, 4000)}</pre>`)}
    ${[...missingLinesOf(run), ...claimLinesOf(run)].map((line) => markup`<p class="issue">${line}</p>`)}
    ${problemsView(run, grid)}${meanings(run)}${grid.rows.length > 0 && gridView(grid, changeOf, run.compared)}${huntViews(grid, views, run.findings)}
    ${sections.map(({ view }) => view)}</div>${cellViews(grid, views, changeOf)}</main>
    <div id="tip" role="tooltip" hidden></div>
    <script type="module">${new Markup(SCRIPT)}</script></body></html>\n`.source;
}

type Views = ReadonlyMap<Result, unknown>;

function causeView(cell: Cell, { cause, title, isKnown, results, steps, reproduced }: Cause, views: Views): Markup {
  const [issue, drawn] = [findIssue(cause), results.find((result) => views.has(result))];
  const links = [
    steps && fileLink(steps, 'steps'),
    drawn && linkTo(cell, 'timeline', cell.results.indexOf(drawn)),
    markup`<a href="#${rateAnchorOf(cell)}">in ${results.length} of ${histories(cell.results.length)}</a>`,
    reproduced &&
      `the ${steps ? 'steps' : 'same fault'} showed it in ${reproduced.shown} of ${counted(reproduced.runs, 'run')}`,
  ].filter(Boolean);
  const [trial, violation] = [results[0]?.trial, results[0]?.violations.find((one) => causeOf(one) === cause)];
  const story = trial && violation && `When ${trial.done}: ${violation.message}.`;
  return markup`<li>${badge(isKnown ? 'known' : 'fail')} <b>${title}</b>${issue && `, ${describeFix(issue)}`}
    ${story && markup`<p>${shortened(withShortNames(story), 800)}</p>`}
    <small>${links.map((link, index) => [index > 0 && ' · ', link])}</small></li>`;
}

/** The causes that a hunt met on one version. */
function causesView(cell: Cell, views: Views, findings?: HuntFinding[]): Markup {
  const several = cell.results.filter((result) => causesOf(result).length > 1).length;
  return markup`<ul class="findings">${causesIn(cell.results, findings).map((cause) => causeView(cell, cause, views))}</ul>
    ${several > 0 && markup`<p class="faint">These counts do not add up: ${histories(several)} had several causes.</p>`}`;
}

function huntViews({ cells }: Grid, views: Views, findings?: HuntFinding[]): Markup | false {
  const hunts = huntsWithFindings({ cells });
  return (
    hunts.length > 0 &&
    markup`<section id="findings">${hunts.map((cell) => markup`<h2>What the hunt met on ${cell.column.label}</h2>${causesView(cell, views, findings)}`)}</section>`
  );
}
