import picocolors from 'picocolors';
import { isOpen, keyOf } from '../history/rehearsal.js';
import type { Result, RunResults } from '../history/results.js';
import { isRed } from '../model/verdict.js';
import { groupBy } from '../support/group-by.js';
import { claimLinesOf, describeAcceptance } from './accepted.js';
import { type Cell, gridOf } from './grid.js';
import { historyOf } from './histories.js';
import { markup } from './markup.js';
import { describeOutages } from './outages.js';
import { printable, printableLines } from './printable.js';
import {
  describeFix,
  describeProblems,
  describeUnknown,
  resultsBesideProblems,
  patchText,
  placeOf,
  titleOf,
} from './problems/wording.js';
import { linesOfPass, remarksOfPass } from './sections.js';
import { explanation } from './terminal/explanation.js';
import { countsOf, describeIssue, headlineOf, rateOf, troublesOf } from './wording.js';

const MOST_EXPLAINED = 3;
const MOST_OUTAGES = 20;
const PLAIN = picocolors.createColors(false);

interface Case {
  name: string;
  seconds: number;
  outcome?: { element: 'failure' | 'error' | 'skipped'; type: string; message: string };
  details: string;
}

function detailsOf({ results, worst }: Cell, folder: string, strict: boolean): string {
  const unlike = groupBy(
    results.filter(({ verdict }) => verdict !== 'pass'),
    (result) => `${result.verdict} ${result.knownIssue ?? ''} ${headlineOf(result)}`,
  );
  const blocks = [...unlike.values()]
    .slice(0, MOST_EXPLAINED)
    .map(([result]) => explanation(result, historyOf(folder, result), PLAIN, strict));
  const lines = [
    [countsOf(results), describeOutages(results, MOST_OUTAGES)].filter(Boolean).join(': '),
    ...linesOfPass(worst).map(({ text }) => text),
    ...remarksOfPass(worst),
  ];
  return [lines.map(printable).join('\n'), ...blocks].join('\n\n');
}

/** JUnit has four outcomes for our six verdicts. It is red where the exit status is, and the message names the verdict. */
function outcomeOf(cell: Cell, strict: boolean): Case['outcome'] {
  const { worst } = cell;
  const { verdict, knownIssue } = worst;
  if (verdict === 'pass') return undefined;
  const cause = `${rateOf(cell)}: ${knownIssue ? describeIssue(knownIssue) : headlineOf(worst)}`;
  const message = [cause, ...(worst.accepted ?? []).map(describeAcceptance)].join('; ');
  const green = verdict === 'known' || verdict === 'skipped';
  return { element: isRed(worst, strict) ? 'failure' : green ? 'skipped' : 'error', type: verdict, message };
}

/** A rehearsal has a case for each workload, which keeps its name from night to night as a trial does not. */
function workloadCases({ problems = [], unknown = [], rehearsed }: RunResults): Case[] {
  const [harms, doubts] = [groupBy(problems, keyOf), groupBy(unknown, keyOf)];
  return [...groupBy([...problems, ...unknown, ...(rehearsed?.workloads ?? [])], keyOf).keys()].map((name) => {
    const [own, unsure] = [harms.get(name) ?? [], doubts.get(name) ?? []];
    const lines = [
      ...own.map((one) => `${titleOf(one)} ${describeProblems([one])}: ${one.cause}`),
      ...unsure.map(describeUnknown),
    ];
    const first = [...own, ...unsure].at(0);
    const element = first && !isOpen(first) ? 'skipped' : own.length > 0 ? 'failure' : 'error';
    const message = [lines[0], ...(first?.accepted ? [describeAcceptance(first.accepted)] : [])].join('; ');
    const fix = own
      .slice(0, 1)
      .flatMap((one) => (one.fix ? [describeFix(own) ?? '', ...printableLines(patchText(one.fix))] : []));
    const details = [placeOf(first ?? {}), ...lines, ...fix].filter(Boolean).map(printable).join('\n');
    return { name, seconds: 0, details, outcome: first && { element, type: own.at(0)?.outcome ?? 'unknown', message } };
  });
}

function caseXml(suite: string, { name, seconds, outcome, details }: Case) {
  const message = printable(outcome?.message ?? '');
  const body =
    outcome && outcome.element !== 'skipped'
      ? markup`<${outcome.element} type="${outcome.type}" message="${message}">${details}</${outcome.element}>`
      : markup`${outcome && markup`<skipped message="${message}"/>`}<system-out>${details}</system-out>`;
  return markup`<testcase classname="evictest.${suite}" name="${printable(name)}" time="${seconds}">${body}</testcase>\n`;
}

function suiteXml(suite: string, cases: Case[], run: RunResults): string {
  const claims = claimLinesOf(run).map(printable).join('\n');
  const count = (element: string) => cases.filter(({ outcome }) => outcome?.element === element).length;
  const seconds = cases.reduce((sum, test) => sum + test.seconds, 0);
  const totals = markup`tests="${cases.length}" failures="${count('failure')}" errors="${count('error')}" time="${seconds}"`;
  return markup`<?xml version="1.0" encoding="UTF-8"?>
    <testsuites ${totals}>
    <testsuite name="${suite}" ${totals} skipped="${count('skipped')}" timestamp="${run.startedAt.slice(0, 19)}">
    ${cases.map((test) => caseXml(suite, test))}${claims !== '' && markup`<system-out>${claims}</system-out>`}</testsuite>
    </testsuites>\n`.source;
}

/** Each suite's XML, by file name. Trouble outside any scenario is a case too, so that a broken run is never green. */
export function junitFiles(folder: string, run: RunResults): Map<string, string> {
  const suites = new Map<string, Case[]>();
  const fileSafe = ({ suite }: Result) => suite.replace(/[^\w.-]/g, '_').slice(0, 100);
  for (const [suite, results] of groupBy(resultsBesideProblems(run), fileSafe)) {
    const cases = gridOf({ results, strict: run.strict }).cells.map((cell) => ({
      name: `${cell.name} [${cell.column.cluster} ${cell.column.kubernetes}]`,
      seconds: cell.results.reduce((sum, { seconds }) => sum + seconds, 0),
      outcome: outcomeOf(cell, run.strict),
      details: detailsOf(cell, folder, run.strict),
    }));
    suites.set(suite, cases);
  }
  if (run.rehearsed) suites.set('rehearsal', [...workloadCases(run), ...(suites.get('rehearsal') ?? [])]);

  const troubles = troublesOf(run).flatMap(printableLines);
  if (troubles.length > 0 || suites.size === 0) {
    const outcome = { element: 'error', type: 'error', message: troubles[0] ?? 'Nothing ran.' } as const;
    const test = { name: 'the run completes', seconds: 0, outcome, details: troubles.join('\n') };
    suites.set('harness', [...(suites.get('harness') ?? []), test]);
  }
  return new Map([...suites].map(([suite, cases]) => [`junit_${suite}.xml`, suiteXml(suite, cases, run)]));
}
