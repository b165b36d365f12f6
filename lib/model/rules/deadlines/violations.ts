import { inSeconds, inWords } from '../../../support/duration.js';
import type { Clock } from '../../../support/moments.js';
import type { Timeline } from '../../history/timeline.js';
import type { Evictor } from './evictor.js';
import type { PodOutcome } from './pod-outcome.js';
import { labelOf } from '../../history/lives.js';
import type { Span } from '../../history/span.js';
import { formatPlacedTaint } from '../../kubernetes/device.js';
import { type Eviction, round, type Violation, violationFrom } from '../../verdict.js';

/** A request that takes effect sooner than this is not mentioned by itself. */
const PROMPT_MS = 100;

export function describeWindow({ from, to }: Span, evictor?: Evictor, clock: Clock = inSeconds): string {
  const when = from === -Infinity ? `before ${clock(to)}` : `between ${clock(from)} and ${clock(to)}`;
  return `evicted${evictor ? byWhom(evictor) : ''} ${when}`;
}

export function byWhom({ words }: Evictor): string {
  return words.byWhom;
}

export function toBeEvictedBy(evictor: Evictor): string {
  return byWhom(evictor) && ` to be evicted${byWhom(evictor)}`;
}

/** The true deadline lies somewhere in its span, so an eviction inside the span has no delay that we could measure. */
function lagOf({ allowed, evictedAt = 0, requestedAt = evictedAt }: PodOutcome): number | null {
  if (!allowed || allowed.due.from === -Infinity) return null;
  const { from, to } = allowed.due;
  return round(requestedAt < from ? requestedAt - from : Math.max(0, evictedAt - to));
}

/** How an eviction stands to its deadline. Of a timer that is older than the history, only the latest end is known. */
export function describeTiming(outcome: PodOutcome): string {
  const { kind, allowed, evictedAt = 0 } = outcome;
  if (!allowed) return 'though no taint required it';
  const lag = lagOf(outcome);
  if (lag !== null) return `${inWords(Math.abs(lag))} ${lag < 0 ? 'before' : 'after'} its deadline`;
  return kind === 'late'
    ? `at least ${inWords(evictedAt - allowed.due.to)} after its deadline`
    : 'by a timer that began before the history did';
}

export function evictionOf(outcome: PodOutcome): Eviction | undefined {
  const { pod, evictor, evictedAt, kind, deadline, allowed } = outcome;
  if (evictedAt === undefined || kind === 'unattributed') return undefined;
  return {
    pod: pod.name,
    uid: pod.uid,
    node: pod.node?.name ?? '',
    atMs: round(evictedAt),
    lagMs: lagOf(outcome),
    ...(evictor.operator && { operator: evictor.operator }),
    ...(deadline?.interval.taint.device && { device: deadline.interval.taint.device }),
    ...(kind === 'on-time' && (deadline?.windows.length ?? 0) > 1 && { timer: allowed?.timer }),
    goneAfterMs: pod.goneAt === undefined ? null : round(pod.goneAt - evictedAt),
    ...(pod.node?.simulated && { simulated: true }),
  };
}

function observedOf(outcome: PodOutcome, { now, clock }: Timeline): string {
  const { pod, evictor, evictedAt, requestedAt, kind, deadline } = outcome;
  if (kind === 'never') return `still ${pod.phase.toLowerCase()} at ${clock(now)}`;
  if (evictedAt === undefined) {
    const reprievedAt = Math.min(deadline?.withdrawn?.from ?? now, pod.deletedByUsAt ?? now);
    const how = reprievedAt === pod.deletedByUsAt ? 'the scenario deleted it' : 'its deadline was cancelled';
    return `still there at ${clock(reprievedAt)}, when ${how}`;
  }
  if (pod.deleter && pod.deleter.by !== 'taint-controller')
    return `still there at ${clock(evictedAt)}, when ${pod.deleter.user ?? 'someone else'} deleted it`;
  // A late pod may have been taken by someone else in the end.
  const by = kind === 'late' && requestedAt === undefined ? '' : byWhom(evictor);
  const wasHeld = kind !== 'late' && evictedAt - (requestedAt ?? evictedAt) > PROMPT_MS;
  const evicted = `evicted${by} at ${clock(evictedAt)}${wasHeld ? `, with a request that it sent at ${clock(requestedAt ?? 0)}` : ''}`;
  return `${evicted}, ${describeTiming(outcome)}`;
}

export function violationOf(outcome: PodOutcome, timeline: Timeline): Violation {
  const { pod, evictor, deadline, at } = outcome;
  const windows = deadline?.windows.map(({ window }) => window) ?? [];
  const shown = windows.length > 2 ? windows.slice(0, 1) : windows;
  const expected = deadline
    ? `pod ${labelOf(pod)} ${shown.map((window, index) => describeWindow(window, index === 0 ? evictor : undefined, timeline.clock)).join(', or ')}, for ${formatPlacedTaint(deadline.interval.taint)}`
    : `pod ${labelOf(pod)} left running`;
  const kind = outcome.kind as Violation['kind'];
  return violationFrom({
    kind,
    expected,
    observed: observedOf(outcome, timeline),
    atMs: round(at),
    pod: pod.name,
    uid: pod.uid,
    ...(evictor.operator && { operator: evictor.operator }),
  });
}
