import type { DeviceEntry, DeviceResource, TaintDeviceAction } from './device-entries.js';
import type { BudgetEntry, NodeEntry, PodEntry, WorkloadEntry } from './object-entries.js';
import type { RecordedOperator } from './operators.js';
import type { PodSelection } from './pod-selection.js';
import type { Span } from './span.js';
import type { Taint } from '../kubernetes/taint.js';
import type { VendorClaims } from '../claims.js';

export const HISTORY_FORMAT = 1;

/** The first entry: all that the judge needs besides what happened. */
export interface StartEntry extends VendorClaims {
  type: 'start';
  at: number;
  format: number;
  id: string;
  title: string;
  mode: 'scenario' | 'hunt' | 'watch' | 'explain';
  cluster: string;
  kubernetes: string;
  /** By the wall clock, for people. No verdict depends on it. */
  startedAt: string;
  lagBudgetMs: number;
  timeoutMs: number;
  /** Known issues that the scenario sets out to provoke. */
  provokes: string[];
  replay: string;
  suite?: string;
  repetition?: number;
  /** The least rate at which the controller must evict pods that fall due together. */
  drainPodsPerSecond?: number;
  /** The relay recorded every call of the taint controller about these pods, and every reply. */
  callsRecorded?: true;
  /** These controllers did not evict a test pod before the scenario began. */
  idleControllers?: ('node' | 'device')[];
  /** Every operator that was at work in the cluster. */
  operators?: RecordedOperator[];
  /** The quickest answer of the API server, where it is far away. */
  roundTripMs?: number;
  /** It is of a user's script, and so its advice is code and not a step. */
  isScript?: true;
  /** It has the pods' readiness, and the traits of pods and nodes. Earlier releases did not record those. */
  workloadsRecorded?: true;
  /** Only the pods of this name are judged, as `namespace/name`. The others show how busy the controller was. */
  onlyPod?: string;
}

export type NodeHealth = 'silent' | 'not-ready' | 'healthy';

export type Action =
  | { verb: 'taint'; node: string; add: Taint[]; remove: Taint[] }
  | TaintDeviceAction
  // A write that should make no difference, such as a new annotation.
  | { verb: 'touch'; object: string }
  | { verb: 'cordon' | 'uncordon' | 'delete-node'; node: string }
  // It is answered when the node is empty, or refused when the drain gives up. Its evictions are actions too.
  | { verb: 'drain'; node: string }
  | { verb: 'set-health'; node: string; health: NodeHealth }
  | { verb: 'create'; pod: string }
  | { verb: 'delete' | 'tolerate'; pod: string; uid: string }
  // One request to the Eviction API.
  | { verb: 'evict'; pod: string; uid: string }
  | { verb: 'finish'; pod: string; uid: string; exitCode: number }
  | { verb: 'apply' | 'update' | 'remove'; object: string };

/** The harness is about to send a write. */
export type ActionEntry = { type: 'action'; at: number; id: number } & Action;

/** The answer to an action. One with no answer may or may not have happened. */
export interface AckEntry {
  type: 'ack';
  at: number;
  id: number;
  refused?: true;
  /** The HTTP status of a refusal. The Eviction API answers 429 where a disruption budget forbids the eviction. */
  status?: number;
}

export interface EventEntry {
  type: 'event';
  at: number;
  /** `Kind/name`. */
  object: string;
  /** Given in a history that was read from logs. */
  namespace?: string;
  reason: string;
  message: string;
  /** The pod that this object's controller says it has deleted, as `namespace/name`. */
  deletedPod?: string;
}

export type FaultKind = 'hold-request' | 'hold-reply' | 'fail' | 'hold-watch' | 'cut-watch' | 'restart';

/** What a fault is aimed at. A field that is left out means all: a restart has none. */
export interface FaultAim {
  /** The program that it disturbs. Without this, that is the controller manager. */
  operator?: string;
  resource?: 'pods' | 'nodes' | DeviceResource;
  /** For rules, it is the device that they select, as `pool/device`. */
  name?: string;
  method?: string;
}

export interface FaultEntry {
  type: 'fault';
  at: number;
  id: number;
  fault: FaultKind;
  state: 'armed' | 'fired' | 'ended';
  /** For people: `DELETE of pod web-0`. */
  target: string;
  aim: FaultAim;
}

/** A call by the controller manager or an operator, as the relay received it. */
export interface CallEntry {
  type: 'call';
  at: number;
  method: string;
  resource: 'pods' | 'nodes';
  /** Empty in a DELETE of a whole collection. */
  name: string;
  /** Given where the history has several. */
  namespace?: string;
  /** Whether the caller was the cluster's taint controller rather than, say, a workload's. */
  byTaintController: boolean;
  /** The caller was the controller that evicts for the taints of devices. */
  byDeviceController?: true;
  /** The operator that made it. */
  operator?: string;
  /** A request to the Eviction API is a POST to `eviction`. */
  subresource?: string;
  /** Given where its reply is recorded too. */
  id?: number;
}

