import { type FaultLife, isAimedAt, type PodLife } from '../../../history/lives.js';
import { firstMatch, secondsUnder } from '../../../kubernetes/toleration.js';
import type { Evictor } from '../evictor.js';

/** The reason of the DisruptionTarget condition that it gives a pod, from Kubernetes 1.26. */
export const OWN_REASON = 'DeletionByTaintManager';

/** The reason that the Eviction API gives. */
export const EVICTION_API_REASON = 'EvictionByEvictionAPI';

export const SETS_CONDITION_SINCE = '1.26.0';

/** How the taint controller should behave, and how its work is recognised. */
export const conduct: Omit<Evictor, 'explain' | 'predict'> = {
  taintsOf: (pod) => pod.taintIntervals,
  stayUnder: (tolerations, taint) => ({
    seconds: secondsUnder(tolerations, taint),
    tolerated: !!firstMatch(tolerations, taint),
  }),
  precisionMs: 0,

  deleterOf(pod) {
    if (pod.disruption === OWN_REASON || pod.deleteCallAt !== undefined) return 'evictor';
    if (pod.disruption) return 'other';
    // Nothing else has a reason to delete a bare pod of ours from a node that is still there.
    return pod.ours && !pod.owner && !pod.node?.gone ? 'evictor' : 'unknown';
  },

  canDelay: (fault, work, pod) =>
    work === 'seeing'
      ? holdsWatch(fault, 'pods', pod.name) || holdsWatch(fault, 'nodes', pod.node?.name)
      : holdsEviction(fault, pod),
};

export function holdsWatch(fault: FaultLife, resource: 'pods' | 'nodes', name?: string): boolean {
  const { kind } = fault;
  return kind === 'restart' || ((kind === 'hold-watch' || kind === 'cut-watch') && isAimedAt(fault, resource, name));
}

export function holdsCall(fault: FaultLife, pod?: string): boolean {
  return (fault.kind === 'hold-request' || fault.kind === 'hold-reply') && isAimedAt(fault, 'pods', pod);
}

/** A timer that is already running needs no watch, and each pod is deleted by itself. */
function holdsEviction(fault: FaultLife, pod: PodLife): boolean {
  const { kind, aim, firedAt = Infinity } = fault;
  if (kind === 'hold-watch' || kind === 'cut-watch') return false;
  // The reply to an earlier pod's DELETE gives no reason to keep the next pod of that name waiting.
  if (kind === 'hold-reply' && aim.method === 'DELETE' && pod.created.to > firedAt) return false;
  return isAimedAt(fault, 'pods', pod.name);
}
