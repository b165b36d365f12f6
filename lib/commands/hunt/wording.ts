import { histories } from '../../report/causes.js';
import type { Colours } from '../../report/terminal.js';
import { paint } from '../../report/terminal/paint.js';
import { counted, MARKS, nameOfIssue } from '../../report/wording.js';
import { type Finding, titleOf } from './findings.js';

function headline(finding: Finding, colours: Colours): string {
  const verdict = finding.known ? 'known' : 'fail';
  return paint(verdict, `${MARKS[verdict]} ${finding.known ? nameOfIssue(finding.cause) : titleOf(finding)}`, colours);
}

export function newsOf(finding: Finding, colours: Colours): string {
  return `${headline(finding, colours)}  ${colours.dim(`first in ${finding.first.id}`)}`;
}

export function tallyOf(findings: readonly Finding[]): string {
  const known = findings.filter((finding) => finding.known).length;
  return `${counted(known, 'known bug')}, ${findings.length - known} unexplained`;
}

export function accountOf(finding: Finding, replay: string, colours: Colours): string {
  const { count, steps, rate } = finding;
  // No cut can be seen to work on steps that do not repeat.
  const minimal = finding.minimal && rate?.shown !== 0;
  const facts = [
    `in ${histories(count)}`,
    `${minimal ? 'shrunk to ' : ''}${counted(steps.length, 'step')}${minimal ? '' : ', not fully shrunk'}`,
    ...(rate ? [`reproduced in ${rate.shown} of ${counted(rate.runs, 'run')}`] : []),
  ];
  return [headline(finding, colours), `  ${facts.join('; ')}`, `  ${colours.dim(replay)}`].join('\n');
}
