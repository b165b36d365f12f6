import type { PodLife, WorkloadLife } from '../../../model/history/lives.js';
import type { Refusal } from './eviction-api.js';
import type { Holdup } from './holdups.js';

/** Is told of all that holds a rolling upgrade up. With one, the upgrade does not fail, and goes on to its last node. */
export interface Witness {
  /** Such a pod is not evicted. */
  leaves: (pod: PodLife) => boolean;
  /** Whether nothing more can happen that would let this pod go. */
  isHopeless: (pod: PodLife, refusal: Refusal) => boolean;
  /** These pods stay on the node. */
  blocked: (node: string, holdups: Holdup[]) => void;
  /** It lacks pods for as long as the node is cordoned. */
  waited: (node: string, workload: WorkloadLife) => void;
}
