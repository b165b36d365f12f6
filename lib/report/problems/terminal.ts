import { join } from 'node:path';
import { exitStatusOfRun } from '../../history/exit-status.js';
import { isOpen, type Problem } from '../../history/rehearsal.js';
import type { RunResults } from '../../history/results.js';
import { firstFew } from '../../support/first-few.js';
import { groupBy } from '../../support/group-by.js';
import { claimLinesOf } from '../accepted.js';
import { printable, shortened } from '../printable.js';
import { atMost } from '../terminal/at-most.js';
import type { Colours } from '../terminal/paint.js';
import { hanging } from '../terminal/wrapped.js';
import { counted, describeSimulation, MARKS } from '../wording.js';
import { byCause, describeFix, describeProblems, describeUnknown, placeOf, standingOf, titleOf } from './wording.js';

const MOST = { causes: 25, workloads: 8, unknown: 10, remarks: 10 };

/** Each cause once, with its workloads and their fixes. A healthy workload gets no line. */
export function problemLines({ problems = [], unknown = [] }: RunResults, colours: Colours, folder = ''): string[] {
  const workloadLines = (own: [Problem, ...Problem[]]) => {
    const [[first], fix] = [own, describeFix(own)];
    const withPlace = (line: string, place = '') => `${printable(line)}  ${colours.dim(printable(place))}`.trimEnd();
    const patch = first.fix?.file && join(folder, first.fix.file);
    return [
      withPlace(`  ${titleOf(first)} ${describeProblems(own)}`, placeOf(first)),
      ...(fix ? [withPlace(`    ${fix}`, patch)] : []),
    ];
  };
  const doubts = [...groupBy(unknown.filter(isOpen), describeUnknown)];
  const lines = [
    ...atMost(byCause(problems.filter(isOpen)), MOST.causes, 'cause', ([cause, workloads]) => [
      colours.red(printable(`${MARKS.fail} ${shortened(cause, 600)}`)),
      ...atMost(workloads, MOST.workloads, 'workload', workloadLines),
      '',
    ]),
    ...atMost(doubts, MOST.unknown, 'unknown', ([words, own]) => [
      colours.yellow(
        printable(
          `${MARKS.inconclusive} ${firstFew(
            own.map((one) => `${titleOf(one)} ${placeOf(one)}`.trim()),
            3,
          )}: ${shortened(words, 600)}`,
        ),
      ),
    ]),
  ];
  // An indented line ends in a path, and stays whole.
  return lines.map((line) => (line.startsWith(' ') ? line : hanging(line)));
}

/** The end of a rehearsal's output. */
export function rehearsalSummary(run: RunResults, colours: Colours, folder: string): string {
  const { rehearsed, results, seconds } = run;
  const remarks = [...(rehearsed?.remarks ?? []), ...[describeSimulation(results) ?? []].flat()];
  const paint = exitStatusOfRun(run) === 0 ? colours.green : colours.red;
  return [
    problemLines(run, colours, folder).join('\n').trimEnd(),
    atMost(remarks, MOST.remarks, 'remark', (text) => [hanging(colours.dim(printable(text)), 2)]).join('\n'),
    claimLinesOf(run)
      .map((line) => hanging(printable(line), 2))
      .join('\n'),
    `${paint(standingOf(run))} ${colours.dim(`in ${counted(results.length, 'trial')} and ${seconds.toFixed(1)} s`)}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}
