import type { Result, RunResults } from '../history/results.js';
import type { Acceptance } from '../model/acceptance.js';
import { isAbout, subjectOf } from '../model/claims.js';
import { isFromLogs } from '../model/history/modes.js';
import { isRed } from '../model/verdict.js';
import { firstFew } from '../support/first-few.js';
import { groupBy } from '../support/group-by.js';
import { caseNameOf } from './grid.js';
import { shortened } from './printable.js';

/** `kubernetes/kubernetes#108982 is accepted until 2027-03-01: TICKET-123` */
export function describeAcceptance(acceptance: Acceptance): string {
  const { reason, until, expired } = acceptance;
  return `${subjectOf(acceptance)} ${expired ? 'was accepted only' : 'is accepted'} until ${until}: ${reason}`;
}

/** What a reader of one result must know about why its known bug is green or red. */
export function standingOf(result: Result): string[] {
  const isUnforgiven = result.knownIssue !== null && isRed(result);
  return [
    ...(result.accepted ?? []).map(describeAcceptance),
    ...(isUnforgiven && !isFromLogs(result)
      ? [
          `The run is red, because this scenario does not expect the bug. To accept it here, add "provokes: ${result.knownIssue ?? ''}".`,
        ]
      : []),
  ];
}

/** A line for each acceptance, with the scenarios in which its bug showed, and one for the backported fixes. */
export function claimLinesOf(run: RunResults): string[] {
  const { accept = [], backported = [], results, problems = [], unknown = [], rehearsed, command } = run;
  const runsUnder = (acceptance: Acceptance) => results.filter((result) => isAbout(acceptance, result));
  const isForThisRun = (one: Acceptance) =>
    one.scenario ? runsUnder(one).length > 0 : one.workload ? !!rehearsed : command !== 'rehearse';
  const mentions = [
    ...accept.filter(isForThisRun).map((acceptance) => ({ acceptance, names: [] })),
    ...[...problems, ...unknown].flatMap(({ accepted, disruption }) =>
      accepted ? { acceptance: accepted, names: [disruption ?? 'all trials'] } : [],
    ),
    ...results.flatMap((result) =>
      (result.accepted ?? []).map((acceptance) => ({ acceptance, names: [caseNameOf(result)] })),
    ),
  ];
  const lines = [...groupBy(mentions, ({ acceptance }) => describeAcceptance(acceptance))].map(([text, alike]) => {
    const names = [...new Set(alike.flatMap((mention) => mention.names))];
    const seen = names.length > 0 ? `seen in ${firstFew(names)}` : 'not seen in this run';
    const passing = [...groupBy(runsUnder(alike[0].acceptance), ({ kubernetes }) => kubernetes)].flatMap(
      ([version, own]) => (own.every(({ verdict }) => verdict === 'pass') ? version : []),
    );
    const advice = `. It passes now on ${passing.join(', ')}: ${names.length > 0 ? 'narrow' : 'remove'} this acceptance`;
    return shortened(`${text} (${seen})${passing.length > 0 ? advice : ''}`, 1000);
  });
  return [...lines, ...(backported.length > 0 ? [`Backported to this build: ${backported.join(', ')}`] : [])];
}
