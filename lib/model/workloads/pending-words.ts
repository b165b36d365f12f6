import type { PodLife } from '../history/lives.js';
import { shownName } from '../history/namespace-index.js';
import type { Timeline } from '../history/timeline.js';
import { formatAmount } from '../kubernetes/resources.js';
import { CORDON, formatTaint, sameTaint } from '../kubernetes/taint.js';
import { type PendingCause, pendingCauseOf } from './pending.js';

/** The words that follow "is Pending, ", about one pod or about several. */
export function describePendingCause(cause: PendingCause, pods = 1): string {
  const { kind, butForTaints } = cause;
  if (kind === 'taints' || kind === 'cordon' || butForTaints.length === 0) return describeObstacle(cause, pods);
  const others = butForTaints.every((taint) => sameTaint(taint, CORDON))
    ? 'is cordoned'
    : `has ${butForTaints.map(formatTaint).join(', ')}, which is not tolerated`;
  return `${describeObstacle(cause, pods)}; a node that would fit ${others}`;
}

function describeObstacle(cause: PendingCause, pods: number): string {
  const [it, its, does, s] = pods === 1 ? ['it', 'its', 'does', 's'] : ['they', 'their', 'do', ''];
  switch (cause.kind) {
    case 'no-node':
      return 'as there is no node';
    case 'gates':
      return `as ${it} ${pods === 1 ? 'has' : 'have'} a scheduling gate`;
    case 'labels':
      return `as no node matches ${its} ${cause.of} ${cause.wanted.join(' or ')}`;
    case 'taints':
      return `as ${it} ${does} not tolerate ${cause.taints.map(formatTaint).join(', ')}`;
    case 'cordon':
      return `as every node that ${it} could run on is cordoned`;
    case 'room': {
      const amount = (value: number) => formatAmount(cause.resource, value);
      return `as ${it} request${s} ${amount(cause.requested)}, and no node that ${it} could run on has more than ${amount(cause.free)} free`;
    }
    case 'anti-affinity':
      return `as ${its} pod anti-affinity by ${cause.topologyKey} rules out every node that ${it} could run on`;
    case 'volume-affinity':
      return `as the volume of claim ${cause.claim} has the node affinity ${cause.wanted.join(' or ')}, which rules out every node that ${it} could run on`;
    case 'volume-held':
      return `as the volume of claim ${cause.claim} is ReadWriteOnce, and ${describeHolder(cause)}`;
    case 'scheduler':
    case 'kubelet':
      return `as the ${cause.kind} says: ${cause.says}`;
    case 'node-down':
      return `as ${its} node ${cause.node} is not ready`;
    case 'starting':
      return `as ${it} ${pods === 1 ? 'has' : 'have'} not yet started${cause.warning ? `: ${cause.warning}` : ''}`;
    case 'waiting':
      return `as the scheduler has not yet placed ${pods === 1 ? 'it' : 'them'}`;
  }
}

function describeHolder({ node, user, isNodeDown }: PendingCause & { kind: 'volume-held' }): string {
  if (user && !isNodeDown) return `pod ${shownName(user)} uses it on node ${node} (Multi-Attach error)`;
  const after = user ? `pod ${shownName(user)} is gone from that node` : 'its last pod there went';
  return `is still attached to the failed node ${node} (Multi-Attach error). Kubernetes frees it 6 minutes after ${after}, or when the node gets the out-of-service taint`;
}

/** Why one pod is Pending, in the words that follow "is Pending, ". */
export function whyPending(pod: PodLife, timeline: Timeline): string {
  return describePendingCause(pendingCauseOf(pod, timeline));
}
