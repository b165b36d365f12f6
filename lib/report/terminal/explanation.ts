import type { Result } from '../../history/results.js';
import type { Entry } from '../../model/history/entry.js';
import { findIssue } from '../../model/known-issues.js';
import { momentOf } from '../happenings.js';
import { lookOf } from '../grid.js';
import { printable, printableLines, shortened } from '../printable.js';
import { type Section, sectionsOf, textOf } from '../sections.js';
import { withShortNames } from '../short-names.js';
import { counted, describeIssue, headlineOf, MARKS } from '../wording.js';
import { type Colours, paint } from './paint.js';
import { hanging, wrapped } from './wrapped.js';

const MARGIN = 12;

/** A label and its text, which may have several lines. */
export function field(label: string, text: string, style = (line: string) => line): string[] {
  return labelled(
    label,
    printableLines(text).flatMap((line) => wrapped(line, MARGIN)),
    style,
  );
}

function labelled(label: string, lines: string[], style = (line: string) => line): string[] {
  return lines.map((line, index) => `  ${style(`${(index === 0 ? label : '').padEnd(MARGIN - 3)} ${line}`)}`);
}

const rest = (more?: string) => (more ? field('', `and ${more}`) : []);

function linesOf(section: Section, colours: Colours): string[] {
  const { label } = section;
  switch (section.form) {
    case 'text':
      return field(label, section.text);
    case 'list':
      return [...section.items.flatMap((item) => field(label, withShortNames(textOf(item)))), ...rest(section.more)];
    case 'violations':
      return [
        ...section.violations.flatMap(({ expected, observed }) => [
          ...field('expected', withShortNames(expected)),
          ...field('observed', withShortNames(observed)),
        ]),
        ...rest(section.more),
      ];
    case 'workloads':
      return section.lines.flatMap(({ text }, index) =>
        field(index === 0 ? label : '', shortened(withShortNames(text), 400)),
      );
    case 'issues':
      return [
        ...section.ids.flatMap((id) => [
          ...field(label, describeIssue(id), (line) => paint('known', line, colours)),
          ...field('', findIssue(id)?.cause ?? 'This evictest does not list it.'),
        ]),
        ...section.standing.flatMap((line, index) => field(index + section.ids.length === 0 ? label : '', line)),
      ];
    case 'command':
      // It is to be pasted, so it stays on one line.
      return labelled(label, printableLines(section.command));
    case 'timeline': {
      const { timeline, hiddenPods } = section.focus;
      const lines = section.told.map(({ at, word, text, wrong }) => {
        const moment = momentOf(at, timeline);
        const margin = `${moment}  ${word.padEnd(8)} `.length;
        const told = wrapped(printable(shortened(withShortNames(text), 200)), margin).join(`\n${' '.repeat(margin)}`);
        const line = `${printable(word.padEnd(8))} ${told}`;
        return `${colours.dim(moment)}  ${wrong ? colours.bold(line) : line}`;
      });
      const hidden = colours.dim(`         ${counted(hiddenPods, 'other pod')} not shown`);
      return hiddenPods > 0 && lines.length > 0 ? [...lines, hidden] : lines;
    }
    case 'log':
      return [
        ...field(label, section.caption),
        ...section.lines.flatMap((line) => field('', `  ${shortened(line, 300)}`)),
      ];
  }
}

/** All that is needed to understand a result that is not a pass. `entries` may be empty if its history is lost. */
export function explanation(result: Result, entries: readonly Entry[], colours: Colours, strict = false): string {
  const { id, verdict, reason, kubernetes } = result;
  const look = lookOf(result, strict);
  const headline = printable(`${MARKS[look]} ${id}   ${reason === null ? headlineOf(result) : verdict}`);
  const { findings, timeline, logs, remarks, advice, evidence } = sectionsOf(result, 'terminal', { entries });
  const print = (sections: Section[]) => sections.flatMap((section) => linesOf(section, colours));
  return [
    [hanging(`${paint(look, headline, colours)}   ${colours.dim(printable(kubernetes))}`), ...print(findings)],
    print(timeline),
    print(logs),
    print([...remarks, ...evidence, ...advice]),
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}
