import { mustGoBy } from '../model/rules/deadlines/deadlines.js';
import { inSeconds, inWords } from '../support/duration.js';
import type { Entry, FaultKind, StallEntry } from '../model/history/entry.js';
import { type PodOutcome, isWrong } from '../model/rules/deadlines/pod-outcome.js';
import { type FaultLife, labelOf, type NodeLife, type PodLife } from '../model/history/lives.js';
import type { Span } from '../model/history/span.js';
import { FENCE_KEY, formatTaint, NOT_READY, UNREACHABLE } from '../model/kubernetes/taint.js';
import { formatToleration, tolerates, type Toleration } from '../model/kubernetes/toleration.js';
import { evictionOf } from '../model/rules/deadlines/violations.js';
import type { Focus } from './focus.js';

/** One line of the account of a history. */
export interface Happening {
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

export function describeStall({ source, from, at, pods = 0 }: StallEntry): string {
  if (source === 'backlog') return `the controller evicted ${pods} pods of other people in ${inWords(at - from)}`;
  const what = { api: 'an API call', harness: 'the harness', watch: 'a watch' }[source];
  return `${what} was held up for ${inWords(at - from)}`;
}

/** When a change happened: as it was sent if it was ours, else as it was seen. */
export function timeOf(span: Span, ours: boolean | undefined): number {
  return Math.max(0, ours ? span.from : span.to);
}

export function describeFault({ kind, target, firedAt, endedAt, observed }: FaultLife): string {
  if (observed) {
    const awayMs = (endedAt ?? 0) - (firedAt ?? 0);
    return `${target} was seen to restart, not by evictest${awayMs > 0 ? `, and was away for ${inWords(awayMs)}` : ''}`;
  }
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
    .filter((one) => !isDefault(one) || pod.taintIntervals.some(({ taint }) => tolerates(one, taint)));
  return shown.length > 0 ? `tolerates ${shown.map(formatToleration).join(', ')}` : 'no toleration of its own';
}

/** How a pod left, if it did. */
export function departureOf(outcome: PodOutcome): Happening | undefined {
  const { pod, evictedAt, kind } = outcome;
  const label = labelOf(pod);
  if (pod.deletedByUsAt !== undefined)
    return { at: pod.deletedByUsAt, word: 'deleted', text: `${label}, by the scenario` };
  if (evictedAt === undefined) return undefined;
  if (kind === 'unattributed') return { at: evictedAt, word: 'deleted', text: `${label}, unattributed` };
  const lag = evictionOf(outcome)?.lagMs ?? null;
  const untimed = kind === 'spurious' ? 'though no taint required it' : 'by a timer that began unseen';
  const timing = lag === null ? untimed : `${inWords(Math.abs(lag))} ${lag < 0 ? 'before' : 'after'} its deadline`;
  return { at: evictedAt, word: 'evicted', text: `${label}, ${timing}`, wrong: isWrong(outcome) };
}

function* ofPod(outcome: PodOutcome, now: number): Generator<Happening> {
  const { pod, kind, deadline, allowed } = outcome;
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
  if (deadline && allowed && (kind === 'never' || kind === 'late')) {
    yield { at: allowed.due.to, word: 'due', text: `${label}, to be gone by ${inSeconds(mustGoBy(deadline))}` };
  }
  const departure = departureOf(outcome);
  if (departure) yield departure;
  if (kind === 'never') yield { at: now, word: 'overdue', text: `${label} is still there`, wrong: true };
}

function* ofNode({ name, taintIntervals, gone }: NodeLife): Generator<Happening> {
  for (const { taint, arrived, removed, ours, removedByUs } of taintIntervals) {
    if (isFence(taint)) continue;
    const text = (own?: boolean) => `${name} ${formatTaint(taint)}${own ? '' : ', not by the scenario'}`;
    yield { at: timeOf(arrived, ours), word: 'taint', text: text(ours) };
    if (removed) yield { at: timeOf(removed, removedByUs), word: 'untaint', text: text(removedByUs) };
  }
  if (gone) yield { at: gone.to, word: 'gone', text: `node ${name}` };
}

function ofEntry(entry: Entry, shown: (object: string) => boolean): Omit<Happening, 'at'> | false {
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
export function happeningsOf({ entries, timeline, outcomes, nodes, hiddenPods }: Focus): Happening[] {
  const names = new Set([...outcomes.map(({ pod }) => `Pod/${pod.name}`), ...nodes.map(({ name }) => `Node/${name}`)]);
  const shown = (object: string) => hiddenPods === 0 || names.has(object) || !/^(Pod|Node)\//.test(object);
  const happenings = [
    ...nodes.flatMap((node) => [...ofNode(node)]),
    ...outcomes.flatMap((outcome) => [...ofPod(outcome, timeline.now)]),
  ];
  const judged = new Set(outcomes.filter(isWrong).map(({ pod }) => pod.uid));
  const firstAct = entries.find((entry) => entry.type === 'action' && entry.verb !== 'create')?.at ?? 0;
  for (const entry of entries) {
    // The controller annotates every new node, and an assertion may only repeat the judge.
    if (entry.type === 'call' && entry.resource === 'nodes' && entry.at < firstAct) continue;
    if (entry.type === 'assertion' && judged.has(entry.claim?.uid ?? '')) continue;
    const happening = ofEntry(entry, shown);
    if (happening) happenings.push({ at: entry.at, ...happening });
  }
  for (const stall of timeline.stalls) happenings.push({ at: stall.at, word: 'stall', text: describeStall(stall) });
  for (const fault of timeline.faults.values()) {
    const word = fault.observed ? 'restart' : 'fault';
    happenings.push({ at: fault.firedAt ?? fault.armedAt, word, text: describeFault(fault) });
  }
  return happenings.sort((a, b) => a.at - b.at);
}

/** At most `most` moments: the opening ones, and those that lead up to the first wrong one. */
export function abridged(happenings: Happening[], most: number): Happening[] {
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
