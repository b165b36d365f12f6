import {
  type Disruption,
  isOpen,
  keyOf,
  type Problem,
  type Unknown,
  type WorkloadName,
} from '../../history/rehearsal.js';
import type { RunResults } from '../../history/results.js';
import { groupBy } from '../../support/group-by.js';
import type { Grid } from '../grid.js';
import { type Content, type Markup, markup } from '../markup.js';
import { roughly } from '../outages.js';
import { shortened } from '../printable.js';
import {
  byCause,
  describeFix,
  describeProblems,
  describeUnknown,
  patchText,
  placeOf,
  titleOf,
} from '../problems/wording.js';
import { counted } from '../wording.js';
import { badge } from './badges.js';
import { fileLink, linkTo } from './links.js';

const MOST_ROWS = 1000;
const HEADINGS: Record<Disruption, string> = {
  upgrade: 'upgrade',
  'node-loss': 'loss of a node',
  'zone-loss': 'loss of a zone',
  taint: 'taint',
};

/** What a rehearsal found: its workloads against its disruptions, and then each cause with its fixes. */
export function problemsView(
  { problems = [], unknown = [], rehearsed }: RunResults,
  { cells }: Grid,
): Markup | undefined {
  if (!rehearsed) return undefined;
  const { workloads, disruptions, remarks } = rehearsed;
  const [harms, doubts] = [groupBy(problems, keyOf), groupBy(unknown, keyOf)];
  const toTimeline = (trial: string | undefined, content: Content) => {
    const cell = cells.find(({ name }) => name === trial);
    return cell ? linkTo(cell, content) : content;
  };
  const cellOf = (workload: WorkloadName, { disruption, trials }: (typeof disruptions)[number]) => {
    const problem = harms.get(keyOf(workload))?.find((one) => one.disruption === disruption);
    const doubt = doubts.get(keyOf(workload))?.find((one) => (one.disruption ?? disruption) === disruption);
    const isSure = trials.every((trial) =>
      /pass|fail|known/.test(cells.find(({ name }) => name === trial)?.worst.verdict ?? ''),
    );
    const mark = problem
      ? badgeOf(problem)
      : doubt || !isSure
        ? badge('inconclusive', 'unknown')
        : badge('pass', 'stays up');
    return markup`<td data-version="${HEADINGS[disruption]}">${toTimeline(problem?.trial ?? trials[0], mark)}</td>`;
  };
  const rows = [...groupBy([...problems, ...unknown, ...workloads], keyOf).values()].map(([first]) => first);
  const rowOf = (workload: WorkloadName) => {
    const causes = [
      ...(harms.get(keyOf(workload)) ?? []).map(({ cause }) => cause),
      ...(doubts.get(keyOf(workload)) ?? []).map(describeUnknown),
    ];
    return markup`<tr><th scope="row">${titleOf(workload)} <small>${placeOf(workload as Unknown)}</small></th>${disruptions.map((one) => cellOf(workload, one))}
      <td class="causes">${[...new Set(causes)].map((cause) => markup`<div>${shortened(cause, 600)}</div>`)}</td></tr>`;
  };
  return markup`<section id="workloads"><div class="grid"><table>
    <thead><tr><th scope="col">workload</th>${disruptions.map(({ disruption }) => markup`<th scope="col">${HEADINGS[disruption]}</th>`)}<th scope="col">why</th></tr></thead>
    <tbody>${rows.slice(0, MOST_ROWS).map(rowOf)}</tbody></table></div>
    ${rows.length > MOST_ROWS && markup`<p class="faint">${counted(rows.length - MOST_ROWS, 'more workload')} in results.json</p>`}
    ${remarks.map((remark) => markup`<p class="faint">${shortened(remark, 600)}</p>`)}
    ${problems.length > 0 && markup`<h2>Causes and fixes</h2><ul class="findings">${byCause(problems.slice(0, MOST_ROWS)).map(causeView)}</ul>`}
    <h2>The trials</h2></section>`;
}

function badgeOf(problem: Problem): Markup {
  const { outcome, downSeconds } = problem;
  const words = outcome === 'down' ? `down ${roughly(downSeconds)}` : outcome;
  return isOpen(problem) ? badge('fail', words) : badge('known', `${words}, accepted`);
}

function causeView([cause, workloads]: ReturnType<typeof byCause>[number]): Markup {
  const workloadView = (own: [Problem, ...Problem[]]) => {
    const [first] = own;
    const files = own.flatMap(({ steps, disruption }) =>
      steps ? markup` · ${fileLink(steps, `steps for the ${HEADINGS[disruption]}`)}` : [],
    );
    return markup`<p>${titleOf(first)} ${describeProblems(own)} <small>${placeOf(first)}${files}</small></p>
      ${first.fix && markup`<details><summary>${describeFix(own)}</summary><pre>${patchText(first.fix)}</pre></details>`}`;
  };
  return markup`<li><b>${shortened(cause, 600)}</b>${workloads.map(workloadView)}</li>`;
}
