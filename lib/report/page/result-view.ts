import type { Result } from '../../history/results.js';
import type { Entry } from '../../model/history/entry.js';
import { isFromLogs, isPassive } from '../../model/history/modes.js';
import { describeFix, findIssue } from '../../model/known-issues.js';
import { focusOn } from '../focus.js';
import { type Content, type Markup, markup } from '../markup.js';
import { abridged } from '../abridged.js';
import { standingOf } from '../accepted.js';
import { happeningsOf, momentOf } from '../happenings.js';
import { printable, shortened } from '../printable.js';
import { withShortNames } from '../short-names.js';
import { counted, describeChecks, describeLag, headlineOf, issuesOf, violationsOf } from '../wording.js';
import { workloadLinesOf } from '../workload-lines.js';
import { badge } from './badges.js';
import { lanesOf } from './lanes.js';
import { fileLink } from './links.js';
import { legendOf } from './legend.js';
import { timelineChart } from './timeline-chart.js';

const MOST_PODS = 24;
const MOST_HAPPENINGS = 60;
const MOST_VIOLATIONS = 5;
const MOST_REMARKS = 20;
const MOST_WORKLOADS = 40;
const MOST_LOG_LINES = 100;

const cut = (text: string) => shortened(withShortNames(text), 2000);
const rest = (count: number, noun: string) =>
  count > 0 && markup`<p class="faint">And ${counted(count, `more ${noun}`)} in results.json.</p>`;

function panel(title: string, content: Content): Markup {
  return markup`<h3>${title}</h3>${content}`;
}

function issueView(id: string): Markup {
  const issue = findIssue(id);
  if (!issue) return markup`<p>${id}</p>`;
  const links = issue.links.map((link) => markup` <a href="${link}" rel="noreferrer">#${link.split('/').at(-1)}</a>`);
  return markup`<p class="issue"><b>${issue.title}: ${describeFix(issue)}</b><small>${id}</small>${issue.cause}<br>${links.length > 0 ? markup`Upstream:${links}` : 'There is no upstream report.'}</p>`;
}

function findings(result: Result): Content {
  const { reason, remarks, replay, history, dump, steps, attempts } = result;
  const violations = violationsOf(result);
  const issues = issuesOf(result);
  const pairs = violations
    .slice(0, MOST_VIOLATIONS)
    .map(
      ({ expected, observed }) =>
        markup`<dl><dt>expected</dt><dd>${cut(expected)}</dd><dt>observed</dt><dd><b>${cut(observed)}</b></dd></dl>`,
    );
  const files = [steps, history, dump].flatMap((path) => (path ? markup`<li>${fileLink(path)}</li>` : []));
  const earlier = attempts.map(
    (attempt) =>
      markup`<li>${attempt.verdict}${attempt.reason ? `: ${cut(attempt.reason)}` : ''} (${fileLink(attempt.history)})</li>`,
  );
  const workloads = workloadLinesOf(result, MOST_WORKLOADS).map(
    ({ text, isAilingWorkload }) => markup`<li>${isAilingWorkload ? markup`<b>${cut(text)}</b>` : cut(text)}</li>`,
  );
  return [
    reason !== null && panel('Reason', markup`<pre>${cut(reason)}</pre>`),
    pairs.length > 0 && panel('Expected and observed', [pairs, rest(violations.length - MOST_VIOLATIONS, 'violation')]),
    workloads.length > 0 &&
      panel(
        'Workloads',
        markup`<ul class="workloads">${workloads}</ul><p class="faint">Ready pods: before → at the worst moment → at the end.</p>`,
      ),
    issues.length > 0 &&
      panel('Known bug', [
        markup`<p class="faint">This version of Kubernetes is known to have this bug, and the history shows its trigger.</p>`,
        issues.map(issueView),
        standingOf(result).map((line) => markup`<p>${cut(line)}</p>`),
      ]),
    panel(
      isPassive(result) ? 'Replay' : 'Replay, from the folder that has its files',
      markup`<div class="replay"><code>${replay.split(/( )/).map((word) => (word.startsWith('-') ? markup`<span>${word}</span>` : word))}</code><button type="button">Copy</button></div>`,
    ),
    remarks.length > 0 &&
      panel('Remarks', [
        markup`<ul>${remarks.slice(0, MOST_REMARKS).map(({ text }) => markup`<li>${cut(text)}</li>`)}</ul>`,
        rest(remarks.length - MOST_REMARKS, 'remark'),
      ]),
    earlier.length > 0 && panel('Other attempts', markup`<ul>${earlier}</ul>`),
    panel('Files', markup`<ul>${files}</ul>`),
  ];
}

function story(result: Result, entries: readonly Entry[]): Content {
  const focus = focusOn(result, entries, MOST_PODS);
  const happenings = happeningsOf(focus);
  const lanes = lanesOf(focus, happenings);
  if (lanes.length === 0) return markup`<p class="faint">Nothing was recorded on any node or pod.</p>`;
  const lines = abridged(happenings, MOST_HAPPENINGS).map(({ at, word, text, wrong }) => {
    const line = `${momentOf(at, focus.timeline)}  ${word.padEnd(8)} ${printable(shortened(withShortNames(text), 300))}\n`;
    return wrong ? markup`<b class="alarm">${line}</b>` : line;
  });
  return [
    markup`<div class="chart">${timelineChart(lanes, focus)}</div>${legendOf(lanes)}`,
    focus.hiddenPods > 0 && markup`<p class="faint">Not drawn: ${counted(focus.hiddenPods, 'other pod')}.</p>`,
    panel(
      `What happened, ${isFromLogs(focus.timeline.start) ? `in UTC on ${focus.timeline.start.startedAt.slice(0, 10)}` : 'in seconds'}`,
      markup`<pre class="account">${lines}</pre>`,
    ),
  ];
}

function logPanel(title: string, lines: readonly string[]): Markup | false {
  const shown = lines.slice(-MOST_LOG_LINES).map((line) => `${printable(shortened(line, 500))}\n`);
  return shown.length > 0 && panel(title, [markup`<pre>${shown}</pre>`, rest(lines.length - MOST_LOG_LINES, 'line')]);
}

/** `history` is the entries to draw, or why there are none. */
export function resultView(result: Result, name: string, anchor: string, history: readonly Entry[] | string): Markup {
  const { title, verdict, seconds, controllerLog = [], operatorLogs = [] } = result;
  const figures = [`${seconds.toFixed(1)} s`, describeChecks(result), describeLag(result)];
  return markup`<article id="${anchor}" tabindex="-1" data-title="${`${name} on ${result.kubernetes}: ${verdict}`}">
    <h2>${badge(verdict)} <a href="#${anchor}">${name}</a> ${shortened(headlineOf(result), 120)}</h2>
    <p class="faint">${[cut(title), ...figures].filter(Boolean).join(' · ')}</p>
    <aside>${findings(result)}</aside>
    <div class="story">${typeof history === 'string' ? markup`<p class="faint">${history}</p>` : story(result, history)}
    ${operatorLogs.map(({ name, lines }) => logPanel(`The log of operator ${name} about these objects`, lines))}
    ${logPanel('The controller’s log about these pods', controllerLog)}</div></article>`;
}
