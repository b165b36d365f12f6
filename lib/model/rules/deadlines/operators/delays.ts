import { operatorOf } from '../../../history/callers.js';
import { Delays } from '../../../history/delays.js';
import { asksToDelete } from '../../../history/deleting-calls.js';
import { type CallLife, type FaultLife, isAimedAt, type PodLife } from '../../../history/lives.js';
import type { Span } from '../../../history/span.js';
import type { Timeline } from '../../../history/timeline.js';
import type { Work } from '../evictor.js';

/** The longest that the Eviction API tells a caller to wait before it asks again. */
const RETRY_AFTER_MS = 10_000;

/** The times in which an operator may have been kept from this work for this pod. */
export function holdUpsOf(operator: string, work: Work, pod: PodLife, timeline: Timeline): Span[] {
  const spans = work === 'deleting' ? refusalsOf(operator, pod, timeline) : [];
  for (const fault of timeline.faults.values()) {
    const { kind, firedAt: from, endedAt: to = timeline.now } = fault;
    if (from !== undefined && canDelay(fault, operator, work, pod))
      spans.push(kind === 'fail' ? withBackOff({ from, to }) : { from, to });
  }
  return spans;
}

function canDelay(fault: FaultLife, operator: string, work: Work, { name, namespace, node }: PodLife): boolean {
  const { kind, aim } = fault;
  if (aim.operator !== operator) return false;
  // Most operators have one worker, which does nothing else until it has its reply.
  if (kind === 'restart' || kind === 'hold-request' || kind === 'hold-reply' || kind === 'lose-reply') return true;
  if (!isAimedAt(fault, 'pods', { name, namespace }, operator) && !isAimedAt(fault, 'nodes', node?.name, operator))
    return false;
  // A running timer needs no watch, and a refused deletion keeps nothing from being seen.
  return kind === 'fail'
    ? work === 'deleting' || (aim.method !== 'DELETE' && aim.method !== 'POST')
    : work === 'seeing';
}

/** A back-off that doubles makes the next try wait for as long again as the refusals have lasted. */
function withBackOff({ from, to }: Span): Span {
  return { from, to: 2 * to - from };
}

function triesOf(
  operator: string,
  { name, namespace, created, deletedAt = Infinity }: PodLife,
  timeline: Timeline,
): CallLife[] {
  return timeline
    .callsAbout('pods', name, namespace)
    .filter(
      (call) =>
        operatorOf(call.by) === operator && asksToDelete(call) && call.at >= created.from && call.at <= deletedAt,
    );
}

const isByBudget = ({ status, subresource }: CallLife) => status === 429 && subresource === 'eviction';

/** The API server refuses too, and a disruption budget does so by right. Each refusal earns the time for one more try. */
function refusalsOf(operator: string, pod: PodLife, timeline: Timeline): Span[] {
  const spans: Span[] = [];
  for (const call of triesOf(operator, pod, timeline)) {
    const { at, repliedAt = at, status = 200 } = call;
    if (status !== 429 && status < 500) continue;
    const last = spans.at(-1);
    const isRetry = last && at <= last.to + timeline.start.lagBudgetMs;
    const { from, to } = withBackOff({ from: isRetry ? last.from : at, to: repliedAt });
    spans.push({ from, to: Math.max(to, repliedAt + (isByBudget(call) ? RETRY_AFTER_MS : 0)) });
  }
  return spans;
}

/** It has shown that it tries again, and was still refused after all that the scenario did. */
export function isBlockedByBudget(operator: string, pod: PodLife, timeline: Timeline): boolean {
  const last = triesOf(operator, pod, timeline)
    .filter(({ status }) => status !== undefined)
    .slice(-2);
  const lastStepAt = timeline.actionEntries.at(-1)?.at ?? 0;
  return pod.deletedAt === undefined && last.length === 2 && last.every(isByBudget) && (last[1]?.at ?? 0) > lastStepAt;
}

/** By when its last request to delete this name has taken effect, or has been made again. */
export function lastRequestShowsAt(operator: string, pod: PodLife, timeline: Timeline): number[] {
  const last = timeline
    .callsAbout('pods', pod.name, pod.namespace)
    .findLast((call) => operatorOf(call.by) === operator && asksToDelete(call));
  if (!last) return [];
  const delays = Delays.ofStalls(timeline).with(holdUpsOf(operator, 'deleting', pod, timeline));
  return [delays.after(last.at, timeline.start.lagBudgetMs)];
}

export function restartsOf(operator: string, { faults, now }: Timeline): Span[] {
  return [...faults.values()].flatMap(({ kind, aim, firedAt: from, endedAt: to = now }) =>
    kind === 'restart' && aim.operator === operator && from !== undefined ? { from, to } : [],
  );
}
