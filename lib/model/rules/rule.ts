import type { PodLife } from '../history/lives.js';
import type { Timeline } from '../history/timeline.js';
import type { MetKind, Violation } from '../verdict.js';

/** One thing that had to be true. */
export type Check = {
  /** When its answer was decided. */
  at: number;
  /** The pod that it is about, if it is about one. */
  pod?: PodLife;
} & (
  | { status: 'met'; kind: MetKind }
  | {
      status: 'violated';
      violation: Violation;
      /** The known bug that explains it, of those for which `mayHave` is true. */
      explain: (mayHave: (issue: string) => boolean) => string | undefined;
    }
  | { status: 'unobserved'; reason: string }
);

/** Turns a history into checks. It is given those of the rules before it, so that nothing is counted twice. */
export type Rule = (timeline: Timeline, earlier: readonly Check[]) => Check[];
