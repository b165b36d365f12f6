import { mustGoBy } from '../model/deadlines.js';
import { inSeconds, inWords } from '../model/duration.js';
import type { Entry, FaultKind, StallEntry } from '../model/entry.js';
import { type Fate, isWrong } from '../model/fate.js';
import { type FaultLife, labelOf, type NodeLife, type PodLife } from '../model/lives.js';
import type { Span } from '../model/span.js';
import { FENCE_KEY, formatTaint, NOT_READY, UNREACHABLE } from '../model/taint.js';
import { formatToleration, tolerates, type Toleration } from '../model/toleration.js';
import { evictionOf } from '../model/violations.js';
import type { Focus } from './focus.js';

/** One line of the account of a history. */
export interface Moment {
  at: number;
  word: string;
  text: string;
  /** Here the rule was broken. */
  wrong?: boolean;
}

/** The kubelet and the scheduler say these of every pod. */
const ROUTINE = new Set(['Scheduled', 'Pulling', 'Pulled', 'Created', 'Started', 'Killing', 'RegisteredNode']);

/** The fence is in every history and explains nothing. */
export function isFence({ key }: { key?: string }): boolean {
  return key === FENCE_KEY;
}

export function describeStall({ source, from, at }: StallEntry): string {
  const what = { api: 'an API call', harness: 'the harness', watch: 'a watch' }[source];
  return `${what} was held up for ${inWords(at - from)}`;
}

/** When a change happened: as it was sent if it was ours, else as it was seen. */
export function timeOf(span: Span, ours: boolean | undefined): number {
  return Math.max(0, ours ? span.from : span.to);
}

export function describeFault({ kind, target, firedAt, endedAt }: FaultLife): string {
  const texts: Record<FaultKind, string> = {
    'hold-request': `${target} held`,
    'hold-reply': `the reply to ${target} held`,
    fail: `${target} made to fail`,
    'hold-watch': `${target} held back`,
    'cut-watch': `${target} cut`,
    restart: `${target} restarted, and away`,
  };
  if (firedAt === undefined) return `armed, but never fired: ${kind} on ${target}`;
  if (kind === 'cut-watch') return texts[kind];
  return `${texts[kind]} ${endedAt === undefined ? 'to the end' : `for ${inWords(endedAt - firedAt)}`}`;
}

/** Leaves out the two that every pod is given, unless they came into play. */
export function describeTolerations(pod: PodLife, list: readonly Toleration[]): string {
  const isDefault = ({ key }: Toleration) => key === NOT_READY || key === UNREACHABLE;
  const shown = list
    .filter((one) => !isFence(one))
    .filter((one) => !isDefault(one) || pod.spells.some(({ taint }) => tolerates(one, taint)));
  return shown.length > 0 ? `tolerates ${shown.map(formatToleration).join(', ')}` : 'no toleration of its own';
}

/** How a pod left, if it did. */
export function departureOf(fate: Fate): Moment | undefined {
  const { pod, evictedAt, outcome } = fate;
  const label = labelOf(pod);
  if (pod.deletedByUsAt !== undefined)
    return { at: pod.deletedByUsAt, word: 'deleted', text: `${label}, by the scenario` };
  if (evictedAt === undefined) return undefined;
  if (outcome === 'unattributed') return { at: evictedAt, word: 'deleted', text: `${label}, unattributed` };
  const lag = evictionOf(fate)?.lagMs ?? null;
  const untimed = outcome === 'spurious' ? 'with no deadline standing' : 'by a timer that began unseen';
  const timing = lag === null ? untimed : `${inWords(Math.abs(lag))} ${lag < 0 ? 'before' : 'after'} its deadline`;
  return { at: evictedAt, word: 'evicted', text: `${label}, ${timing}`, wrong: isWrong(fate) };
}

function* ofPod(fate: Fate, now: number): Generator<Moment> {
  const { pod, outcome, deadline, reading } = fate;
  const label = labelOf(pod);
  const [first, ...edits] = pod.tolerations;
  const place = pod.node ? `on ${pod.node.name}` : 'with no node';
  yield {
    at: timeOf(pod.created, pod.ours),
    word: pod.initial ? 'present' : 'created',
    text: `${label} ${place}, ${describeTolerations(pod, first?.list ?? [])}`,
  };
  for (const { since, list } of edits)
    yield { at: since.to, word: 'edited', text: `${label} ${describeTolerations(pod, list)}` };
  if (deadline && reading && (outcome === 'never' || outcome === 'late')) {
    yield { at: reading.due.to, word: 'due', text: `${label}, to be gone by ${inSeconds(mustGoBy(deadline))}` };
  }
  const departure = departureOf(fate);
  if (departure) yield departure;
  if (outcome === 'never') yield { at: now, word: 'overdue', text: `${label} is still there`, wrong: true };
}

