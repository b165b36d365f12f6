import { operatorOf } from '../model/history/callers.js';
import { partsOf } from '../model/rules/deadlines/combined.js';
import { mustGoBy } from '../model/rules/deadlines/deadlines.js';
import { inWords } from '../support/duration.js';
import { asksToDelete, operatorThatDeleted } from '../model/history/deleting-calls.js';
import type { DeviceLife } from '../model/history/device-lives.js';
import type { CallEntry, Entry, FaultKind, StallEntry } from '../model/history/entry.js';
import { type PodOutcome, isWrong } from '../model/rules/deadlines/pod-outcome.js';
import { type FaultLife, labelOf, type NodeLife, type PodLife } from '../model/history/lives.js';
import { isFromLogs } from '../model/history/modes.js';
import type { Span } from '../model/history/span.js';
import { DEFAULT_SECONDS, FAILURE_KEYS } from '../model/kubernetes/default-tolerations.js';
import type { Labels } from '../model/kubernetes/selector.js';
import { FENCE_KEY, formatTaint } from '../model/kubernetes/taint.js';
import { formatToleration, tolerates, type Toleration } from '../model/kubernetes/toleration.js';
import { isSelectedUnder, labelsOverTime } from '../model/rules/deadlines/operators/timers.js';
import { byWhom, describeTiming, toBeEvictedBy } from '../model/rules/deadlines/violations.js';
import { plainCauseOf } from '../model/pod-deletions.js';
import type { Timeline } from '../model/history/timeline.js';
import { controllerWithId } from '../model/rules/deadlines/evictors.js';
import { isProgram } from '../model/rules/trials/program.js';
import { isExcusedInTrial } from '../model/rules/trials/rule.js';
import { replacementsOf } from '../model/workloads/availability.js';
import {
  drainsOf,
  type Happening,
  happeningOfAction,
  isOurCordon,
  pendingOf,
  readinessOf,
  refusalOf,
} from './disruptions.js';
import { describeClaims, describeSource, devicesOf, setsUpDevices } from './devices.js';
import type { Focus } from './focus.js';
import { stallsThatMatter } from './stalls.js';
import { happeningsOfTrial } from './trial.js';
import { describeDeleter } from './wording.js';

/** The kubelet and the scheduler say these of every pod. */
const ROUTINE = new Set(['Scheduled', 'Pulling', 'Pulled', 'Created', 'Started', 'Killing', 'RegisteredNode']);

/** The scheduler and the controllers say these again at each try. The first of each object stands for the rest. */
const REPEATED = new Set(['FailedScheduling', 'FailedCreate', 'CalculateExpectedPodCountFailed']);

/** The fence is in every history and explains nothing. */
export function isFence({ key }: { key?: string }): boolean {
  return key === FENCE_KEY;
}

export function describeStall({ source, from, at, pods = 0 }: StallEntry): string {
  if (source === 'backlog') return `the controller evicted ${pods} pods of other people in ${inWords(at - from)}`;
  const what = { api: 'an API call', harness: 'evictest', watch: 'a watch', operator: 'an operator' }[source];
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
    'lose-reply': `the reply to ${target} lost`,
    fail: `${target} made to fail`,
    'hold-watch': `${target} held back`,
    'cut-watch': `${target} cut`,
    restart: `${target} restarted, and away`,
  };
  if (firedAt === undefined) return `${kind} on ${target} was set up, but that call or change never came`;
  if (kind === 'cut-watch' || kind === 'lose-reply') return texts[kind];
  return `${texts[kind]} ${endedAt === undefined ? 'to the end' : `for ${inWords(endedAt - firedAt)}`}`;
}

/** Leaves out the two that admission gives every pod, unless they came into play. */
export function describeTolerations(pod: PodLife, list: readonly Toleration[]): string {
  if (pod.tolerations.length === 0) return 'its tolerations are not known';
  const isDefault = ({ key = '', tolerationSeconds }: Toleration) =>
    FAILURE_KEYS.includes(key) && tolerationSeconds === DEFAULT_SECONDS;
  const shown = list
    .filter((one) => !isFence(one))
    .filter((one) => !isDefault(one) || pod.taintIntervals.some(({ taint }) => tolerates(one, taint)));
  return shown.length > 0 ? `tolerates ${shown.map(formatToleration).join(', ')}` : 'no toleration of its own';
}

