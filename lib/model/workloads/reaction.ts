import { groupBy } from '../../support/group-by.js';
import { Delays } from '../history/delays.js';
import { goesOnInTurns } from '../history/kubelet-waits.js';
import { belongsTo, type PodLife } from '../history/lives.js';
import type { Timeline } from '../history/timeline.js';

/** A rollout takes several requests to make its first pod, and the controller's rate limit delays each. */
const ROLLOUT_BUDGETS = 4;

/** When the scenario last wrote, a node last got a taint, or one of these pods last came or went. */
export function lastChangeOf(pods: readonly PodLife[], { actionEntries, nodes }: Timeline): number {
  return [
    ...[...nodes.values()].map(({ taintIntervals }) => taintIntervals.at(-1)?.arrived.to ?? 0),
    ...pods.map(changedAt),
  ].reduce((last, at) => Math.max(last, at), actionEntries.at(-1)?.at ?? 0);
}

/** By when the controllers have reacted to the last change, as far as these pods go. */
export function reactionAt(pods: readonly PodLife[], timeline: Timeline): number {
  const { lagBudgetMs } = timeline.start;
  const stalls = Delays.ofStalls(timeline);
  return rolloutsOf(pods, timeline)
    .filter(({ at, own }) => own.every((pod) => changedAt(pod) < at))
    .reduce(
      (last, { at }) => Math.max(last, stalls.after(at, ROLLOUT_BUDGETS * lagBudgetMs)),
      stalls.after(lastChangeOf(pods, timeline), lagBudgetMs),
    );
}

/** By when a controller that waits for the `minReadySeconds` of one of these pods has taken its next step. */
export function nextTurnAt(pods: readonly PodLife[], timeline: Timeline): number {
  const { kubelets, workloads, start } = timeline;
  const awaited = pods.filter(({ nextTurn, ready, deletedAt }) => nextTurn && ready && deletedAt === undefined);
  const ends = [...groupBy(awaited, (pod) => workloads.of(pod))].flatMap(([workload, own]) => {
    if (kubelets.loops(workload) || !goesOnInTurns(workload)) return [];
    const turnAt = workload.pods.reduce((last, pod) => Math.max(last, changedAt(pod)), 0);
    return own.flatMap(({ nextTurn }) => (nextTurn ? (turnAt > nextTurn.from ? turnAt : nextTurn.to) : []));
  });
  const until = ends.reduce((last, at) => Math.max(last, at), -Infinity);
  return until === -Infinity ? until : Delays.ofStalls(timeline).after(until, start.lagBudgetMs);
}

/** Each time that the scenario changed a workload of these pods, with that workload's pods. */
export function rolloutsOf(
  pods: readonly PodLife[],
  { actionEntries, start }: Timeline,
): { at: number; own: PodLife[] }[] {
  return actionEntries
    .flatMap((action) =>
      action.verb === 'update'
        ? {
            at: action.at,
            own: pods.filter((pod) => belongsTo(pod, action.object, action.namespace ?? start.namespace)),
          }
        : [],
    )
    .filter(({ own }) => own.length > 0);
}

function changedAt({ created, deletedAt, goneAt }: PodLife): number {
  return goneAt ?? deletedAt ?? created.to;
}
