import { type Span, union } from '../../../model/history/span.js';
import { printable } from '../../../report/printable.js';
import { counted } from '../../../report/wording.js';
import { groupBy } from '../../../support/group-by.js';
import { SILENCE_MS } from './coverage.js';
import type { AuditSource, ControllerLogSource, DumpSource, Evidence, Found, Source } from './records.js';
import { shortPath } from './short-path.js';

const ENVELOPES = { file: '', openshift: '', eks: ' from EKS', aks: ' from AKS', gke: ' from GKE' };
const MOST_LOGS = 12;

/** What was found, and what time each source covers. The many files of a dump get one line. */
export function sourceLines(evidence: Evidence): string[] {
  const { sources } = evidence;
  const auditLogs = sources.filter((source) => source.kind === 'audit-log');
  const controllerLogs = sources.filter((source) => source.kind === 'controller-log');
  const dumps = sources.filter((source) => source.kind === 'dump');
  const bundles = groupBy(dumps, ({ collected }) => String(collected?.from));
  return [
    ...inGroups(auditLogs).flatMap((group) => [
      ...rows('audit log', group, describeAuditLogs(group)),
      ...silenceRows(group),
    ]),
    ...[...bundles.values()].flatMap((group) => rows('dump', group, describeDump(group, evidence))),
    ...inGroups(controllerLogs).flatMap((group) => rows('controller', group, describeControllerLogs(group))),
  ].map(printable);
}

/** What was not used, of any cluster. */
export function unusedLines({ unused, otherFiles, problems }: Found): string[] {
  const why = 'the files are of several clusters, and nothing shows to which this belongs';
  return [
    ...(otherFiles > 0 ? [row('passed over', counted(otherFiles, 'other file'))] : []),
    ...(unused.length > 0 ? rows('not used', unused, [why]) : []),
    ...problems.map((problem) => row('problem', problem)),
  ].map(printable);
}

/** Each by itself, unless they are too many for a screen. */
function inGroups<T extends Source>(logs: T[]): T[][] {
  return logs.length > MOST_LOGS ? [logs] : logs.map((log) => [log]);
}

function row(label: string, text: string): string {
  return label.padEnd(13) + text;
}

function rows(label: string, group: Source[], facts: string[]): string[] {
  const isIncomplete = group.some(({ incomplete }) => incomplete);
  return [row(label, nameOf(group)), row('', [...facts, ...(isIncomplete ? ['incomplete'] : [])].join('; '))];
}

function nameOf(group: Source[]): string {
  const files = [...new Set(group.map(({ file }) => file))];
  const [first = ''] = files;
  if (files.length === 1) return shortPath(first);
  const parts = first.split('/');
  while (parts.length > 0 && !files.every((file) => file.startsWith(`${parts.join('/')}/`))) parts.pop();
  return counted(files.length, 'file') + (parts.join('') ? ` in ${shortPath(parts.join('/'))}` : '');
}

function describeAuditLogs(logs: AuditSource[]): string[] {
  const total = (field: 'entries' | 'writes' | 'writesWithBodies') => logs.reduce((sum, log) => sum + log[field], 0);
  const [entries, writes, withBodies] = [total('entries'), total('writes'), total('writesWithBodies')];
  const [{ envelope, server }] = logs as [AuditSource];
  const bodies =
    withBodies === writes ? 'with bodies' : withBodies > 0 ? `${withBodies} with bodies` : 'with no bodies';
  return [
    describeTime(logs),
    `${entries} ${entries === 1 ? 'entry' : 'entries'}${server && logs.length === 1 ? ` of ${server}` : ''}${ENVELOPES[envelope]}`,
    writes > 0 ? `${counted(writes, 'write')} of nodes and pods, ${bodies}` : 'no write of a node or a pod',
  ];
}

function silenceRows(logs: AuditSource[]): string[] {
  const silences = logs.length === 1 ? (logs[0]?.silences ?? []) : [];
  const [longest] = silences.toSorted((a, b) => b.to - b.from - (a.to - a.from));
  const others = silences.length > 1 ? `, the longest of ${silences.length} pauses of over ${SILENCE_MS / 1000} s` : '';
  return longest ? [row('', `no entry from ${describeSpan(longest)}${others}`)] : [];
}

function describeDump(files: DumpSource[], { nodes, pods }: Evidence): string[] {
  const own = new Set(files);
  const count = <T extends { source: DumpSource }>(records: T[], keyOf: (record: T) => string) =>
    new Set(records.filter(({ source }) => own.has(source)).map(keyOf)).size;
  const [collected, latest] = [files[0]?.collected, wholeOf(files)?.to];
  const counts = [
    counted(
      count(nodes, ({ state }) => state.node),
      'node',
    ),
    counted(
      count(pods, ({ state }) => state.uid),
      'pod',
    ),
    counted(
      files.reduce((sum, { events }) => sum + events, 0),
      'Event',
    ),
  ];
  const time = latest ? `taken at ${clockOf(latest)} UTC or later` : 'it does not show when it was taken';
  return [collected ? `taken from ${describeSpan(collected)}` : time, counts.join(', ')];
}

function describeControllerLogs(logs: ControllerLogSource[]): string[] {
  const isGuessed = logs.some(({ zoneUnknown }) => zoneUnknown);
  return [describeTime(logs), ...(isGuessed ? ['its lines have no year and no time zone, so those are assumed'] : [])];
}

function wholeOf(sources: Source[]): Span | undefined {
  const spans = union(sources.flatMap(({ covers }) => covers ?? []));
  const [first, last] = [spans[0], spans.at(-1)];
  return first && last && { from: first.from, to: last.to };
}

function describeTime(sources: Source[]): string {
  const whole = wholeOf(sources);
  return whole ? describeSpan(whole) : 'no times';
}

function describeSpan({ from, to }: Span): string {
  const [start, end] = [clockOf(from), clockOf(to)];
  return `${start} to ${start.slice(0, 10) === end.slice(0, 10) ? end.slice(11) : end} UTC`;
}

function clockOf(at: number): string {
  return new Date(at).toISOString().slice(0, 19).replace('T', ' ');
}
