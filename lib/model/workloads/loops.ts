import { isCrashing, livePodsOf, type NodeLife, type PodLife, tolerationsOf } from '../history/lives.js';
import { shownName } from '../history/namespace-index.js';
import type { Timeline } from '../history/timeline.js';
import { formatTaint, type Taint } from '../kubernetes/taint.js';
import { blockingTaints, secondsUnder } from '../kubernetes/toleration.js';
import type { Remark } from '../verdict.js';
import { nextDueAt } from '../waits.js';
import { replacementsOf } from './availability.js';
import { nodesOpenTo } from './pending.js';

/** Of two nodes that are alike, the scheduler takes the same one this often in a row once in a thousand times. */
const TURNS_BEYOND_CHANCE = 10;

/** The words that follow a pod's name, if it came to a node that evicts it, and its replacement will come there too. */
export function loopOf(pod: PodLife, timeline: Timeline): string | undefined {
  const [{ node, owner }, taint] = [pod, taintLandedOn(pod)];
  if (!node || !owner || !taint || nextDueAt(pod, timeline) === Infinity) return undefined;
  const workload = timeline.workloads.of(pod);
  if (nextDueAt(pod, timeline) > timeline.timeoutAt && !replacementsOf(workload).includes(pod)) return undefined;
  // The scheduler had not seen a taint that keeps it away.
  if (blockingTaints(tolerationsOf(pod), taintsOn(node)).length > 0) return undefined;

  const siblings = livePodsOf(workload).filter((other) => other !== pod);
  const countOn = (where: NodeLife) => siblings.filter((other) => other.node === where).length;
  const isSafe = (other: NodeLife) => other !== node && !taintsOn(other).some((one) => evictsLater(one, pod));
  const refuges = nodesOpenTo(pod, [...timeline.nodes.values()].filter(isSafe), timeline);
  const turns = turnsOf(workload.pods);
  const cause =
    refuges.length === 0
      ? 'it has no other node to go to'
      : refuges.every((other) => countOn(other) > countOn(node))
        ? 'the scheduler spreads the pods, and this node has the fewest'
        : turns >= TURNS_BEYOND_CHANCE && `the scheduler has chosen such a node ${turns} times in a row`;
  if (!cause) return undefined;
  return `is in an eviction loop: it was put on ${node.name}, whose taint ${formatTaint(taint)} it tolerates only for a time, and each new pod will be too, because ${cause}`;
}

/** Names each workload that ends with a pod which crashes again and again or can never be ready, unless a step did that. */
export function neverReady({ timeline }: { timeline: Timeline }): Remark[] {
  if (timeline.start.mode !== 'scenario') return [];
  const crashed = new Set(
    timeline.actionEntries.flatMap((action) => {
      const pod = action.verb === 'crash-loop' ? timeline.pods.get(action.uid) : undefined;
      return pod ? timeline.workloads.of(pod) : [];
    }),
  );
  return timeline.workloads.all.flatMap((workload) => {
    const pod = livePodsOf(workload).find(isCrashing);
    if (!pod || crashed.has(workload)) return [];
    const title = `${workload.kind} ${shownName(workload)}`;
    return { text: `${title} cannot become ready: ${pod.trouble ?? ''}.`, topic: `${title} is never ready` };
  });
}

function taintsOn({ standing }: NodeLife): Taint[] {
  return standing.map(({ taint }) => taint);
}

function evictsLater(taint: Taint, pod: PodLife): boolean {
  return taint.effect === 'NoExecute' && secondsUnder(tolerationsOf(pod), taint) !== Infinity;
}

/** A taint that was on its node before it was, and that it tolerates only for a time. */
function taintLandedOn(pod: PodLife): Taint | undefined {
  return pod.taintIntervals.find(
    ({ taint, arrived, removed }) => !removed && arrived.to <= (pod.bound?.to ?? 0) && evictsLater(taint, pod),
  )?.taint;
}

/** How many pods came to such a taint, each after the one before it had been evicted. */
function turnsOf(pods: readonly PodLife[]): number {
  let [turns, evictedAt] = [0, -Infinity];
  for (const pod of pods)
    if (pod.created.to >= evictedAt && taintLandedOn(pod)) [turns, evictedAt] = [turns + 1, pod.deletedAt ?? Infinity];
  return turns;
}
