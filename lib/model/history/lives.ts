import type {
  CallEntry,
  FaultAim,
  FaultEntry,
  FaultKind,
  MeanwhileEntry,
  NodeHealth,
  RestartEntry,
  StallEntry,
} from './entry.js';
import type { BudgetEntry, NodeEntry, NodeTraits, PodTraits, WorkloadEntry } from './object-entries.js';
import type { Deleter } from './deleters.js';
import { type Namespaced, shownName } from './namespace-index.js';
import type { Span } from './span.js';
import { EVICTED } from '../kubernetes/pressure.js';
import type { Labels } from '../kubernetes/selector.js';
import type { PlacedTaint } from '../kubernetes/taint.js';
import type { Toleration } from '../kubernetes/toleration.js';

/** Before recording began. */
export const LONG_AGO: Span = { from: -Infinity, to: 0 };

/** One stay of one taint on one node or device. */
export interface TaintInterval {
  taint: PlacedTaint;
  arrived: Span;
  removed?: Span;
  /** The node's count of updates at each end, which orders what the times cannot. */
  arrivedIn: number;
  removedIn?: number;
  ours: boolean;
  removedByUs?: boolean;
  /** The users, where a log names them. */
  appliedBy?: string;
  removedBy?: string;
  /** Tolerations count from this time, and not from when the pod met the taint. */
  countsFrom?: Span;
  /** It may or may not reach the pod, so it permits an eviction and demands none. */
  optional?: true;
}

export interface NodeLife extends NodeTraits {
  name: string;
  taintIntervals: TaintInterval[];
  standing: TaintInterval[];
  /** In the order in which they went. */
  removed: TaintInterval[];
  /** Bound here, and not yet being deleted. */
  pods: Set<PodLife>;
  /** Those that were, in the order in which they were seen to go. */
  left: PodLife[];
  ready: NodeEntry['ready'];
  updates: number;
  /** When the scenario asked for it, if it was not there from the start. */
  addedAt?: number;
  /** When the scenario first made it fail, or deleted it. */
  failedByUsAt?: number;
  /** Each time that the scenario made it fail or recover. */
  healthSet: { at: number; health: NodeHealth }[];
  /** Each time that the scenario cordoned or uncordoned it. */
  cordons: { at: number; cordoned: boolean }[];
  /** Each time that its Ready condition was seen to become Unknown. */
  foundSilentAt: number[];
  gone?: Span;
}

export interface PodLife extends Namespaced {
  uid: string;
  /** The controlling owner, as `Kind/name`. */
  owner?: string;
  ownerUid?: string;
  /** The controlling owner of its owner, then that one's, and so on. */
  higherOwners?: string[];
  pinnedTo?: string;
  /** Created by the harness itself. */
  ours: boolean;
  initial: boolean;
  created: Span;
  /** The last pod that had this name. */
  previous?: PodLife;
  node?: NodeLife;
  bound?: Span;
  phase: string;
  runningAt?: number;
  /** When its simulated kubelet began to start it, and when it is to be ready. Absent if it started at once. */
  start?: KubeletWait;
  /** The same for its preStop hook. It may be gone sooner, by force. */
  stop?: KubeletWait;
  /** When its controller, which waits for its `minReadySeconds`, will make or replace the next pod. */
  nextTurn?: Span;
  /** When it was first seen in the phase Succeeded or Failed. */
  endedAt?: number;
  /** Its Ready condition is true, it is not being deleted, and its node is there and is ready. */
  ready: boolean;
  /** Each change of `ready`. It begins as false. */
  readiness: { at: number; ready: boolean }[];
  /** The same, whatever became of its node. This is what a disruption budget goes by. */
  reportedReadiness: { at: number; ready: boolean }[];
  traits: PodTraits;
  /** When its labels were last seen to change. */
  relabelledAt?: number;
  /** The labels that it had before those in `traits`, oldest first. */
  formerLabels?: { labels?: Labels; changed: Span }[];
  unschedulable?: string;
  trouble?: string;
  tolerations: { since: Span; list: Toleration[] }[];
  /** The NoExecute taints that stood on its node in its time there. */
  taintIntervals: TaintInterval[];
  /** The DisruptionTarget reason that it bore when it was first seen being deleted, or bears now. */
  disruption?: string;
  /** When the relay saw the taint controller's DELETE. */
  deleteCallAt?: number;
  /** When the harness sent its own DELETE, or a request to the Eviction API that has not been refused. */
  deletedByUsAt?: number;
  /** The same, for the Eviction API alone. */
  evictedByUsAt?: number;
  /** When the harness sent its latest DELETE, even if the pod was being deleted already. */
  lastDeleteByUsAt?: number;
  /** The harness's requests to the Eviction API. */
  evictionRequests: EvictionRequest[];
  /** When the scenario ended its containers. */
  finishedByUsAt?: number;
  /** The first sight of `deletionTimestamp`, or of the deletion. */
  deletedAt?: number;
  /** Where a log shows it. */
  deleter?: Deleter;
  phaseWhenDeleted?: string;
  /** Its finalizers at each sight of it since then, if it had any. */
  finalizers?: { at: number; names: string[] }[];
  goneAt?: number;
  confirmedAt?: number;
}

