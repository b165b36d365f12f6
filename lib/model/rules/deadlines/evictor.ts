import type { Caller } from '../../history/callers.js';
import type { Delays } from '../../history/delays.js';
import type { ActionEntry } from '../../history/entry.js';
import type { PodLife, TaintInterval } from '../../history/lives.js';
import type { Span } from '../../history/span.js';
import type { Timeline } from '../../history/timeline.js';
import type { KnownIssue } from '../../known-issue.js';
import type { Labels } from '../../kubernetes/selector.js';
import type { PlacedTaint, Taint } from '../../kubernetes/taint.js';
import type { Toleration } from '../../kubernetes/toleration.js';

/** What it is about a pod that decides how long it may stay. */
export interface PodTerms {
  tolerations?: readonly Toleration[];
  labels?: Labels;
  /** Its devices, each with the tolerations that its claim has for that device. */
  devices?: readonly { device: string; tolerations: readonly Toleration[] }[];
}

/** How long a pod may stay under one taint. */
export interface Stay {
  /** 0 for not at all, and `Infinity` for ever. */
  seconds: number;
  /** The evictor counts those seconds. Otherwise it evicts the pod without a timer. */
  tolerated: boolean;
  /** They count from the taint's arrival, also for a pod that came later. */
  fromTaint?: boolean;
  /** In place of the evictor's own. */
  precisionMs?: number;
}

/** An evictor first has to see a change. Later, when the pod is due, it has to delete it. */
export type Work = 'seeing' | 'deleting';

/** Whose work the deletion of a pod was. */
export interface Attribution {
  /** `unknown` and `doubtful` both may be an eviction on time. At any other time, `doubtful` is a gap in the evidence. */
  by: 'evictor' | 'other' | 'unknown' | 'doubtful';
  /** When the evictor sent the request that deleted it, where the rule goes by that too. */
  requestedAt?: number;
  /** That request was the last of several, which the evictor sends whatever has changed since the first. */
  beganEarlier?: boolean;
  /** Why it is `doubtful`. */
  doubt?: string;
}

/** One pod's history up to a time. */
export interface PodCase {
  pod: PodLife;
  timeline: Timeline;
  until: number;
  /** The longest that it, or an earlier pod of its name, may have waited for its turn. */
  backlogMs: number;
}

/** How messages speak of an evictor. */
export interface EvictorWords {
  /** In a sentence about its evictions. */
  name: string;
  /** Where it must be told from the other evictors. */
  fullName: string;
  /** As the sender of a call at the relay. */
  caller: string;
  /** What follows "evicted", with its space. */
  byWhom: string;
  /** The change to a pod that can set its timer anew. It follows "when". */
  edit: string;
}

/** A program that evicts pods because of taints. It is all that the rest of evictest knows about that program. */
export interface Evictor {
  /** Its calls in a history are `by` this. */
  id: Caller;
  words: EvictorWords;
  /** Its name in the settings and in results, if it is a user's operator. */
  operator?: string;
  /** The reason of the DisruptionTarget condition that it gives a pod, if it gives one. */
  reason: string | undefined;
  /** A restart of the controller manager restarts it. */
  isInControllerManager: boolean;
  /** Its timers are its own and not a pod's tolerations, so no time scale changes them. */
  hasOwnTimers: boolean;
  /** It evicts pods in the order in which they fell due. */
  evictsInTurn: boolean;
  /** The recorder counts other people's pods in its queue, and writes them into the history as a backlog. */
  hasRecordedBacklog: boolean;
  /** When the last taint came that it could wrongly evict this pod for, if that was during the history. */
  lastTaintAt(pod: PodLife, timeline: Timeline): number | undefined;
  /** How many other pods can have been due by `until`, by the room that is under this taint and others like it. */
  mostOtherPodsDue(taint: Taint | undefined, until: number, timeline: Timeline): number;
  /** The taints that reach a pod, in the order in which they arrived. `seenBy` says by when it has seen a change. */
  taintsOf(pod: PodLife, seenBy: (at: number) => number, timeline: Timeline): readonly TaintInterval[];
  /** The pod's terms when it was created, and after each change. */
  termsOf(pod: PodLife, timeline: Timeline): readonly (PodTerms & { since: Span })[];
  stayUnder(terms: PodTerms, taint: PlacedTaint): Stay;
  /** How much sooner than its deadline a pod may be evicted, because times are rounded. A `countsFrom` allows for that. */
  precisionMs: number;
  /** How often it looks at the cluster and at this pod's timer, if it does not react to each change. */
  pollMsFor?(pod: PodLife): number;
  /** It may hold a pod to terms that had already changed, until it has seen the change. */
  mayUseOldTerms: boolean;
  /** Whether the timer of a taint that went may run on for one that came just afterwards. */
  mayKeepTimer(earlier: Taint, next: Taint): boolean;
  /** The restarts after which it may count a timer from the beginning, in order. */
  restartsIn(timeline: Timeline): readonly Span[];
  /** The least rate at which it must evict pods that fall due together. Without one, such pods get no more time. */
  drainRateIn(timeline: Timeline): number | undefined;
  /** These stalls, and all else that can hold up this work for this pod. */
  delaysOf(work: Work, pod: PodLife, timeline: Timeline, stalls: Delays): Delays;
  /** Whether it keeps asking to evict the pod, and a disruption budget keeps refusing. */
  isBlocked(pod: PodLife, timeline: Timeline): boolean;
  /** It is asked only about a pod that the scenario did not delete. */
  attribute(pod: PodLife, timeline: Timeline): Attribution;
  /** The known bug that explains all that happened to the pod, of those for which `mayHave` is true. */
  explain(podCase: PodCase, mayHave: (issue: string) => boolean): string | undefined;
  /** The times by which a bug that such a program is known to have would evict a pod that is still there. */
  predict(podCase: PodCase): number[];
}

/** One of Kubernetes' own evictors, which are listed in `CONTROLLERS`. */
export interface EvictingController<Id extends Caller = Caller> extends Evictor {
  id: Id;
  reason: string;
  /** Its service account in kube-system. */
  account: string;
  /** Its user agent ends in one of these. */
  userAgents: readonly string[];
  knownIssues: readonly KnownIssue[];
  /** Whether the history has the objects that it acts on. */
  isJudgedIn(timeline: Timeline): boolean;
  /** Whether this write of a scenario can give it work. */
  isTestedBy(action: ActionEntry): boolean;
}

/** A controller without its known bugs, which are explained in terms of this. */
export type Behaviour<Id extends Caller> = Omit<EvictingController<Id>, 'knownIssues' | 'explain' | 'predict'>;
