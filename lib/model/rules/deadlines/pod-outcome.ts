import { type Deadline, deadlinesOf, firstBinding, mustGoBy, permitted, type AllowedWindow } from './deadlines.js';
import type { PodLife } from '../../history/lives.js';
import type { LagBudget } from './lag-budget.js';
import { within } from '../../history/span.js';

const TAINT_MANAGER = 'DeletionByTaintManager';

/** What became of one pod, against its deadlines. */
export interface PodOutcome {
  pod: PodLife;
  lagBudget: LagBudget;
  deadlines: Deadline[];
  kind: 'stayed' | 'deleted' | 'unattributed' | 'on-time' | 'early' | 'late' | 'never' | 'spurious';
  /** When it was seen to go, unless by the harness's own hand. */
  evictedAt?: number;
  /** When the outcome was plain. */
  at: number;
  /** What it is measured against. */
  deadline?: Deadline;
  allowed?: AllowedWindow;
}

export function isWrong({ kind }: PodOutcome): boolean {
  return kind === 'early' || kind === 'late' || kind === 'never' || kind === 'spurious';
}

/** Rule 3: is there a reason to lay this deletion at the taint controller's door? */
function isAttributable(pod: PodLife): boolean {
  if (pod.disruption === TAINT_MANAGER || pod.deleteCallAt !== undefined) return true;
  const nodeLost = pod.node?.gone !== undefined;
  return pod.ours && !pod.owner && !pod.disruption && !nodeLost;
}

export function outcomeOfPod(pod: PodLife, lagBudget: LagBudget, now: number): PodOutcome {
  const deadlines = deadlinesOf(pod, lagBudget);
  const evictedAt = pod.deletedByUsAt === undefined ? pod.deletedAt : undefined;
  const leftAt = pod.deletedByUsAt ?? pod.deletedAt;
  const outcome = (
    kind: PodOutcome['kind'],
    at: number,
    deadline?: Deadline,
    allowed = deadline?.windows[0],
  ): PodOutcome => {
    return { pod, lagBudget, deadlines, kind, evictedAt, at, deadline, allowed };
  };

  const binding = firstBinding(deadlines);
  if (binding && (leftAt ?? now) > mustGoBy(binding)) {
    const stillDue = leftAt === undefined && deadlines.some((other) => !other.withdrawn && mustGoBy(other) < now);
    return outcome(stillDue ? 'never' : 'late', mustGoBy(binding), binding);
  }
  if (evictedAt === undefined) return outcome(leftAt === undefined ? 'stayed' : 'deleted', leftAt ?? now, binding);

  // Of several windows that hold the eviction, the one that opened last is the likeliest cause.
  let cause: [Deadline, AllowedWindow] | undefined;
  for (const deadline of deadlines) {
    for (const allowed of permitted(deadline, lagBudget)) {
      const likelier = !cause || allowed.due.from >= cause[1].due.from;
      if (likelier && within(allowed.window, evictedAt)) cause = [deadline, allowed];
    }
  }
  if (cause) return outcome('on-time', evictedAt, ...cause);

  // A taint may have come and gone just before the recording began.
  const beforeOurTime = pod.initial && (evictedAt <= lagBudget.reactBy(0) || deadlines.some(beganUnseen));
  if (beforeOurTime || !isAttributable(pod)) return outcome('unattributed', evictedAt);

  const [next] = deadlines
    .filter(({ windows, since }) => windows.length > 0 && since.from <= evictedAt)
    .filter(({ withdrawn }) => (withdrawn?.to ?? Infinity) > evictedAt)
    .sort((a, b) => mustGoBy(a) - mustGoBy(b));
  if (next && evictedAt > mustGoBy(next)) return outcome(next.optional ? 'unattributed' : 'late', evictedAt, next);
  return outcome(next ? 'early' : 'spurious', evictedAt, next);
}

function beganUnseen({ since, windows }: Deadline): boolean {
  return since.from === -Infinity && windows.length > 0;
}
