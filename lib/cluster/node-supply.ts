import type { NodeReservation } from '../kube/undo/node-reservation.js';
import type { NodeHealth } from '../model/history/entry.js';
import type { NodeSize } from '../model/kubernetes/resources.js';
import type { Taint } from '../model/kubernetes/taint.js';
import type { SimulatedKubelet } from './simulated/kubelet.js';

/** What a node's pool gives it, from the start of a scenario to its end. */
export interface NodeTraits {
  labels: Record<string, string>;
  taints: Taint[];
  size?: NodeSize;
}

/** A node that one scenario has to itself. */
export interface ReservedNode {
  reservation: NodeReservation;
  simulated: boolean;
  /** Only if it is simulated. */
  kubelet?: SimulatedKubelet;
  /** Where it can be made to fail. */
  setHealth?: (health: NodeHealth) => Promise<void>;
  /** Once it has failed: why the controller, as the nodes are now, holds its NoExecute taint back. */
  whyNoTaint?: () => string | undefined;
}

export interface NodeRequest {
  nodes: readonly NodeTraits[];
  /** The scenario's namespace. Its nodes are labelled with it. */
  label: string;
  willFail: boolean;
  /** How many healthy simulated nodes to add beside those that will fail. As many again unless said. */
  spares?: number;
  signal: AbortSignal;
}

export interface NodeGrant {
  nodes: ReservedNode[];
  /** How many healthy nodes were added beside them. */
  spares?: number;
  /** Registers a further node, where that can be done. `onNamed` is called before the node exists. */
  add?: (traits: NodeTraits, onNamed: (name: string) => void, signal: AbortSignal) => Promise<ReservedNode>;
  /** Gives the nodes back as they were. A real node rests for `restMs` between its untaint and its next reservation. */
  release: (restMs: number) => Promise<void>;
}

/** Where scenarios get their nodes: simulated ones, or a cluster's workers. */
export interface NodeSupply {
  /** The most that one scenario can have. */
  capacity: number;
  canFail: boolean;
  reserve: (request: NodeRequest) => Promise<NodeGrant>;
}