/** A clause that names the operators that may evict the pod, where there are any that evict. */
export function describeSelection(labels: Labels | undefined, { start }: Timeline): string {
  const evicting = (start.operators ?? []).filter(({ evicts }) => evicts.length > 0);
  const names = evicting.filter((operator) => isSelectedUnder(operator, labels)).map(({ name }) => name);
  if (evicting.length === 0) return '';
  return `, selected by ${names.length > 0 ? `operator ${names.join(' and ')}` : 'no operator'}`;
}

/** How a pod left, if it did. */
export function departureOf(outcome: PodOutcome, { againstBudget, breaches, timeline }: Focus): Happening | undefined {
  const { pod, evictor, evictedAt, kind } = outcome;
  const label = labelOf(pod);
  if (againstBudget.has(pod.uid)) {
    const text = `${label}, by the Eviction API, against its disruption budget`;
    return { at: pod.deletedAt ?? 0, word: 'evict', text, wrong: true };
  }
  // The API server may hold a request while it evicts other pods of the same budget.
  if (pod.evictedByUsAt !== undefined)
    return { at: pod.deletedAt ?? pod.evictedByUsAt, word: 'evict', text: `${label}, by the Eviction API` };
  if (pod.deletedByUsAt !== undefined)
    return { at: pod.deletedByUsAt, word: 'deleted', text: `${label}, by the scenario` };
  if (evictedAt === undefined) return undefined;
  if (pod.deleter && (kind === 'unattributed' || pod.deleter.by !== 'taint-controller'))
    return {
      at: evictedAt,
      word: 'deleted',
      text: `${label}, by ${describeDeleter(pod.deleter)}`,
      wrong: isWrong(outcome),
    };
  const operator = operatorThatDeleted(pod, timeline);
  const by = operator ? ` by operator ${operator}` : kind === 'late' ? '' : byWhom(evictor);
  if (kind === 'unattributed')
    return {
      at: evictedAt,
      word: 'deleted',
      text: `${label},${operator ? by : ` ${plainCauseOf(pod, timeline) ?? 'by someone unknown'}`}`,
      wrong: breaches.some(({ uid }) => uid === pod.uid),
    };
  const timing = describeTiming(outcome);
  return { at: evictedAt, word: 'evicted', text: `${label},${by && `${by},`} ${timing}`, wrong: isWrong(outcome) };
}

function* ofPod(outcome: PodOutcome, focus: Focus): Generator<Happening> {
  const { now, workloads } = focus.timeline;
  const { pod, kind } = outcome;
  const label = labelOf(pod);
  const [first, ...edits] = pod.tolerations;
  const [selection, ...relabellings] = labelsOverTime(pod).map(({ since, labels }) => {
    return { at: since.to, words: describeSelection(labels, focus.timeline) };
  });
  const place = pod.node ? `on ${pod.node.name}` : 'with no node';
  yield {
    at: timeOf(pod.created, pod.ours),
    word: pod.initial ? 'present' : 'created',
    text: `${label} ${place}, ${describeTolerations(pod, first?.list ?? [])}${selection?.words ?? ''}${describeClaims(pod, focus.timeline)}`,
  };
  for (const { since, list } of edits)
    yield { at: since.to, word: 'edited', text: `${label} ${describeTolerations(pod, list)}` };
  for (const { at, words } of relabellings)
    if (words) yield { at, word: 'edited', text: `${label} has new labels${words}` };
  for (const { evictor, deadline, allowed, kind: how } of partsOf(outcome)) {
    if (!deadline || !allowed || (how !== 'never' && how !== 'late')) continue;
    const by = focus.timeline.clock(mustGoBy(deadline));
    const text = byWhom(evictor)
      ? `${label},${toBeEvictedBy(evictor)} before ${by}`
      : `${label}, to be evicted before ${by}`;
    yield { at: allowed.due.to, word: 'due', text };
  }
  yield* readinessOf(pod, replacementsOf(workloads.of(pod)).includes(pod));
  const why = pendingOf(pod, focus.timeline);
  if (why) yield { at: now, word: 'pending', text: `${label}, ${why}` };
  const refusal = refusalOf(pod);
  if (refusal) yield refusal;
  const departure = departureOf(outcome, focus);
  if (departure) yield departure;
  if (kind === 'never') yield { at: now, word: 'overdue', text: `${label} is still there`, wrong: true };
}

