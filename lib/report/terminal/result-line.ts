import type { Result } from '../../history/results.js';
import { printable, shortened } from '../printable.js';
import { counted, describeChecks, describeIssue, describeLag, headlineOf, MARKS } from '../wording.js';
import { type Colours, paint } from './paint.js';

export function resultLine(result: Result, colours: Colours): string {
  const { id, verdict, kubernetes, seconds, repetition, knownIssue, attempts } = result;
  const name = printable(repetition > 1 ? `${id} #${repetition}` : id);
  const figures = [
    printable(kubernetes),
    `${seconds.toFixed(1)} s`.padStart(7),
    describeChecks(result),
    describeLag(result),
    attempts.length > 0 ? `after ${counted(attempts.length, 'inconclusive attempt')}` : '',
  ];
  const cause = printable(knownIssue ? describeIssue(knownIssue) : shortened(headlineOf(result), 120));
  return [
    `${paint(verdict, MARKS[verdict], colours)} ${name.padEnd(30)}`,
    paint(verdict, verdict.padEnd(5), colours),
    colours.dim(figures.filter(Boolean).join('  ')),
    ...(cause ? [paint(verdict, cause, colours)] : []),
  ].join('  ');
}
