import type { Result } from '../../history/results.js';
import { describeFix, findIssue } from '../../model/known-issues.js';
import { happeningsOf, momentOf } from '../happenings.js';
import { type Content, type Markup, markup } from '../markup.js';
import { describeOutages } from '../outages.js';
import { printable, shortened } from '../printable.js';
import { type Histories, type Section, sectionsOf } from '../sections.js';
import { withShortNames } from '../short-names.js';
import { counted, describeChecks, describeLag, headlineOf } from '../wording.js';
import { badge } from './badges.js';
import { lanesOf } from './lanes.js';
import { fileLink } from './links.js';
import { legendOf, spanOf, timelineChart } from './timeline-chart.js';

const MOST_OUTAGES = 3;

const cut = (text: string) => shortened(withShortNames(text), 2000);
const faint = (text: string) => markup`<p class="faint">${text}</p>`;
const rest = (more?: string) => more && faint(`And ${more} in results.json.`);

function issueView(id: string): Markup {
  const issue = findIssue(id);
  if (!issue) return markup`<p>${id}</p>`;
  const links = issue.links.map((link) => markup` <a href="${link}" rel="noreferrer">#${link.split('/').at(-1)}</a>`);
  return markup`<p class="issue"><b>${issue.title}: ${describeFix(issue)}</b><small>${id}</small>${issue.cause}<br>${links.length > 0 ? markup`Upstream:${links}` : 'There is no upstream report.'}</p>`;
}

function sectionView(section: Section): Exclude<Content, undefined> {
  const heading = markup`<h3>${section.title}</h3>`;
  switch (section.form) {
    case 'text':
      return [heading, markup`<pre>${cut(section.text)}</pre>`];
    case 'list': {
      const items = section.items.map(
        (item) =>
          markup`<li>${item.map((piece) => (typeof piece === 'string' ? cut(piece) : fileLink(piece.file)))}</li>`,
      );
      return [heading, markup`<ul>${items}</ul>`, rest(section.more)];
    }
    case 'violations': {
      const pairs = section.violations.map(
        ({ expected, observed }) =>
          markup`<dl><dt>expected</dt><dd>${cut(expected)}</dd><dt>observed</dt><dd><b>${cut(observed)}</b></dd></dl>`,
      );
      return [heading, pairs, rest(section.more)];
    }
    case 'workloads': {
      const items = section.lines.map(
        ({ text, isAilingWorkload }) => markup`<li>${isAilingWorkload ? markup`<b>${cut(text)}</b>` : cut(text)}</li>`,
      );
      const key = faint(
        'Down means with no ready pod, for as long as on a real cluster. Arrows give the ready pods: before → at the worst moment → at the end.',
      );
      return [heading, markup`<ul class="workloads">${items}</ul>`, key];
    }
    case 'issues':
      return [
        heading,
        faint('This version of Kubernetes is known to have this bug, and the history shows its trigger.'),
        section.ids.map(issueView),
        section.standing.map((line) => markup`<p>${cut(line)}</p>`),
      ];
    case 'command': {
      const words = section.command
        .split(/( )/)
        .map((word) => (word.startsWith('-') ? markup`<span>${word}</span>` : word));
      return [heading, markup`<div class="replay"><code>${words}</code><button type="button">Copy</button></div>`];
    }
    case 'timeline': {
      const { focus, happenings, told, clean } = section;
      const lanes = lanesOf(focus, happenings);
      if (lanes.length === 0) return faint('Nothing was recorded on any node or pod.');
      const lines = told.map(({ at, word, text, wrong }) => {
        const line = `${momentOf(at, focus.timeline)}  ${word.padEnd(8)} ${printable(shortened(withShortNames(text), 300))}\n`;
        return wrong ? markup`<b class="alarm">${line}</b>` : line;
      });
      const cleanLanes = clean ? lanesOf(clean, happeningsOf(clean)) : [];
      // One axis for both, so that the same moment is at the same place.
      const span = spanOf([...lanes, ...cleanLanes], focus, clean?.timeline.now);
      return [
        clean &&
          markup`<h3>A clean run</h3><div class="chart">${timelineChart(cleanLanes, clean, span)}</div><h3>The run with the fault</h3>`,
        markup`<div class="chart">${timelineChart(lanes, focus, span)}</div>${legendOf([...lanes, ...cleanLanes])}`,
        focus.hiddenPods > 0 && faint(`Not drawn: ${counted(focus.hiddenPods, 'other pod')}.`),
        heading,
        markup`<pre class="account">${lines}</pre>`,
      ];
    }
    case 'log': {
      const lines = section.lines.map((line) => `${printable(shortened(line, 500))}\n`);
      return lines.length > 0 && [heading, markup`<pre>${lines}</pre>`, rest(section.more)];
    }
  }
}

/** `history` is what to draw, or why there is nothing. */
export function resultView(result: Result, name: string, anchor: string, history: Histories | string): Markup {
  const { title, verdict, seconds } = result;
  const figures = [`${seconds.toFixed(1)} s`, describeChecks(result), describeLag(result)];
  const outages = describeOutages([result], MOST_OUTAGES);
  const histories = typeof history === 'string' ? {} : history;
  const { findings, timeline, logs, remarks, advice, evidence } = sectionsOf(result, 'page', histories);
  return markup`<article id="${anchor}" tabindex="-1" data-title="${`${name} on ${result.kubernetes}: ${verdict}`}">
    <h2>${badge(verdict)} <a href="#${anchor}">${name}</a> ${shortened(headlineOf(result), 120)}
    ${outages && markup`<span class="outage">${shortened(outages, 300)}</span>`}</h2>
    ${faint([cut(title), ...figures].filter(Boolean).join(' · '))}
    <aside>${[...findings, ...advice, ...remarks, ...evidence].map(sectionView)}</aside>
    <div class="story">${typeof history === 'string' && faint(history)}${timeline.map(sectionView)}
    ${logs.map(sectionView)}
    </div></article>`;
}