export interface KubeletWait extends Span {
  /** Its length with no time scale. */
  realMs: number;
}

export interface EvictionRequest {
  sentAt: number;
  answeredAt?: number;
  refused?: true;
  status?: number;
}

/** What a user would call one workload: a Deployment and not its ReplicaSets. A bare pod is one too, of kind `Pod`. */
export interface WorkloadLife extends Namespaced {
  kind: string;
  /** When it, or its first pod, was first seen. */
  seenAt: number;
  /** Every pod that it has had. */
  pods: PodLife[];
  /** Each change in the number of its ready pods. It begins as 0. */
  readyCounts: { at: number; ready: number }[];
  /** What it wanted, over time. Empty if its object was not recorded. */
  specs: WorkloadEntry[];
}

export interface BudgetLife extends Namespaced {
  specs: BudgetEntry[];
}

export interface FaultLife extends Pick<FaultEntry, 'name' | 'call' | 'failure' | 'listedAt'> {
  kind: FaultKind;
  target: string;
  aim: FaultAim;
  armedAt: number;
  firedAt?: number;
  endedAt?: number;
  /** The change that its name asks for. It has no `to` until it has been made. */
  meanwhile?: { change: MeanwhileEntry['change']; from: number; to?: number };
  /** A restart that was seen, and not injected. It may have begun as early as `armedAt`. */
  observed?: RestartEntry['sign'];
}

export interface CallLife extends CallEntry {
  repliedAt?: number;
  status?: number;
  /** Of the object that it acted on, where the reply says. */
  repliedUid?: string;
  /** Its caller never got the reply. */
  replyLost?: true;
}

/** A pod's name with enough of its UID to tell it from another pod of that name. */
export function labelOf(pod: Pick<PodLife, 'name' | 'uid' | 'shownNamespace'>): string {
  return `${shownName(pod)} (${pod.uid.slice(0, 4)}…)`;
}

/** Whether the harness saw changes late during this stall. */
export function isBlind({ source }: StallEntry): boolean {
  return source === 'harness' || source === 'watch';
}

/** Whether the node is there, and is ready. */
export function isWorking(node?: NodeLife): boolean {
  return node?.ready === 'True' && !node.gone;
}

/** Such a pod is not deleted. It stays, in the phase Failed. */
export function wasEvictedByKubelet({ trouble }: PodLife): boolean {
  return trouble?.startsWith(`${EVICTED}:`) === true;
}

/** When it was deleted, or when its kubelet evicted it. */
export function removedAt(pod: PodLife): number | undefined {
  return wasEvictedByKubelet(pod) ? pod.endedAt : pod.deletedAt;
}

export function hasEnded({ phase }: PodLife): boolean {
  return phase === 'Succeeded' || phase === 'Failed';
}

/** It runs, and something keeps it from being ready. */
export function isCrashing({ phase, ready, trouble }: PodLife): boolean {
  return phase === 'Running' && !ready && !!trouble;
}

/** Its pods that are Pending or Running, and not being deleted. */
export function livePodsOf({ pods }: WorkloadLife): PodLife[] {
  return pods.filter((pod) => pod.deletedAt === undefined && !hasEnded(pod));
}

/** Whether pods of one workload were made from different templates. */
export function areOfSeveralRevisions(pods: readonly PodLife[]): boolean {
  const [first] = pods;
  const hashOf = ({ traits }: PodLife) => traits.labels?.['controller-revision-hash'];
  return !!first && pods.some((pod) => pod.owner !== first.owner || hashOf(pod) !== hashOf(first));
}

export function tolerationsOf(pod: PodLife): Toleration[] {
  return pod.tolerations.at(-1)?.list ?? [];
}

/** A pod, or the name of anything else. */
export type FaultTarget = string | Namespaced;

/** Without `operator`, it asks about the controller manager's calls and watches. */
export function isAimedAt(
  { aim }: FaultLife,
  resource: NonNullable<FaultAim['resource']>,
  target?: FaultTarget,
  operator?: string,
): boolean {
  const { name, namespace = aim.namespace } =
    typeof target === 'object' ? target : { name: target, namespace: undefined };
  const isNamed = (aim.name ?? name) === name && (aim.namespace ?? namespace) === namespace;
  return aim.operator === operator && (aim.resource ?? resource) === resource && isNamed;
}

/** Whether a pod is one of a workload's. The workload is given as `Kind/name`. */
export function belongsTo(pod: PodLife, workload: string, namespace?: string): boolean {
  return pod.namespace === namespace && (pod.owner === workload || !!pod.higherOwners?.includes(workload));
}
