import type { NodeState } from '../../../kube/objects.js';
import type { PodState } from '../../../kube/recorder/pod-state.js';
import type {
  ClaimEntry,
  DeviceClassEntry,
  SliceEntry,
  TaintRuleEntry,
} from '../../../model/history/device-entries.js';
import type { EventEntry } from '../../../model/history/entry.js';
import type { BudgetEntry, WorkloadEntry } from '../../../model/history/object-entries.js';
import type { Span } from '../../../model/history/span.js';
import type { Taint } from '../../../model/kubernetes/taint.js';

// What is kept of the user's files. Each time is in milliseconds since 1970, by the clock of the program that wrote it.
// Equal parts of records are shared, so nothing may change them.

/** All that was read. */
export interface Found {
  /** At least one. */
  clusters: Evidence[];
  /** With several clusters: the logs and Events that are not seen to be of one of them, and prove nothing alone. */
  unused: Source[];
  /** What could not be read, each as `place: cause. Way out.` */
  problems: string[];
  /** How many files held nothing of use. */
  otherFiles: number;
}

/** What the files show of one cluster. */
export interface Evidence {
  /** As in its sources, if one of them names it. */
  cluster?: string;
  /** In the order in which they were read. */
  sources: Source[];
  /** One for each request, whatever its stages and however many files repeat it. In order of `at`. */
  requests: AuditedRequest[];
  /** An object is here once for each file that has it. */
  nodes: Dumped<NodeRecord>[];
  pods: Dumped<PodRecord>[];
  /** From dumps and from the bodies in audit logs: the last state of each. In order of `firstAt`. */
  events: EventRecord[];
  /** In order of `at`. */
  controllerLines: ControllerLine[];
  /** The most trustworthy first. */
  versions: VersionSign[];
}

export type Source = AuditSource | DumpSource | ControllerLogSource;

interface SourceFile {
  /** The path, followed by the path within each archive: `logs.tar.gz/master-0/audit.log`. */
  file: string;
  /** The cluster that a cloud's envelope names, such as `acme/us-east1/prod`. */
  cluster?: string;
  /** From its first entry to its last. For a dump, the latest time in it, as both ends. */
  covers?: Span;
  /** Some of it could not be read or was not exported, or its archive lacks other files. `problems` says why. */
  incomplete?: true;
}

/** What one API server logged in one file. */
export interface AuditSource extends SourceFile {
  kind: 'audit-log';
  envelope: 'file' | 'openshift' | 'eks' | 'aks' | 'gke';
  /** The node, log stream or pod that the envelope names. A plain file names none. */
  server?: string;
  /** All of its entries, also the reads that were not kept. */
  entries: number;
  /** Its successful writes of nodes and pods, and how many of those show the object. */
  writes: number;
  writesWithBodies: number;
  /** From 1.26, each API server renews a Lease of its own every 10 s. These are the names of those that it has. */
  serverLeases: string[];
  /** Where it has no entry at all for more than 10 s. */
  silences: Span[];
  /** Where the server was slow to answer a request about one object, or stopped logging for a moment. */
  stalls: Span[];
  /** Where entries were lost to damage. An end that is not known is infinite. */
  losses: Span[];
}

export interface DumpSource extends SourceFile {
  kind: 'dump';
  nodes: number;
  pods: number;
  events: number;
  /** When the collection of its bundle began and ended, if the bundle says so. */
  collected?: Span;
}

export interface ControllerLogSource extends SourceFile {
  kind: 'controller-log';
  /** Its lines have no year and no zone. They are taken as UTC, in the year that fits the other sources. */
  zoneUnknown?: true;
}

/**
 * These requests are kept:
 * - every write of a node or a pod, or of one of their subresources, except `exec` and the like;
 * - the GET of a pod by the node controller or the device taint controller, with which each attempt to evict it begins;
 * - the controller manager's lists and watches of all nodes and all pods, which it begins anew at each start;
 * - the node controller's writes of Events, and the requests for its token;
 * - the writes of the controller manager's Lease, but of those that change nothing only one in a second;
 * - the DELETE of a namespace;
 * - every write of a ResourceSlice, a DeviceTaintRule, a ResourceClaim or a DeviceClass;
 * - the writes of workloads and disruption budgets that have a body, without those of their status.
 * Dry runs are left out.
 */
