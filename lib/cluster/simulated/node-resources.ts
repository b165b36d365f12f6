import type { Pod } from '../../kube/objects.js';
import { placementOf } from '../../kube/placement.js';
import { EVICTED, type Pressure, PRESSURES } from '../../model/kubernetes/pressure.js';
import { formatAmount, type NodeSize, quantitiesOf, type Resources } from '../../model/kubernetes/resources.js';
import { blockingTaints } from '../../model/kubernetes/toleration.js';
import type { Failure } from './pod-status.js';

/** Of a node that was given no size. */
const CAPACITY = { cpu: '256', memory: '1Ti', 'ephemeral-storage': '1Ti', pods: '1000' };
/** That of system-cluster-critical. */
const CRITICAL_PRIORITY = 2_000_000_000;

const isCritical = ({ spec }: Pod) => (spec?.priority ?? 0) >= CRITICAL_PRIORITY;
/** Each new pod of a node is weighed against all its others. */
const requests = new WeakMap<Pod, Resources>();

function requestOf(pod: Pod, resource: string): number {
  if (!requests.has(pod)) requests.set(pod, { ...placementOf(pod.spec).requests, pods: 1 });
  return requests.get(pod)?.[resource] ?? 0;
}

/** A simulated node's size and what it is short of, and what its kubelet does about both. */
export class NodeResources {
  readonly pressures = new Set<Pressure>();

  constructor(
    private readonly kubeletVersion: string,
    private readonly size: NodeSize = {},
  ) {}

  status(ready: boolean): object {
    const time = new Date();
    const condition = (type: string, holds: boolean, reason: string) => {
      return { type, status: holds ? 'True' : 'False', reason, lastHeartbeatTime: time, lastTransitionTime: time };
    };
    const pressures = ['MemoryPressure', 'DiskPressure', 'PIDPressure'].map((type) =>
      condition(type, this.#conditions.includes(type), 'Simulated'),
    );
    const nodeInfo = { kubeletVersion: `v${this.kubeletVersion}`, operatingSystem: 'linux', architecture: 'amd64' };
    const conditions = [condition('Ready', ready, ready ? 'KubeletReady' : 'KubeletNotReady'), ...pressures];
    const capacity = { ...CAPACITY, ...quantitiesOf(this.size) };
    return { capacity, allocatable: capacity, conditions, nodeInfo };
  }

  /** Why the kubelet refuses a new pod. `admitted` gives those that it has. */
  refusalOf(pod: Pod, admitted: () => Pod[]): Failure | undefined {
    if (isCritical(pod)) return undefined;
    if (this.pressures.has('disk-pressure') || (this.pressures.has('memory-pressure') && needsFreeMemory(pod)))
      return {
        reason: EVICTED,
        message: `Pod was rejected: The node had condition: [${this.#conditions.join(' ')}].`,
      };
    // Only a pod that went past the scheduler can be too much.
    for (const [resource, amount] of Object.entries(this.size)) {
      const wanted = requestOf(pod, resource);
      const free = admitted().reduce((left, other) => left - requestOf(other, resource), amount);
      if (wanted > free + 1e-6) {
        const message = `Pod was rejected: it needs ${formatAmount(resource, wanted)}, and the node has ${formatAmount(resource, Math.max(0, free))} free.`;
        return { reason: `OutOf${resource}`, message };
      }
    }
    return undefined;
  }

  /**
   * Why the kubelet evicts a pod when this pressure begins. A real one takes the pods that use more than they request.
   * That is certain only of a pod that requests none.
   */
  evictionOf(pod: Pod, pressure: Pressure): Failure | undefined {
    const { resource } = PRESSURES[pressure];
    if (isCritical(pod) || requestOf(pod, resource) > 0) return undefined;
    return { reason: EVICTED, message: `The node was low on resource: ${resource}.` };
  }

  get #conditions(): string[] {
    return [...this.pressures].map((pressure) => PRESSURES[pressure].condition);
  }
}

function needsFreeMemory({ spec, status }: Pod): boolean {
  const isTolerated = blockingTaints(spec?.tolerations ?? [], [PRESSURES['memory-pressure'].taint]).length === 0;
  return status?.qosClass === 'BestEffort' && !isTolerated;
}
