import type { NodeReservation } from '../kube/undo/node-reservation.js';
import type { NodeHealth } from '../model/history/entry.js';

/** A node that one scenario has to itself. */
export interface ReservedNode {
  reservation: NodeReservation;
  simulated: boolean;
  /** Where it can be made to fail. */
  setHealth?: (health: NodeHealth) => Promise<void>;
}

export interface NodeRequest {
  count: number;
  /** The scenario's namespace. Its nodes are labelled with it. */
  label: string;
  willFail: boolean;
  signal: AbortSignal;
}

export interface NodeGrant {
  nodes: ReservedNode[];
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