export interface AuditedRequest {
  source: AuditSource;
  /** When the server received it. GKE gives that only for a slow request. For others it is `answeredAt`. */
  at: number;
  /** Missing if the log has no answer. For a watch, when the answer began. */
  answeredAt?: number;
  /** A watch that begins with all the objects, in place of a list, counts as a list. */
  verb: 'create' | 'update' | 'patch' | 'delete' | 'deletecollection' | 'get' | 'list' | 'watch';
  /** In the plural, as in a URL: `pods`. */
  resource: string;
  subresource?: string;
  namespace?: string;
  /** Missing for a collection, and for a create with a generated name that was logged with no body. */
  name?: string;
  /** From the entry itself, or from a precondition or a binding in the request. */
  uid?: string;
  /** Whose rights were used: the impersonated user, if there is one. */
  user: string;
  /** Who impersonated `user`. */
  impersonator?: string;
  /** The user agent. */
  agent?: string;
  fieldManager?: string;
  /** The version from which a list or a watch was asked for. It is empty if none was named. */
  resourceVersion?: string;
  /** A `deletecollection` that has a label selector or a field selector. */
  selective?: true;
  /** The HTTP status. Missing if the log has no answer: the request may or may not have been carried out. */
  status?: number;
  /** The answer has `retryAfterSeconds`. */
  asksToWait?: true;
  /** What a DELETE or an eviction asked for. */
  gracePeriodSeconds?: number;
  /** The node that a binding names. */
  boundTo?: string;
  /** The holder of the Lease after this write. It is empty if the leader stepped down. */
  holder?: string;
  /** The object after a successful write, if its body was logged. */
  node?: NodeRecord;
  pod?: PodRecord;
  workload?: Omit<WorkloadEntry, 'at'> | Omit<BudgetEntry, 'at'>;
  /** What a successful `deletecollection` of pods answered. */
  pods?: PodRecord[];
  /** What a successful write in `resource.k8s.io` answered: one object, or those of a `deletecollection`. */
  devices?: DeviceRecord[];
  /** It writes a DeviceTaintRule, or a ResourceSlice that is seen to have a NoExecute taint. */
  taintsDevices?: true;
}

export interface ObjectRecord {
  /** As a number, to order the writes of one object. */
  resourceVersion?: number;
  /** To the second, as are all times within an object. */
  createdAt?: number;
}

export interface NodeRecord extends ObjectRecord {
  uid?: string;
  state: NodeState;
  /** The taints that have `timeAdded`. */
  taintTimes: { taint: Taint; addedAt: number }[];
  /** The last change of its Ready condition. */
  readyChangedAt?: number;
}

export interface PodRecord extends ObjectRecord {
  /** As the recorder makes it, but `trouble` is only the reason, since a kubelet's message can quote a command. */
  state: PodState;
  /** When its PodScheduled condition became true. */
  scheduledAt?: number;
  /** When it was first deleted: `deletionTimestamp` less the grace period. */
  deletedAt?: number;
  deletionGracePeriodSeconds?: number;
  /** When its DisruptionTarget condition became true. */
  disruptedAt?: number;
  /** How many ResourceClaims it has, if any. */
  claims?: number;
  hasFinalizers?: true;
}

export type DeviceState =
  Omit<SliceEntry, 'at'> | Omit<TaintRuleEntry, 'at'> | Omit<ClaimEntry, 'at'> | Omit<DeviceClassEntry, 'at'>;

export interface DeviceRecord extends ObjectRecord {
  uid?: string;
  state: DeviceState;
  isDeleting?: true;
  hasFinalizers?: true;
}

export type Dumped<T> = T & { source: DumpSource };

/** Kept if its reason is TaintManagerEviction, RegisteredNode, NodeNotReady, Killing, Preempted or SuccessfulDelete. */
export interface EventRecord extends Omit<EventEntry, 'type' | 'at'> {
  source: Source;
  /** Of the object that it is about. */
  namespace?: string;
  uid?: string;
  /** Exact if it could be taken from the Event's name, and otherwise to the second. */
  firstAt: number;
  lastAt: number;
  count: number;
  /** The times at which it is known to have happened, in order. An audit log shows more of them than a dump. */
  times: number[];
}

export interface ControllerLine {
  source: ControllerLogSource;
  at: number;
  /**
   * - `deleting`: a timer fired, or a pod that tolerates nothing is deleted.
   * - `cancelled`: the Event "Cancelling deletion", as the log repeats it.
   * - `already-queued`: "Trying to add already existing work", so a new timer was dropped.
   * - `started`: the taint controller started, so every timer began again.
   */
  what: 'deleting' | 'cancelled' | 'already-queued' | 'started';
  /** `namespace/name`. */
  pod?: string;
}

export interface VersionSign {
  /** As in `1.27.6`, without a vendor's suffix. */
  kubernetes: string;
  /** Whose version it is. A kubelet may be older than the control plane. */
  of: 'controller-manager' | 'api-server' | 'kubelet';
  file: string;
  cluster?: string;
}
