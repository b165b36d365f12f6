import { labelOf, type PodLife } from '../../model/history/lives.js';
import type { Timeline } from '../../model/history/timeline.js';
import { affects } from '../../model/known-issues.js';
import { formatTaint } from '../../model/kubernetes/taint.js';
import { mustGoBy } from '../../model/rules/deadlines/deadlines.js';
import { nodeTaints } from '../../model/rules/deadlines/node-taints/evictor.js';
import { CONTROLLER_BUGS } from '../../model/rules/deadlines/node-taints/known-issues.js';
import type { PodOutcome } from '../../model/rules/deadlines/pod-outcome.js';
import type { Violation } from '../../model/verdict.js';
import { groupBy } from '../../support/group-by.js';
import { nameOf } from './history/observations.js';
import type { Incident } from './incident.js';

/** One time that the controller said "Cancelling deletion". */
export interface Cancellation {
  /** `namespace/name`. */
  pod: string;
  /** As the history counts, but it may be before its start. */
  at: number;
  harm: 'harmless' | 'not harmless' | 'cannot tell';
  why: string;
}

/** An Event's time may be rounded down to the second, and comes from another clock. */
const NEAR_MS = 3000;

export function cancellationsOf(
  incident: Incident,
  timeline: Timeline,
  outcomes: PodOutcome[],
  violations: Violation[],
): Cancellation[] {
  const { evidence, origin } = incident;
  const byName = groupBy(outcomes, ({ pod }) => nameOf({ namespace: pod.namespace, pod: pod.name }));
  const overdue = new Set(violations.flatMap(({ kind, uid }) => (kind === 'never' || kind === 'late' ? uid : [])));
  const events = evidence.events
    .filter(({ reason, message }) => reason === 'TaintManagerEviction' && message.startsWith('Cancelling deletion'))
    .flatMap(({ namespace, object, times }) =>
      times.map((at) => ({ pod: nameOf({ namespace, pod: object.replace('Pod/', '') }), at })),
    );
  const eventsOf = groupBy(events, ({ pod }) => pod);
  // The controller's log repeats its Events.
  const lines = evidence.controllerLines
    .flatMap(({ what, pod, at }) => (what === 'cancelled' && pod ? { pod, at } : []))
    .filter(({ pod, at }) => !eventsOf.get(pod)?.some((event) => Math.abs(event.at - at) < NEAR_MS));

  return [...events, ...lines]
    .filter(({ pod }) => (timeline.start.onlyPod ?? pod) === pod)
    .sort((a, b) => a.at - b.at)
    .map(({ pod, at }) => ({ pod, at: at - origin, ...harmOf(at - origin, byName.get(pod) ?? [], overdue, incident) }));
}

function harmOf(
  at: number,
  outcomes: PodOutcome[],
  overdue: ReadonlySet<string | undefined>,
  incident: Incident,
): Pick<Cancellation, 'harm' | 'why'> {
  const isNear = (moment = -Infinity) => Math.abs(moment - at) <= NEAR_MS;
  const present = outcomes.filter(
    ({ pod }) => pod.created.from <= at + NEAR_MS && (pod.goneAt ?? Infinity) >= at - NEAR_MS,
  );
  // An untaint withdraws nothing from a pod that has been deleted.
  const lifted = present
    .flatMap(({ pod: { deletedAt = Infinity }, deadlines }) =>
      deadlines.filter(({ withdrawn }) => withdrawn && withdrawn.from < deletedAt),
    )
    .find(
      ({ withdrawn, windows }) => windows.length > 0 && isNear(withdrawn?.to) && (withdrawn?.from ?? 0) <= at + 1000,
    );
  if (lifted)
    return { harm: 'harmless', why: `the pod no longer had to be evicted for ${formatTaint(lifted.interval.taint)}` };

  const isHit = ({ pod, evictor, deadline }: PodOutcome) =>
    evictor === nodeTaints &&
    overdue.has(pod.uid) &&
    !!deadline &&
    at <= (pod.deletedAt ?? Infinity) - NEAR_MS &&
    (at >= deadline.since.from ||
      isNear(pod.previous?.goneAt ?? pod.previous?.deletedAt) ||
      (at <= mustGoBy(deadline) && pod.initial));
  const lost = outcomes.find(isHit);
  if (lost)
    return { harm: 'not harmless', why: `pod ${labelOf(lost.pod)} was due afterwards, and was not evicted in time` };

  const open = outcomes.find(({ pod, doubt }) => doubt && (pod.deletedAt ?? Infinity) > at + NEAR_MS);
  if (open)
    return {
      harm: 'cannot tell',
      why: `the evidence does not show that pod ${labelOf(open.pod)} was evicted when it was due`,
    };
  const left = present.find(({ pod }) => (pod.deletedAt ?? Infinity) <= at + NEAR_MS);
  if (left)
    return { harm: 'harmless', why: `pod ${labelOf(left.pod)} had been deleted, and the controller dropped its timer` };
  const staying = outcomes.find((outcome) => isSeenNotDue(outcome, at, incident));
  if (staying) return { harm: 'harmless', why: `no taint requires the eviction of pod ${labelOf(staying.pod)}` };
  const evicted = present.find(({ kind }) => kind === 'on-time');
  if (evicted) return { harm: 'harmless', why: `pod ${labelOf(evicted.pod)} was evicted on time afterwards` };
  return { harm: 'cannot tell', why: 'the evidence does not show that pod and its node afterwards' };
}

function isSeenNotDue({ pod, kind, deadlines }: PodOutcome, at: number, { pods, nodes, origin }: Incident): boolean {
  const [facts, node] = [pods.get(pod.uid), nodes.get(pod.node?.name ?? '')];
  const createdAt = facts?.entries[0]?.from ?? -Infinity;
  if (!facts?.hasBody || !node || node.knownFrom === Infinity || createdAt > origin + at + NEAR_MS) return false;
  const isLater = (pod.deletedAt ?? Infinity) > at && node.unknown.every(({ to }) => to !== Infinity);
  return (
    isLater && kind !== 'on-time' && deadlines.every(({ windows, withdrawn }) => windows.length === 0 || withdrawn)
  );
}

/** What the controller's log says about pods on which there is no verdict. It never makes one. */
export function hintsOf({ evidence, origin }: Incident, { start, clock }: Timeline, outcomes: PodOutcome[]): string[] {
  const nameOfLife = ({ namespace, name }: PodLife) => nameOf({ namespace, pod: name });
  const judged = new Set(
    outcomes.filter(({ doubt, deadline }) => deadline && !doubt).map(({ pod }) => nameOfLife(pod)),
  );
  const { lostEviction } = CONTROLLER_BUGS;
  const lines = evidence.controllerLines.filter(
    ({ pod = '' }) => pod && !judged.has(pod) && (start.onlyPod ?? pod) === pod,
  );
  return [...groupBy(lines, ({ what, pod = '' }) => `${what} ${pod}`).values()].flatMap(([{ what, pod = '', at }]) => {
    if (what === 'deleting')
      return `The controller's log says that it tried to delete pod ${pod} at ${clock(at - origin)}.`;
    if (what !== 'already-queued') return [];
    const resembles = affects(lostEviction, start.kubernetes) || start.kubernetes === 'unknown';
    return `The controller's log says that it set no timer for pod ${pod} at ${clock(at - origin)}, as it still had one for that name.${resembles ? ` That resembles ${lostEviction.id} (${lostEviction.title}), but does not prove it.` : ''}`;
  });
}
