import { type Deadline, deadlinesOf, firstBinding, mustGoBy, permitted, type Reading } from './deadlines.js';
import type { PodLife } from './lives.js';
import type { Patience } from './patience.js';
import { within } from './span.js';

const TAINT_MANAGER = 'DeletionByTaintManager';

/** What became of one pod, against its deadlines. */
export interface Fate {
  pod: PodLife;
  patience: Patience;
  deadlines: Deadline[];
  outcome: 'stayed' | 'deleted' | 'unattributed' | 'on-time' | 'early' | 'late' | 'never' | 'spurious';
  /** When it was seen to go, unless by the harness's own hand. */
  evictedAt?: number;
  /** When the outcome was plain. */
  at: number;
  /** What it is measured against. */
  deadline?: Deadline;
  reading?: Reading;
}

export function isWrong({ outcome }: Fate): boolean {
  return outcome === 'early' || outcome === 'late' || outcome === 'never' || outcome === 'spurious';
}

/** Rule 3: is there a reason to lay this deletion at the taint controller's door? */
function isAttributable(pod: PodLife): boolean {
  if (pod.disruption === TAINT_MANAGER || pod.deleteCallAt !== undefined) return true;
  const nodeLost = pod.node?.gone !== undefined;
  return pod.ours && !pod.owner && !pod.disruption && !nodeLost;
}

export function fateOf(pod: PodLife, patience: Patience, now: number): Fate {
  const deadlines = deadlinesOf(pod, patience);
  const evictedAt = pod.deletedByUsAt === undefined ? pod.deletedAt : undefined;
  const leftAt = pod.deletedByUsAt ?? pod.deletedAt;
  const fate = (outcome: Fate['outcome'], at: number, deadline?: Deadline, reading = deadline?.readings[0]): Fate => {
    return { pod, patience, deadlines, outcome, evictedAt, at, deadline, reading };
  };

  const binding = firstBinding(deadlines);
  if (binding && (leftAt ?? now) > mustGoBy(binding)) {
    const stillDue = leftAt === undefined && deadlines.some((other) => !other.withdrawn && mustGoBy(other) < now);
    return fate(stillDue ? 'never' : 'late', mustGoBy(binding), binding);
  }
  if (evictedAt === undefined) return fate(leftAt === undefined ? 'stayed' : 'deleted', leftAt ?? now, binding);

  // Of several windows that hold the eviction, the one that opened last is the likeliest cause.
  let cause: [Deadline, Reading] | undefined;
  for (const deadline of deadlines) {
    for (const reading of permitted(deadline, patience)) {
      const likelier = !cause || reading.due.from >= cause[1].due.from;
      if (likelier && within(reading.window, evictedAt)) cause = [deadline, reading];
    }
  }
  if (cause) return fate('on-time', evictedAt, ...cause);

  // A taint may have come and gone just before the recording began.
  const beforeOurTime = pod.initial && (evictedAt <= patience.reactBy(0) || deadlines.some(beganUnseen));
  if (beforeOurTime || !isAttributable(pod)) return fate('unattributed', evictedAt);

  const [next] = deadlines
    .filter(({ readings, since }) => readings.length > 0 && since.from <= evictedAt)
    .filter(({ withdrawn }) => (withdrawn?.to ?? Infinity) > evictedAt)
    .sort((a, b) => mustGoBy(a) - mustGoBy(b));
  if (next && evictedAt > mustGoBy(next)) return fate(next.optional ? 'unattributed' : 'late', evictedAt, next);
  return fate(next ? 'early' : 'spurious', evictedAt, next);
}

function beganUnseen({ since, readings }: Deadline): boolean {
  return since.from === -Infinity && readings.length > 0;
}