/** The clause for a change that was not the scenario's. */
export function byOthers(user: string | undefined, { start }: Timeline, verb = ''): string {
  if (!isFromLogs(start)) return `, not ${verb}by the scenario`;
  return user ? `, ${verb}by ${user}` : '';
}

function* ofNode({ name, taintIntervals, gone }: NodeLife, timeline: Timeline): Generator<Happening> {
  for (const { taint, arrived, removed, ours, removedByUs, appliedBy, removedBy } of taintIntervals) {
    // The cordon has a line of its own.
    if (isFence(taint) || isOurCordon(taint, name, timeline)) continue;
    const text = (own?: boolean, user?: string) =>
      `${name} ${formatTaint(taint)}${own ? '' : byOthers(user, timeline)}`;
    yield { at: timeOf(arrived, ours), word: 'taint', text: text(ours, appliedBy) };
    if (removed) yield { at: timeOf(removed, removedByUs), word: 'untaint', text: text(removedByUs, removedBy) };
  }
  if (gone) yield { at: gone.to, word: 'gone', text: `node ${name}` };
}

function* ofDevice({ device, taintIntervals }: DeviceLife, timeline: Timeline): Generator<Happening> {
  for (const interval of taintIntervals) {
    const { taint, arrived, removed, ours, removedByUs, appliedBy, removedBy, countsFrom } = interval;
    const text = (own?: boolean, user?: string) =>
      `device ${device} ${formatTaint(taint)}, ${describeSource(interval)}${own ? '' : byOthers(user, timeline)}`;
    const at = timeOf(arrived, ours);
    const isExact = countsFrom.to - countsFrom.from < 100 && taint.effect === 'NoExecute' && countsFrom.to < at;
    yield {
      at,
      word: 'taint',
      text: `${text(ours, appliedBy)}${isExact ? `; timeAdded is ${inWords(at - countsFrom.to)} earlier` : ''}`,
    };
    if (removed) yield { at: timeOf(removed, removedByUs), word: 'untaint', text: text(removedByUs, removedBy) };
  }
}

function writesNode({ group, resource, subresource }: CallEntry): boolean {
  return !group && resource === 'nodes' && !subresource;
}

function describeCall(
  { id, method, resource, name, namespace, subresource, by }: CallEntry,
  timeline: Timeline,
): string {
  const what = subresource === 'eviction' ? `eviction of ${name}` : `${method} of ${name || 'a collection of pods'}`;
  const { status = 200 } = timeline.callsAbout(resource, name, namespace).find((call) => call.id === id) ?? {};
  const operator = operatorOf(by);
  const caller = operator ? `operator ${operator}` : (controllerWithId(by)?.words.caller ?? 'the controller manager');
  return `${what}, by ${caller}${(operator ?? isFromLogs(timeline.start)) && status >= 300 ? `, refused with ${status}` : ''}`;
}