function* ofNode({ name, spells, gone }: NodeLife): Generator<Moment> {
  for (const { taint, arrived, removed, ours, removedByUs } of spells) {
    if (isFence(taint)) continue;
    const text = (own?: boolean) => `${name} ${formatTaint(taint)}${own ? '' : ', not by the scenario'}`;
    yield { at: timeOf(arrived, ours), word: 'taint', text: text(ours) };
    if (removed) yield { at: timeOf(removed, removedByUs), word: 'untaint', text: text(removedByUs) };
  }
  if (gone) yield { at: gone.to, word: 'gone', text: `node ${name}` };
}

function ofEntry(entry: Entry, shown: (object: string) => boolean): Omit<Moment, 'at'> | false {
  switch (entry.type) {
    case 'event':
      return shown(entry.object) && !ROUTINE.has(entry.reason) && { word: 'event', text: entry.message };
    case 'call':
      return (
        shown(`${entry.resource === 'pods' ? 'Pod' : 'Node'}/${entry.name}`) &&
        (entry.method === 'DELETE' || entry.resource === 'nodes') && {
          word: 'call',
          text: `${entry.method} of ${entry.name}, by the controller manager`,
        }
      );
    case 'stall':
      return { word: 'stall', text: describeStall(entry) };
    case 'doubt':
      return { word: 'doubt', text: entry.reason };
    case 'assertion':
      return (
        !entry.passed && {
          word: 'assert',
          text: `expected ${entry.subject} ${entry.expected}; ${entry.observed}`,
          wrong: true,
        }
      );
    case 'action':
      if ('object' in entry) return { word: entry.verb, text: entry.object };
      if (entry.verb === 'taint' || !('node' in entry) || !shown(`Node/${entry.node}`)) return false;
      return entry.verb === 'set-health'
        ? { word: 'health', text: `${entry.node} made ${entry.health}` }
        : { word: entry.verb.replace('-node', ''), text: entry.node };
    default:
      return false;
  }
}

/** What happened to the pods and nodes in focus, in order. */
export function momentsOf({ entries, timeline, fates, nodes, hiddenPods }: Focus): Moment[] {
  const names = new Set([...fates.map(({ pod }) => `Pod/${pod.name}`), ...nodes.map(({ name }) => `Node/${name}`)]);
  const shown = (object: string) => hiddenPods === 0 || names.has(object) || !/^(Pod|Node)\//.test(object);
  const moments = [
    ...nodes.flatMap((node) => [...ofNode(node)]),
    ...fates.flatMap((fate) => [...ofPod(fate, timeline.now)]),
  ];
  const judged = new Set(fates.filter(isWrong).map(({ pod }) => pod.uid));
  const firstAct = entries.find((entry) => entry.type === 'action' && entry.verb !== 'create')?.at ?? 0;
  for (const entry of entries) {
    // The controller annotates every new node, and an assertion may only repeat the judge.
    if (entry.type === 'call' && entry.resource === 'nodes' && entry.at < firstAct) continue;
    if (entry.type === 'assertion' && judged.has(entry.claim?.uid ?? '')) continue;
    const moment = ofEntry(entry, shown);
    if (moment) moments.push({ at: entry.at, ...moment });
  }
  for (const fault of timeline.faults.values()) {
    moments.push({ at: fault.firedAt ?? fault.armedAt, word: 'fault', text: describeFault(fault) });
  }
  return moments.sort((a, b) => a.at - b.at);
}

/** At most `most` moments: the opening ones, and those that lead up to the first wrong one. */
export function abridged(moments: Moment[], most: number): Moment[] {
  if (moments.length <= most) return moments;
  const opening = Math.floor(most / 4);
  const wrong = moments.findIndex((moment) => moment.wrong);
  const end = wrong < 0 ? moments.length : Math.min(moments.length, Math.max(wrong + 3, most));
  const gap = (left: Moment[]) =>
    left.slice(0, 1).map(({ at }) => ({ at, word: '…', text: `${left.length} more in the history` }));
  const resume = end - most + opening;
  return [
    ...moments.slice(0, opening),
    ...gap(moments.slice(opening, resume)),
    ...moments.slice(resume, end),
    ...gap(moments.slice(end)),
  ];
}
