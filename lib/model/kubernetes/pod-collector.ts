// The pod garbage collector, a part of the controller manager. No flag changes its times.

/** It looks at all pods this often. */
export const COLLECTOR_PERIOD_MS = 20_000;

/** The pods of a deleted node stay for at least this long. */
export const ORPHANS_STAY_MS = 40_000;

/** It notices a deleted node in one round, waits for that time, and removes that node's pods in the next round. */
export const ORPHANS_GO_MS = ORPHANS_STAY_MS + 2 * COLLECTOR_PERIOD_MS;

/** On a node that is not ready, this taint lets it remove Terminating pods without their kubelet. */
export const OUT_OF_SERVICE = 'node.kubernetes.io/out-of-service';
