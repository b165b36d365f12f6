import type { Result } from '../history/results.js';
import type { Entry } from '../model/history/entry.js';
import { isFromLogs, isPassive } from '../model/history/modes.js';
import { judge } from '../model/judge.js';
import type { Violation } from '../model/verdict.js';
import { standingOf } from './accepted.js';
import type { Happening } from './disruptions.js';
import { type Focus, focusOn } from './focus.js';
import { happeningsOf } from './happenings.js';
import { counted, describeChecks, issuesOf, violationsOf } from './wording.js';
import { hasUncheckedHarm, type WorkloadLine, workloadLinesOf } from './workload-lines.js';

/** A JUnit case holds the terminal's text. */
type Medium = 'terminal' | 'page' | 'markdown';

/** Each medium lays these out in its own way. Within one, sections are in the order of `SECTIONS`. */
type Part = 'findings' | 'timeline' | 'logs' | 'remarks' | 'advice' | 'evidence';

/** The pieces of one sentence. A `file` is a path in the run's folder. */
export type Item = (string | { file: string })[];

/** What the renderers can print. `more` counts what there was no room for, as in "2 more remarks". */
export type Body =
  | { form: 'text'; text: string }
  | { form: 'list'; items: Item[]; more?: string }
  | { form: 'violations'; violations: Violation[]; more?: string }
  | { form: 'workloads'; lines: WorkloadLine[] }
  | { form: 'issues'; ids: string[]; standing: string[] }
  | { form: 'command'; command: string }
  | { form: 'timeline'; focus: Focus; happenings: Happening[]; told: Happening[]; clean?: Focus }
  | { form: 'log'; caption: string; lines: string[]; more?: string };

export type Section = Body & {
  /** Its heading on the page. */
  title: string;
  /** The word in the terminal's margin. */
  label: string;
};

/** A result's history, and for a trial that of a clean run. Each may be lost or not wanted. */
export interface Histories {
  entries?: readonly Entry[];
  clean?: readonly Entry[];
}

interface Declaration {
  part: Part;
  /** How many items each medium has room for. With 0 it leaves the section out. */
  room: Record<Medium, number>;
  /** `false` if this result has nothing to say here. */
  of: (result: Result, room: number, histories: Histories, medium: Medium) => Section | Section[] | false;
}

const WORKLOADS_ON_TERMINAL = 12;
const MOST_TOLD: Record<Medium, number> = { terminal: 24, page: 60, markdown: 0 };

const SECTIONS: Declaration[] = [
  {
    part: 'findings',
    // Markdown has its first line, in the headline.
    room: { terminal: 1, page: 1, markdown: 0 },
    of: ({ reason }) => reason !== null && { title: 'Reason', label: 'reason', form: 'text', text: reason },
  },
  {
    part: 'findings',
    room: { terminal: 1, page: 1, markdown: 1 },
    of: ({ trial }) =>
      !!trial && [
        { title: 'The fault', label: 'fault', form: 'list', items: [[trial.done]] },
        ...(trial.clean
          ? [{ title: 'With no fault', label: 'clean run', form: 'list' as const, items: [[trial.clean]] }]
          : []),
      ],
  },
  {
    part: 'findings',
    room: { terminal: 3, page: 5, markdown: 1 },
    of: (result, room) =>
      result.violations.length > 0 && {
        title: 'Expected and observed',
        label: '',
        form: 'violations',
        violations: violationsOf(result).slice(0, room),
        more: beyond(room, result.violations, 'violation'),
      },
  },
  {
    part: 'findings',
    // The page has it under its heading.
    room: { terminal: 1, page: 0, markdown: 0 },
    of: (result) => {
      const text = describeChecks(result);
      return text !== '' && { title: 'Checked', label: 'checked', form: 'text', text };
    },
  },
  {
    part: 'findings',
    room: { terminal: WORKLOADS_ON_TERMINAL, page: 40, markdown: 6 },
    of: (result, room) => {
      const lines = workloadLinesOf(result, room);
      return lines.length > 0 && { title: 'Workloads', label: 'workloads', form: 'workloads', lines };
    },
  },
  {
    part: 'timeline',
    // These are pods.
    room: { terminal: 4, page: 24, markdown: 0 },
    of: (result, room, { entries = [], clean: cleanEntries = [] }, medium) => {
      if (entries.length === 0 || (result.verdict === 'skipped' && medium !== 'page')) return false;
      const focus = focusOn(result, entries, room);
      const [{ start }, happenings] = [focus.timeline, happeningsOf(focus)];
      const title = `What happened, ${isFromLogs(start) ? `in UTC on ${start.startedAt.slice(0, 10)}` : 'in seconds'}`;
      const clean = cleanEntries.length > 0 ? focusOn(judge(cleanEntries), cleanEntries, room) : undefined;
      const told = abridged(happenings, MOST_TOLD[medium]);
      return { title, label: '', form: 'timeline', focus, happenings, told, clean };
    },
  },
  {
    part: 'logs',
    room: { terminal: 5, page: 5, markdown: 0 },
    of: ({ operatorLogs = [] }, room) =>
      operatorLogs.flatMap(({ name, troubles = [] }) =>
        troubles.length === 0
          ? []
          : {
              title: `Panics and repeated errors of operator ${name}`,
              label: 'errors',
              ...endOfLog(`${name} logged these panics or repeated errors`, troubles, room),
            },
      ),
  },
  {
    part: 'logs',
    room: { terminal: 10, page: 100, markdown: 0 },
    of: ({ operatorLogs = [], violations }, room) => {
      const concerned = operatorLogs.filter(
        ({ name, lines }) => lines.length > 0 || violations.some(({ operator }) => operator === name),
      );
      return (concerned.length > 0 ? concerned : operatorLogs).map(({ name, file, lines }) => ({
        title: `The log of operator ${name} about these objects`,
        label: 'operator',
        ...endOfLog(
          `${name} logged ${lines.length === 0 ? 'nothing' : 'this'} about these objects, in ${file}`,
          lines,
          room,
        ),
      }));
    },
  },
  {
    part: 'logs',
    room: { terminal: 0, page: 100, markdown: 0 },
    of: ({ controllerLog = [] }, room) =>
      controllerLog.length > 0 && {
        title: 'The controller’s log about these pods',
        label: 'log',
        ...endOfLog('the controller logged this about these pods', controllerLog, room),
      },
  },
  {
    part: 'remarks',
    room: { terminal: 8, page: 20, markdown: 0 },
    of: ({ remarks }, room) =>
      remarks.length > 0 && {
        title: 'Remarks',
        label: 'remark',
        form: 'list',
        items: remarks.slice(0, room).map(({ text }) => [text]),
        more: beyond(room, remarks, 'remark'),
      },
  },
  {
    part: 'advice',
    room: { terminal: Infinity, page: Infinity, markdown: Infinity },
    of: (result) => {
      const [ids, standing] = [issuesOf(result), standingOf(result)];
      return ids.length + standing.length > 0 && { title: 'Known bug', label: 'known', form: 'issues', ids, standing };
    },
  },
  {
    part: 'advice',
    // The page has it among the files.
    room: { terminal: 1, page: 0, markdown: 0 },
    of: ({ steps }) => !!steps && { title: 'Steps', label: 'steps', form: 'text', text: steps },
  },
  {
    part: 'advice',
    room: { terminal: 1, page: 1, markdown: 1 },
    of: (result) => ({
      title: isPassive(result) ? 'Replay' : 'Replay, from the folder that has its files',
      label: 'replay',
      form: 'command',
      command: result.replay,
    }),
  },
  {
    part: 'evidence',
    room: { terminal: 0, page: Infinity, markdown: 0 },
    of: ({ attempts }) =>
      attempts.length > 0 && {
        title: 'Other attempts',
        label: 'attempt',
        form: 'list',
        items: attempts.map(({ verdict, reason, history }) => [
          reason ? `${verdict}: ${reason}` : verdict,
          ' (',
          { file: history },
          ')',
        ]),
      },
  },
  {
    part: 'evidence',
    room: { terminal: 0, page: Infinity, markdown: 0 },
    of: ({ steps, history, trial, dump }) => ({
      title: 'Files',
      label: 'file',
      form: 'list',
      items: [steps, history, trial?.cleanHistory, dump].flatMap((file) => (file ? [[{ file }]] : [])),
    }),
  },
];

