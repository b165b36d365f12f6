import { inSeconds, inWords } from './duration.js';
import type { AssertionEntry } from './entry.js';
import type { Fate } from './fate.js';
import { labelOf } from './lives.js';
import type { Span } from './span.js';
import { formatTaint } from './taint.js';
import type { Eviction, Violation } from './verdict.js';

export function round(ms: number): number {
  return Math.round(ms * 10) / 10;
}

export function describeWindow({ from, to }: Span): string {
  return `evicted between ${inSeconds(from)} and ${inSeconds(to)}`;
}

/** The true deadline lies somewhere in its span, so an eviction inside the span has no lag that we could measure. */
function lagOf({ reading, evictedAt = 0 }: Fate): number | null {
  if (!reading || reading.due.from === -Infinity) return null;
  return round(evictedAt < reading.due.from ? evictedAt - reading.due.from : Math.max(0, evictedAt - reading.due.to));
}

export function evictionOf(fate: Fate): Eviction | undefined {
  const { pod, evictedAt, outcome, deadline, reading } = fate;
  if (evictedAt === undefined || outcome === 'unattributed') return undefined;
  return {
    pod: pod.name,
    uid: pod.uid,
    node: pod.node?.name ?? '',
    atMs: round(evictedAt),
    lagMs: lagOf(fate),
    ...(outcome === 'on-time' && (deadline?.readings.length ?? 0) > 1 && { timer: reading?.timer }),
    goneAfterMs: pod.goneAt === undefined ? null : round(pod.goneAt - evictedAt),
  };
}

function observedOf(fate: Fate, now: number): string {
  const { pod, evictedAt, outcome, deadline } = fate;
  if (outcome === 'never') return `still ${pod.phase.toLowerCase()} at ${inSeconds(now)}`;
  if (evictedAt === undefined) {
    const reprievedAt = Math.min(deadline?.withdrawn?.from ?? now, pod.deletedByUsAt ?? now);
    const how = reprievedAt === pod.deletedByUsAt ? 'the scenario deleted it' : 'its deadline was withdrawn';
    return `still there at ${inSeconds(reprievedAt)}, when ${how}`;
  }
  const lag = lagOf(fate);
  if (lag === null) return `evicted at ${inSeconds(evictedAt)}, with no deadline standing`;
  return `evicted at ${inSeconds(evictedAt)}, ${inWords(Math.abs(lag))} ${lag < 0 ? 'before' : 'after'} its deadline`;
}

export function violationOf(fate: Fate, now: number): Violation {
  const { pod, deadline, at } = fate;
  const windows = deadline?.readings.map(({ window }) => window) ?? [];
  const shown = windows.length > 2 ? windows.slice(0, 1) : windows;
  const expected = deadline
    ? `pod ${labelOf(pod)} ${shown.map(describeWindow).join(', or ')}, for ${formatTaint(deadline.spell.taint)}`
    : `pod ${labelOf(pod)} left running`;
  const observed = observedOf(fate, now);
  const kind = fate.outcome as Violation['kind'];
  return {
    kind,
    message: `expected ${expected}; ${observed}`,
    expected,
    observed,
    atMs: round(at),
    pod: pod.name,
    uid: pod.uid,
  };
}

export function assertionViolation({ subject, expected, observed, at, claim }: AssertionEntry): Violation {
  const whole = `${subject} ${expected}`.trim();
  const message = `expected ${whole}; ${observed}`;
  return { kind: 'assertion', message, expected: whole, observed, atMs: round(at), ...(claim && { uid: claim.uid }) };
}
