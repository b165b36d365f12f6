import type { AssertionEntry } from '../history/entry.js';
import type { PodOutcome } from '../rules/deadlines/pod-outcome.js';
import type { Span } from '../history/span.js';
import type { Timeline } from '../history/timeline.js';

/** One violation and its history: a pod's wrong fate, or a failed assertion. Never the scenario's name. */
export interface Evidence {
  timeline: Timeline;
  fate?: PodOutcome;
  assertion?: AssertionEntry;
}

export interface Signature {
  matches: (evidence: Evidence) => boolean;
  /** When the bug would evict this pod. Settling waits for that, so that a timer kept too long is not taken for lost. */
  predicts?: (fate: PodOutcome, timeline: Timeline) => Span[];
}

export interface KnownIssue extends Signature {
  /** `kubernetes/kubernetes#N`, or `evictest/<slug>` where no upstream report exists. */
  id: string;
  title: string;
  cause: string;
  links: string[];
  /** The first release that has it, where that is known. */
  since?: string;
  /** The first fixed release of each minor version, oldest first. The last holds for all later versions too. */
  fixedIn: string[];
  /** Where the range of versions comes from, and so how far to trust it. */
  basis: string;
}
