import type { Taint } from '../../kubernetes/taint.js';
import type { Toleration } from '../../kubernetes/toleration.js';

/** How long a pod may stay under one taint. */
export interface Stay {
  /** 0 for not at all, and `Infinity` for ever. */
  seconds: number;
  tolerated: boolean;
}

/** A program that evicts pods because of taints. It is all that the deadline rule knows about that program. */
export interface Evictor {
  stayUnder(tolerations: readonly Toleration[], taint: Taint): Stay;
}
