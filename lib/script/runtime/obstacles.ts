import type { PodSpec } from '../../input/pod-spec.js';
import type { PodLife } from '../../model/history/lives.js';
import { shownName } from '../../model/history/namespace-index.js';
import { isAboutUnboundClaim, type PendingCause, pendingCauseOf } from '../../model/workloads/pending.js';
import { describePendingCause } from '../../model/workloads/pending-words.js';
import { lastRefusalOf } from '../../model/workloads/refusals.js';
import { poolToDeclare } from '../../install/node-demands.js';
import type { ScenarioRuntime } from './runtime.js';
import { isPassingRefusal } from '../../install/admission.js';

/** Why a pod has not started. */
export interface Obstacle {
  /** A clause. */
  cause: string;
  /** Whole sentences. */
  advice?: string;
  /** How long it must last, while no other pod gets any further, to be taken for final. */
  patienceMs: number;
  /** The scenario's own taint, cordon, node failure or scheduling gate, which is what it sets out to test. */
  isIntended?: boolean;
}

/** For what the history itself shows. */
const CERTAIN_MS = 1000;
/** A controller tries again within milliseconds at first. */
const REFUSED_MS = 3000;
/** The scheduler's word stays on a pod until its next try, which is after 1, 2 and then 4 s. */
const SCHEDULER_MS = 5000;
/** A real volume may have to be made, or a Job may have yet to write a Secret. */
const VOLUME_MS = 30_000;

const GO_ON = 'If it is meant to be Pending, add "noWait: true" to the step, or "wait: false" in a script.';
const NO_VOLUME =
  "Check that the cluster has the claim's storage class, or a default one. With --simulated-nodes, it needs none.";
const MORE_NODES: Partial<Record<PendingCause['kind'], string>> = {
  'anti-affinity': 'Declare more nodes under "nodes".',
  'volume-affinity': 'Declare a pool with those labels under "nodes".',
};
const NO_OWN_VOLUME =
  'Its claim asks for a volume that is there already. Add a PersistentVolume of its class, size and access modes to the manifests.';

function kubeletObstacle(says: string): Obstacle {
  const advice = /Image/.test(says) ? 'Name an image that the nodes can get with --image.' : undefined;
  return { cause: says, advice, patienceMs: REFUSED_MS };
}

/** `spec` is that of the pod or of its template, where it is at hand. */
export function obstacleOf(runtime: ScenarioRuntime, pod: PodLife, spec: PodSpec = {}): Obstacle {
  const { timeline } = runtime;
  const pending = pendingCauseOf(pod, timeline);
  const cause = `pod ${shownName(pod)} is Pending, ${describePendingCause(pending)}`;
  const nodes = [...timeline.nodes.values()];
  const warning = (prefix: string) =>
    timeline.events.findLast(
      ({ object, namespace = runtime.namespace }) => namespace === pod.namespace && `${object}/`.startsWith(prefix),
    );

  if (pending.kind === 'kubelet') return kubeletObstacle(pending.says);
  if (pending.butForTaints.length > 0 || ['taints', 'cordon', 'gates', 'node-down', 'no-node'].includes(pending.kind))
    return { cause, patienceMs: Infinity, isIntended: true };
  if (pending.kind === 'volume-held') {
    if (pending.isNodeDown) return { cause, patienceMs: Infinity, isIntended: true };
    // A Job's pod gives the volume up when it ends.
    const patienceMs = pending.user?.owner?.startsWith('Job/') ? VOLUME_MS : REFUSED_MS;
    return { cause, advice: 'Pods on several nodes need a ReadWriteMany claim, or a claim each.', patienceMs };
  }
  if (pending.kind === 'starting') {
    if (pending.warning) return { cause, patienceMs: VOLUME_MS };
    const event = warning(`Pod/${pod.name}/`);
    const isFinal = event !== undefined && !['FailedScheduling', 'FailedAttachVolume'].includes(event.reason);
    return isFinal ? { cause: `${cause}: ${event.message}`, patienceMs: VOLUME_MS } : { cause, patienceMs: Infinity };
  }
  // A pod that is on its way out may be holding the place.
  const isPlaceHeld = nodes.some(({ left }) => left.some(({ goneAt }) => goneAt === undefined));
  if (pending.kind === 'waiting' || (isPlaceHeld && pending.kind !== 'labels')) return { cause, patienceMs: Infinity };

  const advice = [poolToDeclare(spec, nodes) ?? MORE_NODES[pending.kind], GO_ON].filter(Boolean).join(' ');
  if (pending.kind !== 'scheduler') return { cause, advice, patienceMs: CERTAIN_MS };
  const ofClaim = warning('PersistentVolumeClaim/');
  if (!isAboutUnboundClaim(pending.says)) return { cause, advice, patienceMs: SCHEDULER_MS };
  if (!runtime.hasRealNodes) return { cause, advice: NO_OWN_VOLUME, patienceMs: SCHEDULER_MS };
  return ofClaim
    ? { cause: `${cause}. ${ofClaim.object}: ${ofClaim.message}`, advice: NO_VOLUME, patienceMs: SCHEDULER_MS }
    : { cause, advice: NO_VOLUME, patienceMs: VOLUME_MS };
}

/** Why the API server last refused a workload's controller a pod. The workload is given as `Kind/name`, `within` a namespace. */
export function refusalOf(
  runtime: ScenarioRuntime,
  workload: string,
  within: string,
  since: number,
): Obstacle | undefined {
  const event = lastRefusalOf(workload, within, since, runtime.timeline);
  if (!event) return undefined;
  const cause = `the API server refuses its pods: ${event.message.replace(/^Error creating: /, '')}`;
  return { cause, patienceMs: isPassingRefusal(event.message) ? Infinity : REFUSED_MS };
}