/** What a medium shows of a result, by part. */
export function sectionsOf(result: Result, medium: Medium, histories: Histories = {}): Record<Part, Section[]> {
  const sectionsIn = (wanted: Part) =>
    SECTIONS.filter(({ part, room }) => part === wanted && room[medium] > 0).flatMap(
      ({ of, room }) => of(result, room[medium], histories, medium) || [],
    );
  return {
    findings: sectionsIn('findings'),
    timeline: sectionsIn('timeline'),
    logs: sectionsIn('logs'),
    remarks: sectionsIn('remarks'),
    advice: sectionsIn('advice'),
    evidence: sectionsIn('evidence'),
  };
}

/** On the terminal and in JUnit, a pass gets these lines in place of its sections. */
export function linesOfPass(result: Result): WorkloadLine[] {
  return result.verdict === 'pass' ? workloadLinesOf(result, WORKLOADS_ON_TERMINAL) : [];
}

/** Those of them that need action. */
export function uncheckedHarmOf(result: Result): WorkloadLine[] {
  return hasUncheckedHarm(result) ? linesOfPass(result).filter(({ isAilingWorkload }) => isAilingWorkload) : [];
}

/** It also gets these remarks, which are about its workloads. */
export function remarksOfPass({ verdict, remarks }: Result): string[] {
  const texts = remarks.flatMap(({ text, ofWorkload }) => (verdict === 'pass' && ofWorkload ? text : []));
  const more = beyond(WORKLOADS_ON_TERMINAL, texts, 'remark');
  return [...texts.slice(0, WORKLOADS_ON_TERMINAL), ...(more ? [`and ${more} in results.json`] : [])];
}

/** For a medium that has no links. */
export function textOf(item: Item): string {
  return item.map((piece) => (typeof piece === 'string' ? piece : piece.file)).join('');
}

function beyond(room: number, { length }: readonly unknown[], noun: string): string | undefined {
  return length > room ? counted(length - room, `more ${noun}`) : undefined;
}

function endOfLog(caption: string, lines: string[], room: number): Body {
  return { form: 'log', caption, lines: lines.slice(-room), more: beyond(room, lines, 'line') };
}

/** At most `most` moments: the opening ones, and those that lead up to the first wrong one. */
function abridged(happenings: Happening[], most: number): Happening[] {
  if (happenings.length <= most) return happenings;
  const opening = Math.floor(most / 4);
  const wrong = happenings.findIndex((happening) => happening.wrong);
  const end = wrong < 0 ? happenings.length : Math.min(happenings.length, Math.max(wrong + 3, most));
  const gap = (left: Happening[]) =>
    left.slice(0, 1).map(({ at }) => ({ at, word: '…', text: `${left.length} more in the history` }));
  const resume = end - most + opening;
  return [
    ...happenings.slice(0, opening),
    ...gap(happenings.slice(opening, resume)),
    ...happenings.slice(resume, end),
    ...gap(happenings.slice(end)),
  ];
}
