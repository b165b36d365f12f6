import { formatTaint } from '../../../model/kubernetes/taint.js';
import { stepSource } from '../generate.js';
import { type HuntTarget, PLAIN_TIMING } from '../target.js';
import { KEYS, taintsOf } from './draft.js';
import { controllerMoves } from './moves.js';

/** Kubernetes' own taint controller. */
export const CONTROLLER: HuntTarget = {
  notices: [],
  // A cluster that has no faults to offer is still checked for the first.
  clusterNeeds: [false, true].map((faults) => ({ taints: taintsOf(KEYS).map(formatTaint), faults })),
  timing: PLAIN_TIMING,
  longestMs: 30_000,
  on({ cluster: { workers, controller } }) {
    const offer = { nodes: workers?.length ?? Infinity, faults: controller !== undefined };
    return stepSource(offer, (random) => controllerMoves(random, offer));
  },
};