function ofEntry(entry: Entry, timeline: Timeline, shown: (object: string) => boolean): Omit<Happening, 'at'> | false {
  switch (entry.type) {
    case 'event':
      return shown(entry.object) && !ROUTINE.has(entry.reason) && { word: 'event', text: entry.message };
    case 'call':
      // The trial's own lines have these.
      if (timeline.start.trial?.operator !== undefined && isProgram(entry.by, timeline)) return false;
      return (
        (entry.name === '' || shown(`${entry.resource === 'pods' ? 'Pod' : 'Node'}/${entry.name}`)) &&
        (asksToDelete(entry) || writesNode(entry)) && { word: 'call', text: describeCall(entry, timeline) }
      );
    case 'device-class':
      return (
        !timeline.actionEntries.some(
          (action) => 'object' in action && action.object === `DeviceClass/${entry.name}`,
        ) && {
          word: 'event',
          text: `DeviceClass ${entry.name} was ${entry.gone ? 'deleted' : 'written'}`,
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
      return !setsUpDevices(entry) && happeningOfAction(entry, timeline, shown);
    default:
      return false;
  }
}

/** The first column of an account of what happened. */
export function momentOf(at: number, { start, clock }: Timeline): string {
  return isFromLogs(start) ? clock(at) : (at / 1000).toFixed(2).padStart(7);
}

/** What happened to the pods and nodes in focus, in order. */
export function happeningsOf(focus: Focus): Happening[] {
  const { entries, timeline, outcomes, nodes, hiddenPods } = focus;
  const names = new Set([...outcomes.map(({ pod }) => `Pod/${pod.name}`), ...nodes.map(({ name }) => `Node/${name}`)]);
  const showsAll = hiddenPods === 0 && !isFromLogs(timeline.start);
  const shown = (object: string) => showsAll || names.has(object) || !/^(Pod|Node)\//.test(object);
  const happenings: Happening[] = [
    ...nodes.flatMap((node) => [...ofNode(node, timeline)]),
    ...devicesOf(focus).flatMap((device) => [...ofDevice(device, timeline)]),
    ...outcomes.flatMap((outcome) => [...ofPod(outcome, focus)]),
    ...happeningsOfTrial(focus),
    ...drainsOf(entries, timeline).map(({ from, node, words }) => ({
      at: from,
      word: 'drain',
      text: `${node}, ${words}`,
    })),
  ];
  const judged = new Set(outcomes.filter(isWrong).map(({ pod }) => pod.uid));
  const firstAct = entries.find((entry) => entry.type === 'action' && entry.verb !== 'create')?.at ?? 0;
  // The scheduler's own message counts other scenarios' nodes.
  const explained = new Set(outcomes.flatMap(({ pod }) => (pendingOf(pod, timeline) ? `Pod/${pod.name}` : [])));
  const inFocus = new Set(outcomes.map(({ pod }) => `${pod.namespace} Pod/${pod.name}`));
  for (const entry of entries) {
    // Other namespaces may have a pod of the same name. In logs, they also have other people's workloads.
    const mayBeOthers = entry.type === 'event' && (isFromLogs(timeline.start) || entry.object.startsWith('Pod/'));
    if (mayBeOthers && entry.namespace && !inFocus.has(`${entry.namespace} ${entry.object}`)) continue;
    if (entry.type === 'call' && entry.namespace && !inFocus.has(`${entry.namespace} Pod/${entry.name}`)) continue;
    if (entry.type === 'event' && REPEATED.has(entry.reason)) {
      if (explained.has(entry.object)) continue;
      explained.add(entry.object);
    }
    // The controller annotates every new node, and an assertion may only repeat the judge.
    if (entry.type === 'call' && entry.resource === 'nodes' && entry.at < firstAct) continue;
    if (entry.type === 'assertion' && isExcusedInTrial(entry.at, timeline, entry)) continue;
    if (entry.type === 'assertion' && judged.has(entry.claim?.uid ?? '')) continue;
    const happening = ofEntry(entry, timeline, shown);
    if (happening) happenings.push({ at: entry.at, ...happening });
  }
  for (const stall of stallsThatMatter(focus))
    happenings.push({ at: stall.at, word: 'stall', text: describeStall(stall) });
  for (const fault of timeline.faults.values()) {
    const word = fault.observed ? 'restart' : 'fault';
    happenings.push({ at: fault.firedAt ?? fault.armedAt, word, text: describeFault(fault) });
  }
  return happenings.sort((a, b) => a.at - b.at);
}
