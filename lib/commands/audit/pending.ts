import { isObject } from '../../input/json.js';
import { formatTaint } from '../../model/kubernetes/taint.js';
import type { Toleration } from '../../model/kubernetes/toleration.js';
import { nameNodes, type Nodes, type Pool } from './nodes.js';
import { impactOn } from './taint-impact.js';
import { tolerationsFor } from './tolerated.js';
import { statusOf, type AuditedWorkload } from './workload.js';

export interface PendingPod {
  namespace: string;
  name: string;
  cause: 'taints' | 'selector' | 'gates' | 'starting' | 'other';
  explanation: string;
  missing: Toleration[];
}

export const NO_NODE = 'no node matches its node selector and affinity';

export function describeClosed(pools: readonly Pool[]): string {
  const each = pools.map(({ nodes, taints }) => `${taints.map(formatTaint).join(' and ')} on ${nameNodes(nodes)}`);
  return [...each.slice(0, 8), ...(each.length > 8 ? [`${each.length - 8} more sets of taints`] : [])].join('; ');
}

export function explainPending(workloads: readonly AuditedWorkload[], nodes: Nodes): PendingPod[] {
  return workloads
    .filter((pod) => pod.kind === 'Pod' && statusOf(pod).phase === 'Pending')
    .map((pod) => ({ namespace: pod.namespace, name: pod.name, missing: [], ...explain(pod, nodes) }));
}

/** Worked out from the nodes: from 1.34 the scheduler's message no longer names the taint. */
function explain(pod: AuditedWorkload, nodes: Nodes): Pick<PendingPod, 'cause' | 'explanation'> & Partial<PendingPod> {
  const { conditions, initContainerStatuses, containerStatuses } = statusOf(pod);
  if (pod.spec.nodeName) {
    const states = [initContainerStatuses, containerStatuses].flat().map((status) => status?.state?.waiting?.reason);
    const reason = states.find(Boolean);
    const explanation = `it is on ${pod.spec.nodeName} and has not started${reason ? ` (${reason})` : ''}`;
    return { cause: 'starting', explanation };
  }
  const { schedulable, blockers, closed } = impactOn(pod, nodes);
  if (blockers.length > 0) {
    const explanation = `it does not tolerate ${describeClosed(closed)}`;
    return { cause: 'taints', explanation, missing: tolerationsFor(blockers) };
  }
  if (!schedulable) return { cause: 'selector', explanation: NO_NODE };

  const gates = [pod.spec.schedulingGates].flat().filter(isObject);
  if (gates.length > 0) {
    return { cause: 'gates', explanation: `it waits for the gate ${gates.map(({ name }) => String(name)).join(', ')}` };
  }
  const said = [conditions].flat().find((condition) => condition?.type === 'PodScheduled')?.message;
  const explanation = [
    closed.length > 0 ? `taints close only some nodes to it (${describeClosed(closed)})` : 'no taint keeps it waiting',
    said ? `The scheduler says: ${said}` : 'No scheduler has answered yet',
  ];
  return { cause: 'other', explanation: explanation.join('. ') };
}
