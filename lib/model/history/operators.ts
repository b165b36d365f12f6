import { isSelectedBy, type Labels, type LabelSelector } from '../kubernetes/selector.js';
import { FENCE_KEY, formatTaint, NOT_READY, selects, type Taint, UNREACHABLE } from '../kubernetes/taint.js';
import { firstMatch, type Toleration } from '../kubernetes/toleration.js';

/** As the key of a timer's taint. It leaves out the taints of a failed node, and the fence. */
export const ANY_KEY = '*';

/** One item of an operator's `evicts`. */
export interface OperatorTimer {
  /** Without a value, it means the taint with any value. Without a taint, the timer starts when the node fails. */
  taint?: Taint;
  afterMs: number;
  /** Without one, it means every pod. */
  selector?: LabelSelector;
  /** It spares a pod that tolerates the taint. */
  unlessTolerated?: true;
  /** It is the node's timer, and counts from the taint also for a pod that came later. */
  perNode?: true;
  /** The operator looks at the cluster, and at this timer, only so often. */
  pollMs?: number;
  /** The operator may round the start of the timer down to a whole second. */
  wholeSeconds?: true;
}

/** A user's operator, as a history knows it. */
export interface RecordedOperator {
  name: string;
  evicts: OperatorTimer[];
  /** It ran behind the relay, which recorded each of its deletions of these pods, and each reply. */
  callsRecorded?: true;
}

/** A failed node is known by its NoSchedule taint, which follows the Ready condition with no rate limit. */
export function isStartedBy({ taint: wanted }: OperatorTimer, taint: Taint): boolean {
  const isOfFailure = taint.key === NOT_READY || taint.key === UNREACHABLE;
  if (!wanted) return isOfFailure && taint.effect === 'NoSchedule';
  if (wanted.key === ANY_KEY) return wanted.effect === taint.effect && !isOfFailure && taint.key !== FENCE_KEY;
  return selects(wanted, taint) && (!wanted.value || wanted.value === taint.value);
}

export function isFor({ selector = {} }: Pick<OperatorTimer, 'selector'>, labels: Labels = {}): boolean {
  return isSelectedBy(selector, labels);
}

/** Whether this taint starts the timer for such a pod. */
export function runsFor(
  timer: OperatorTimer,
  taint: Taint,
  { labels, tolerations = [] }: { labels?: Labels; tolerations?: readonly Toleration[] },
): boolean {
  return (
    isStartedBy(timer, taint) && isFor(timer, labels) && !(timer.unlessTolerated && firstMatch(tolerations, taint))
  );
}

/** What starts the timer. It continues the words "the timer on". */
export function triggerOf({ taint }: OperatorTimer): string {
  return taint ? formatTaint(taint) : 'a failed node';
}

/** Whether Kubernetes, or one of these operators, evicts pods for this taint. */
export function isEvicting(taint: Taint, operators: readonly RecordedOperator[] = []): boolean {
  return taint.effect === 'NoExecute' || operators.some(({ evicts }) => evicts.some((one) => isStartedBy(one, taint)));
}
