import type { Result } from '../../history/results.js';
import { type Cause, histories } from '../../report/causes.js';
import { printable } from '../../report/printable.js';
import type { Colours } from '../../report/terminal.js';
import { paint } from '../../report/terminal/paint.js';
import { counted, MARKS, nameOfIssue } from '../../report/wording.js';
import { type Finding, titleOf } from './findings.js';

type Headed = Pick<Cause, 'cause' | 'title' | 'isKnown'>;

export function headed(finding: Finding): Headed {
  return { cause: finding.cause, title: titleOf(finding), isKnown: finding.known };
}

function headline({ cause, title, isKnown }: Headed, colours: Colours): string {
  const verdict = isKnown ? 'known' : 'fail';
  return paint(verdict, printable(`${MARKS[verdict]} ${isKnown ? nameOfIssue(cause) : title}`), colours);
}

export function newsOf(cause: Headed, firstId: string, colours: Colours): string {
  return `${headline(cause, colours)}  ${colours.dim(printable(`first in ${firstId}`))}`;
}

export function tallyOf(causes: readonly Headed[]): string {
  const known = causes.filter(({ isKnown }) => isKnown).length;
  return `${counted(known, 'known bug')}, ${causes.length - known} unexplained`;
}

function rateOf(rate: Cause['reproduced']): string[] {
  return rate ? [`reproduced in ${rate.shown} of ${counted(rate.runs, 'run')}`] : [];
}

function account(cause: Headed, lines: string[], replay: string, colours: Colours): string {
  const rest = [...lines.map(printable), colours.dim(printable(replay))];
  return [headline(cause, colours), ...rest].join('\n  ');
}

export function accountOf(finding: Finding, replay: string, colours: Colours): string {
  const { count, steps, rate } = finding;
  // No cut can be seen to work on steps that do not repeat.
  const minimal = finding.minimal && rate?.shown !== 0;
  const facts = [
    `in ${histories(count)}`,
    `${minimal ? 'shrunk to ' : ''}${counted(steps.length, 'step')}${minimal ? '' : ', not fully shrunk'}`,
    ...rateOf(rate),
  ];
  return account(headed(finding), [facts.join('; ')], replay, colours);
}

/** The same for a finding around a file. `example` is the trial that its command runs again. */
export function accountAround(cause: Cause, example: Result, colours: Colours, wasStopped: boolean): string {
  const [rate = `not repeated, because ${wasStopped ? 'the hunt was stopped' : '--shrink-for had run out'}`] = rateOf(
    cause.reproduced,
  );
  const facts = [`in ${counted(cause.results.length, 'trial')}`, rate];
  return account(cause, [facts.join('; ')], example.replay, colours);
}