/** The relay passed on the reply to a call. */
export interface ReplyEntry {
  type: 'reply';
  at: number;
  id: number;
  status: number;
}

/** A restart of the controller manager that the harness did not cause. A later entry with the same id knows more. */
export interface RestartEntry {
  type: 'restart';
  at: number;
  id: number;
  /** What showed it: a new holder of its Lease, its registering the nodes again, its first list of the pods, or its log. */
  sign: 'lease' | 'nodes' | 'list' | 'log';
  /** The old one stopped no sooner than this. */
  from: number;
  /** Its last renewal of the Lease, if that was seen. */
  awayFrom?: number;
}

/** From `from` to `at` the harness, its API calls, its watches or an operator were held up, or the controller had a backlog. */
export interface StallEntry {
  type: 'stall';
  at: number;
  from: number;
  source: 'harness' | 'api' | 'watch' | 'backlog' | 'operator';
  /** In a backlog: how many pods of other people the controller has evicted so far. */
  pods?: number;
}

/** From `from` on, the history cannot be trusted to be the scenario's own, or whole. */
export interface DoubtEntry {
  type: 'doubt';
  at: number;
  from: number;
  cause: 'gap' | 'outage' | 'missed-step' | 'interference';
  reason: string;
}

/** The logs do not prove what the history shows of this pod. With no `uid`: they may lack whole pods. */
export interface UnprovenEntry {
  type: 'unproven';
  at: number;
  uid?: string;
  reason: string;
}

/** A disturbance did not meet a workload, only because of where the scheduler had put its pods. */
export interface MissEntry {
  type: 'miss';
  at: number;
  reason: string;
}

export interface AssertionEntry {
  type: 'assertion';
  at: number;
  /** The chai assertion's name, such as `evictedAfter`. */
  check: string;
  passed: boolean;
  subject: string;
  expected: string;
  observed: string;
  /** The pod that it is about, and when that pod was to go or to stay. */
  claim?: { uid: string; outcome: 'evicted' | 'stays'; window: Span };
  /** Of a failed one that waited for pods to be gone: the UIDs of those that were still there. */
  stillThere?: string[];
  /** The time that a failed one gave its state to come true and to stay true. */
  during?: Span;
  /** What `subject` and `expected` say, as data. A workload is `Kind/name`. */
  about?: { node?: string; taint?: Taint; workload?: string; field?: string; value?: number };
  /** The file and line of its step. */
  place?: string;
}

/** From here to the end, a workload must have this many ready pods. */
export interface KeepReadyEntry {
  type: 'keep-ready';
  at: number;
  /** `Kind/name`. With `selection`, it is only words for people. */
  workload: string;
  selection?: PodSelection;
  least: number;
  /** The file and line of its step. */
  place?: string;
}

/** From `from` to `at` the steps waited for a person. The timeout does not count that. */
export interface PauseEntry {
  type: 'pause';
  at: number;
  from: number;
}

/** The last step is done; the harness only watches from here on. */
export interface SettlingEntry {
  type: 'settling';
  at: number;
}

/** The harness waits only for the pods that are due by now. A looping workload would keep it waiting for ever. */
export interface CutoffEntry {
  type: 'cutoff';
  at: number;
}

/** A fresh read, not the watch, found these pods there and not being deleted. */
export interface ConfirmEntry {
  type: 'confirm';
  at: number;
  uids: string[];
}

/** A remark by the script, or a warning from the API server. */
export interface NoteEntry {
  type: 'note';
  at: number;
  text: string;
  /** It only helps to read this history, and is left out of a summary. */
  isAside?: true;
}

export interface EndEntry {
  type: 'end';
  at: number;
  outcome: 'completed' | 'error' | 'skipped' | 'interrupted';
  reason?: string;
}

/** One line of a history. `at` is milliseconds since its start, on the harness's monotonic clock. */
export type Entry =
  | StartEntry
  | NodeEntry
  | PodEntry
  | WorkloadEntry
  | BudgetEntry
  | DeviceEntry
  | ActionEntry
  | AckEntry
  | EventEntry
  | FaultEntry
  | CallEntry
  | ReplyEntry
  | RestartEntry
  | StallEntry
  | DoubtEntry
  | UnprovenEntry
  | MissEntry
  | AssertionEntry
  | KeepReadyEntry
  | PauseEntry
  | SettlingEntry
  | CutoffEntry
  | ConfirmEntry
  | NoteEntry
  | EndEntry;
