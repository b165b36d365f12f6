import { inSeconds } from '../../support/duration.js';
import type { ActionEntry } from '../history/entry.js';
import { type NodeLife, type PodLife, tolerationsOf } from '../history/lives.js';
import type { Timeline } from '../history/timeline.js';
import { selectsNode } from '../kubernetes/placement.js';
import { CORDON, formatTaint, sameTaint, type Taint } from '../kubernetes/taint.js';
import { blockingTaints, tolerates } from '../kubernetes/toleration.js';

// What was the scheduler's own choice, and what the scenario had arranged.

/** A pod that was created with its node has one span for both. */
export function wasScheduled({ bound, created }: PodLife): boolean {
  return bound !== undefined && bound !== created;
}

/** The pods that had a node at this time, and had neither ended nor been deleted. */
export function placedAt(pods: readonly PodLife[], at: number): PodLife[] {
  return pods.filter(
    (pod) => (pod.bound?.to ?? Infinity) <= at && (pod.deletedAt ?? Infinity) > at && (pod.endedAt ?? Infinity) > at,
  );
}

/** Whether the scheduler could as well have put this pod on that node, as far as the history shows. */
export function couldHaveBeenOn(pod: PodLife, node: NodeLife): boolean {
  const { traits, created, bound } = pod;
  if (!bound || !wasScheduled(pod) || pod.pinnedTo || !selectsNode(traits, node)) return false;
  if ((node.gone?.from ?? Infinity) <= bound.to || (node.addedAt ?? 0) > bound.to) return false;
  const isTooBig = Object.entries(traits.requests ?? {}).some(([name, need]) => need > (node.allocatable[name] ?? 0));
  const avoided = (where: NodeLife) =>
    [created.to, bound.to].flatMap((at) => closuresOf(where, at)).filter(({ taint }) => repels(taint, pod));
  const isSoft = ({ taint }: Closure) => taint.effect === 'PreferNoSchedule';
  const [there, here] = [avoided(node), pod.node ? avoided(pod.node).filter(isSoft) : []];
  return !isTooBig && there.every(isSoft) && there.length <= here.length;
}

/**
 * The first pod that the scheduler put on a node which an earlier step had closed to it, within a lag budget. The
 * scheduler had not seen that step yet, so what follows is another test than the one that was written.
 */
export function misplacedPod(timeline: Timeline): { from: number; reason: string } | undefined {
  const { pods, actionEntries, start } = timeline;
  if (actionEntries.length === 0) return undefined;
  for (const pod of pods.values()) {
    const { node, created, bound } = pod;
    if (!node || !bound || !wasScheduled(pod)) continue;
    const isUnseen = ({ taint, since, isOurs }: Closure) =>
      isOurs &&
      taint.effect !== 'PreferNoSchedule' &&
      bound.to - since < start.lagBudgetMs &&
      repels(taint, pod) &&
      closuresOf(node, bound.to).some((later) => later.since === since) &&
      actionEntries.some((action) => action.at > since && action.at <= created.to && makesPods(action));
    const closure = closuresOf(node, created.to).find(isUnseen);
    if (!closure) continue;
    const what = sameTaint(closure.taint, CORDON) ? 'its cordon' : `its taint ${formatTaint(closure.taint)}`;
    const reason = `the scheduler put pod ${pod.name} on ${node.name} at ${inSeconds(bound.to)}, before it had seen ${what}`;
    return { from: created.to, reason };
  }
  return undefined;
}

function makesPods({ verb }: ActionEntry): boolean {
  return ['create', 'apply', 'update', 'delete', 'evict'].includes(verb);
}

interface Closure {
  taint: Taint;
  since: number;
  isOurs: boolean;
}

/** The taints of a node at a time. The scheduler reads a cordon itself, so its taint comes and goes too late to count. */
function closuresOf(node: NodeLife, at: number): Closure[] {
  const cordoning = node.cordons.findLast((one) => one.at <= at);
  const closures = node.taintIntervals
    .filter(({ arrived, removed }) => arrived.to <= at && at < (removed?.to ?? Infinity))
    .filter(({ taint }) => !cordoning || !sameTaint(taint, CORDON))
    .map(({ taint, arrived, ours }): Closure => ({ taint, since: arrived.to, isOurs: ours }));
  return cordoning?.cordoned ? [...closures, { taint: CORDON, since: cordoning.at, isOurs: true }] : closures;
}

function repels(taint: Taint, pod: PodLife): boolean {
  const tolerations = tolerationsOf(pod);
  if (taint.effect !== 'PreferNoSchedule') return blockingTaints(tolerations, [taint]).length > 0;
  return !tolerations.some((toleration) => tolerates(toleration, taint));
}
