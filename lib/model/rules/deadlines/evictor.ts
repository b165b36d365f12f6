import type { FaultLife, PodLife, TaintInterval } from '../../history/lives.js';
import type { Timeline } from '../../history/timeline.js';
import type { Taint } from '../../kubernetes/taint.js';
import type { Toleration } from '../../kubernetes/toleration.js';

/** How long a pod may stay under one taint. */
export interface Stay {
  /** 0 for not at all, and `Infinity` for ever. */
  seconds: number;
  tolerated: boolean;
}

/** An evictor first has to see a change. Later, when the pod is due, it has to delete it. */
export type Work = 'seeing' | 'deleting';

/** One pod's history up to a time. */
export interface PodCase {
  pod: PodLife;
  timeline: Timeline;
  until: number;
  /** The longest that it, or an earlier pod of its name, may have waited for its turn. */
  backlogMs: number;
}

/** A program that evicts pods because of taints. It is all that the deadline rule knows about that program. */
export interface Evictor {
  /** The taints that reach a pod, in the order in which they arrived. */
  taintsOf(pod: PodLife): readonly TaintInterval[];
  stayUnder(tolerations: readonly Toleration[], taint: Taint): Stay;
  /** How much sooner than its deadline a pod may be evicted, because the evictor rounds its times. */
  precisionMs: number;
  /** Who deleted a pod, where the scenario did not. */
  deleterOf(pod: PodLife): 'evictor' | 'other' | 'unknown';
  canDelay(fault: FaultLife, work: Work, pod: PodLife): boolean;
  /** The known bug that explains all that happened to the pod, of those for which `mayHave` is true. */
  explain(podCase: PodCase, mayHave: (issue: string) => boolean): string | undefined;
  /** The times by which a known bug would evict a pod that is still there. */
  predict(podCase: PodCase): number[];
}
