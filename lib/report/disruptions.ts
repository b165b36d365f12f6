import type { ActionEntry, Entry } from '../model/history/entry.js';
import { labelOf, type PodLife } from '../model/history/lives.js';
import { msToNotice, RealTime, silencesOf } from '../model/history/real-time.js';
import type { Span } from '../model/history/span.js';
import type { Timeline } from '../model/history/timeline.js';
import { CORDON, sameTaint, type Taint } from '../model/kubernetes/taint.js';
import { whyPending } from '../model/workloads/pending-words.js';
import { inWords } from '../support/duration.js';
import { counted } from './wording.js';

/** One line of the account of a history. */
export interface Happening {
  at: number;
  word: string;
  text: string;
  /** Here a rule was broken. */
  wrong?: boolean;
}

export interface Drain extends Span {
  node: string;
  /** How it ended. */
  words: string;
}

export function drainsOf(entries: readonly Entry[], timeline: Timeline): Drain[] {
  const drains = timeline.actionEntries.filter((action) => action.verb === 'drain');
  if (drains.length === 0) return [];
  const acks = new Map(entries.filter((one) => one.type === 'ack').map((ack) => [ack.id, ack]));
  const realTime = new RealTime(timeline);
  return drains.map(({ id, node, at: from }) => {
    const ack = acks.get(id);
    if (!ack) return { node, from, to: timeline.now, words: 'never finished' };
    const took = inWords(realTime.lengthOf({ from, to: ack.at }));
    if (ack.refused) return { node, from, to: ack.at, words: `given up after ${took}` };
    // A drain of several nodes also waits for the workloads, and may give up there.
    const failure = timeline.assertions.find(
      ({ check, passed, about, at }) => check === 'drain' && !passed && about?.node === node && at >= ack.at,
    );
    if (!failure || drains.some(({ at }) => at > ack.at && at <= failure.at))
      return { node, from, to: ack.at, words: `done in ${took}` };
    const waited = inWords(realTime.lengthOf({ from, to: failure.at }));
    return { node, from, to: failure.at, words: `given up after ${waited}, as ${failure.subject} was not ready again` };
  });
}

/** The node controller adds this taint when the scenario cordons the node. */
export function isOurCordon(taint: Taint, node: string, { actionEntries }: Timeline): boolean {
  return sameTaint(taint, CORDON) && actionEntries.some((action) => action.verb === 'cordon' && action.node === node);
}

/** A drain asks again and again, so one line stands for all of a pod's refusals. */
export function refusalOf(pod: PodLife): (Happening & Span) | undefined {
  const refusals = pod.evictionRequests.filter(({ status }) => status === 429);
  const [first, last] = [refusals[0], refusals.at(-1)];
  if (!first || !last) return undefined;
  const text = `the Eviction API answered 429 for ${labelOf(pod)}, ${counted(refusals.length, 'time')}`;
  return { at: first.sentAt, word: 'refused', text, from: first.sentAt, to: last.answeredAt ?? last.sentAt };
}

/** A pod that is ready from its start to its deletion is the usual case, and gets no line unless it replaces another. */
export function readinessOf(pod: PodLife, isReplacement: boolean): Happening[] {
  return pod.readiness
    .filter(({ at }, index) => at !== pod.deletedAt && at !== pod.endedAt && (index > 0 || isReplacement))
    .map(({ at, ready }) => ({ at, word: ready ? 'ready' : 'unready', text: labelOf(pod) }));
}

/** Why a pod is left Pending. */
export function pendingOf(pod: PodLife, timeline: Timeline): string | undefined {
  const isPending = !timeline.start.lacksReadiness && pod.phase === 'Pending' && pod.deletedAt === undefined;
  return isPending ? whyPending(pod, timeline) : undefined;
}

/** The line for an action, unless the life of its pod or its taint gives one. */
export function happeningOfAction(
  action: ActionEntry,
  timeline: Timeline,
  shown: (object: string) => boolean,
): Omit<Happening, 'at'> | false {
  if ('object' in action) {
    const { namespaces } = timeline;
    const namespace = 'namespace' in action && namespaces.areSeveral && action.namespace;
    return { word: action.verb, text: `${action.object}${namespace ? ` in ${namespaces.written(namespace)}` : ''}` };
  }
  if (action.verb === 'crash-loop') {
    const label = labelOf({ name: action.pod, uid: action.uid });
    return shown(`Pod/${action.pod}`) && { word: 'crash', text: `${label} begins to crash again and again` };
  }
  if (action.verb === 'finish') {
    const label = labelOf({ name: action.pod, uid: action.uid });
    return shown(`Pod/${action.pod}`) && { word: 'finish', text: `${label} exits with ${action.exitCode}` };
  }
  if (action.verb === 'taint' || action.verb === 'drain' || !('node' in action) || !shown(`Node/${action.node}`))
    return false;
  if (action.verb === 'set-pressure')
    return { word: 'health', text: `${action.node} reports ${action.pressure ?? 'no pressure'}` };
  if (action.verb !== 'set-health') return { word: action.verb.replace('-node', ''), text: action.node };
  const node = timeline.nodes.get(action.node);
  const isSpedUp = node && silencesOf(node, timeline).some(({ from }) => from === action.at);
  const caveat = isSpedUp ? `; the time until it is found unreachable counts as ${msToNotice(timeline) / 1000} s` : '';
  return { word: 'health', text: `${action.node} made ${action.health}${caveat}` };
}
