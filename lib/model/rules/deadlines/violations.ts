import { inSeconds, inWords } from '../../../support/duration.js';
import type { PodOutcome } from './pod-outcome.js';
import { labelOf } from '../../history/lives.js';
import type { Span } from '../../history/span.js';
import { formatTaint } from '../../kubernetes/taint.js';
import { type Eviction, round, type Violation, violationFrom } from '../../verdict.js';

export function describeWindow({ from, to }: Span): string {
  return `evicted between ${inSeconds(from)} and ${inSeconds(to)}`;
}

/** The true deadline lies somewhere in its span, so an eviction inside the span has no lag that we could measure. */
function lagOf({ allowed, evictedAt = 0 }: PodOutcome): number | null {
  if (!allowed || allowed.due.from === -Infinity) return null;
  return round(evictedAt < allowed.due.from ? evictedAt - allowed.due.from : Math.max(0, evictedAt - allowed.due.to));
}

export function evictionOf(outcome: PodOutcome): Eviction | undefined {
  const { pod, evictedAt, kind, deadline, allowed } = outcome;
  if (evictedAt === undefined || kind === 'unattributed') return undefined;
  return {
    pod: pod.name,
    uid: pod.uid,
    node: pod.node?.name ?? '',
    atMs: round(evictedAt),
    lagMs: lagOf(outcome),
    ...(kind === 'on-time' && (deadline?.windows.length ?? 0) > 1 && { timer: allowed?.timer }),
    goneAfterMs: pod.goneAt === undefined ? null : round(pod.goneAt - evictedAt),
    ...(pod.node?.simulated && { simulated: true }),
  };
}

function observedOf(outcome: PodOutcome, now: number): string {
  const { pod, evictedAt, kind, deadline } = outcome;
  if (kind === 'never') return `still ${pod.phase.toLowerCase()} at ${inSeconds(now)}`;
  if (evictedAt === undefined) {
    const reprievedAt = Math.min(deadline?.withdrawn?.from ?? now, pod.deletedByUsAt ?? now);
    const how = reprievedAt === pod.deletedByUsAt ? 'the scenario deleted it' : 'its deadline was withdrawn';
    return `still there at ${inSeconds(reprievedAt)}, when ${how}`;
  }
  const lag = lagOf(outcome);
  if (lag === null) return `evicted at ${inSeconds(evictedAt)}, though no taint required it`;
  return `evicted at ${inSeconds(evictedAt)}, ${inWords(Math.abs(lag))} ${lag < 0 ? 'before' : 'after'} its deadline`;
}

export function violationOf(outcome: PodOutcome, now: number): Violation {
  const { pod, deadline, at } = outcome;
  const windows = deadline?.windows.map(({ window }) => window) ?? [];
  const shown = windows.length > 2 ? windows.slice(0, 1) : windows;
  const expected = deadline
    ? `pod ${labelOf(pod)} ${shown.map(describeWindow).join(', or ')}, for ${formatTaint(deadline.interval.taint)}`
    : `pod ${labelOf(pod)} left running`;
  const kind = outcome.kind as Violation['kind'];
  return violationFrom({
    kind,
    expected,
    observed: observedOf(outcome, now),
    atMs: round(at),
    pod: pod.name,
    uid: pod.uid,
  });
}
