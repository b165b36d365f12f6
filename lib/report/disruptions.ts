import type { ActionEntry, Entry } from '../model/history/entry.js';
import { labelOf, type PodLife } from '../model/history/lives.js';
import type { Span } from '../model/history/span.js';
import type { Timeline } from '../model/history/timeline.js';
import { CORDON, sameTaint, type Taint } from '../model/kubernetes/taint.js';
import { whyPending } from '../model/workloads/pending-words.js';
import { quickFailureOf } from '../model/workloads/simulated-times.js';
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

export function drainsOf(entries: readonly Entry[], { actionEntries, nodes, now }: Timeline): Drain[] {
  const drains = actionEntries.filter((action) => action.verb === 'drain');
  const acks = new Map(
    drains.length > 0 ? entries.filter((one) => one.type === 'ack').map((ack) => [ack.id, ack]) : [],
  );
  return drains.map(({ id, node, at: from }) => {
    const ack = acks.get(id);
    if (!ack) return { node, from, to: now, words: 'never finished' };
    const took = inWords(ack.at - from);
    const caveat = nodes.get(node)?.simulated ? ' (simulated pods stop immediately)' : '';
    return { node, from, to: ack.at, words: ack.refused ? `given up after ${took}` : `done in ${took}${caveat}` };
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
  if ('object' in action) return { word: action.verb, text: action.object };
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
  const caveat = node && action.health === 'silent' && quickFailureOf(node, action.at, timeline);
  return { word: 'health', text: `${action.node} made ${action.health}${caveat ? `; ${caveat}` : ''}` };
}
