import type { HuntFinding, Result } from '../../history/results.js';
import { describeFix, findIssue } from '../../model/known-issues.js';
import { type Cause, causesIn, histories } from '../causes.js';
import { type Cell, type Grid, huntsWithFindings } from '../grid.js';
import { type Markup, markup } from '../markup.js';
import { counted } from '../wording.js';
import { badge } from './badges.js';
import { fileLink, linkTo, rateAnchorOf } from './links.js';

type Views = ReadonlyMap<Result, unknown>;

function causeView(cell: Cell, { cause, title, isKnown, results, steps, reproduced }: Cause, views: Views): Markup {
  const [issue, drawn] = [findIssue(cause), results.find((result) => views.has(result))];
  const links = [
    steps && fileLink(steps, 'shrunk steps'),
    drawn && linkTo(cell, 'timeline', cell.results.indexOf(drawn)),
    markup`<a href="#${rateAnchorOf(cell)}">in ${results.length} of ${histories(cell.results.length)}</a>`,
    reproduced && `the steps showed it in ${reproduced.shown} of ${counted(reproduced.runs, 'run')}`,
  ].filter(Boolean);
  return markup`<li>${badge(isKnown ? 'known' : 'fail')} <b>${title}</b>${issue && `, ${describeFix(issue)}`}
    <small>${links.map((link, index) => [index > 0 && ' · ', link])}</small></li>`;
}

/** The causes that a hunt met on one version. */
function causesView(cell: Cell, views: Views, findings?: HuntFinding[]): Markup {
  return markup`<ul class="findings">${causesIn(cell.results, findings).map((cause) => causeView(cell, cause, views))}</ul>`;
}

export function huntViews({ cells }: Grid, views: Views, findings?: HuntFinding[]): Markup | false {
  const hunts = huntsWithFindings({ cells });
  return (
    hunts.length > 0 &&
    markup`<section id="findings">${hunts.map((cell) => markup`<h2>What the hunt met on ${cell.column.label}</h2>${causesView(cell, views, findings)}`)}</section>`
  );
}
