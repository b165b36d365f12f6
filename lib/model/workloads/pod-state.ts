import { formatDuration, inSeconds } from '../../support/duration.js';
import { isAbout, shownName } from '../history/namespace-index.js';
import { operatorThatDeleted } from '../history/deleting-calls.js';
import { type NodeLife, type PodLife, tolerationsOf, wasEvictedByKubelet } from '../history/lives.js';
import { LEAST_START_MS } from '../history/kubelet-waits.js';
import type { Timeline } from '../history/timeline.js';
import { formatTaint } from '../kubernetes/taint.js';
import { secondsUnder } from '../kubernetes/toleration.js';
import { evictingTaintsOf } from '../rules/deadlines/evictors.js';
import { whyPending } from './pending-words.js';

const PODS_NAMED = 4;

/** Whether the scenario itself deleted the pod: by its name, with its workload, or by changing that workload. */
export function wasDeletedByScenario(pod: PodLife, timeline: Timeline): boolean {
  const { deletedAt, deletedByUsAt, evictedByUsAt, disruption, created } = pod;
  if (deletedAt === undefined || evictedByUsAt !== undefined) return false;
  if (deletedByUsAt !== undefined) return true;
  if (disruption) return false;
  // Before 1.26 no condition marks an eviction, and none marks an operator's. So under a taint that evicts, a rollout is
  // not taken to be the cause.
  const verbs = evictingTaintsOf(pod, timeline).length > 0 ? ['remove'] : ['remove', 'update'];
  return timeline.actionEntries.some(
    (action) =>
      isAbout(action, timeline.workloads.of(pod), timeline) &&
      verbs.includes(action.verb) &&
      action.at >= created.to &&
      action.at <= deletedAt,
  );
}

/** The words that follow the name of a pod that is being deleted. */
export function describeDeletion(pod: PodLife, timeline: Timeline): string {
  const isEviction = pod.evictedByUsAt !== undefined || !!pod.disruption || evictingTaintsOf(pod, timeline).length > 0;
  const how = wasDeletedByScenario(pod, timeline) ? 'deleted by the scenario' : isEviction ? 'evicted' : 'deleted';
  const operator = operatorThatDeleted(pod, timeline);
  return `was ${how}${operator && how !== 'deleted by the scenario' ? ` by operator ${operator}` : ''} at ${inSeconds(pod.deletedAt ?? timeline.now)}`;
}

/** The words that follow a pod's name, such as "is Running on worker-1". */
export function describePod(pod: PodLife, timeline: Timeline): string {
  const { node, phase, ready, trouble } = pod;
  if (wasEvictedByKubelet(pod))
    return `was evicted by its kubelet at ${inSeconds(pod.endedAt ?? timeline.now)} (${trouble ?? ''})`;
  if (pod.deletedAt !== undefined)
    return `${describeDeletion(pod, timeline)}${pod.goneAt === undefined ? ', and is still Terminating' : ''}`;
  const starting = phase === 'Pending' && whyStarting(pod, timeline);
  if (phase === 'Pending' || !node)
    return `is Pending, ${whyPending(pod, timeline)}${starting ? ` (${starting})` : ''}`;
  if (phase !== 'Running') return `has ended as ${phase}`;
  const running = `is Running on ${node.name}`;
  if (node.gone) return `${running}, which has been deleted`;
  if (node.ready !== 'True') return `${running}, which is not ready${whyItStays(pod, node)}`;
  const cause = trouble ?? whyStarting(pod, timeline);
  return ready ? running : `${running}, but is not ready${cause ? ` (${cause})` : ''}`;
}

function whyItStays(pod: PodLife, { standing }: NodeLife): string {
  const taints = standing.map(({ taint }) => taint).filter(({ effect }) => effect === 'NoExecute');
  const staysForEver =
    taints.length > 0 && taints.every((taint) => secondsUnder(tolerationsOf(pod), taint) === Infinity);
  return staysForEver ? ` (it tolerates ${taints.map(formatTaint).join(' and ')} with no time limit)` : '';
}

function whyStarting({ start }: PodLife, { now }: Timeline): string | undefined {
  if (!start || start.to <= now) return undefined;
  const askedMs = start.realMs - LEAST_START_MS;
  return askedMs > 0 ? `its probes, hooks and init containers need at least ${formatDuration(askedMs)}` : undefined;
}

/** A clause for each of the first few pods, and the number of the others. */
export function listPods(pods: readonly PodLife[], describe: (pod: PodLife) => string): string {
  const more = pods.length - PODS_NAMED;
  const clauses = pods.slice(0, PODS_NAMED).map((pod) => `${shownName(pod)} ${describe(pod)}`);
  return [...clauses, ...(more > 0 ? [`and ${more} more`] : [])].join('; ');
}
