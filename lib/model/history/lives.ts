import type { CallEntry, FaultAim, FaultKind, NodeEntry, RestartEntry, StallEntry } from './entry.js';
import type { Span } from './span.js';
import type { Taint } from '../kubernetes/taint.js';
import type { Toleration } from '../kubernetes/toleration.js';

/** Before recording began. */
export const LONG_AGO: Span = { from: -Infinity, to: 0 };

/** One stay of one taint on one node. */
export interface TaintInterval {
  taint: Taint;
  arrived: Span;
  removed?: Span;
  /** The node's count of updates at each end, which orders what the times cannot. */
  arrivedIn: number;
  removedIn?: number;
  ours: boolean;
  removedByUs?: boolean;
}

export interface NodeLife {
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
  /** When the scenario first made it fail, or deleted it. */
  failedByUsAt?: number;
  gone?: Span;
}

export interface PodLife {
  uid: string;
  name: string;
  namespace: string;
  owner?: string;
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
  tolerations: { since: Span; list: Toleration[] }[];
  /** The NoExecute taints that stood on its node in its time there. */
  taintIntervals: TaintInterval[];
  /** The DisruptionTarget reason that it bore when it was first seen being deleted, or bears now. */
  disruption?: string;
  /** When the relay saw the taint controller's DELETE. */
  deleteCallAt?: number;
  /** When the harness sent its own DELETE. */
  deletedByUsAt?: number;
  /** The first sight of `deletionTimestamp`, or of the deletion. */
  deletedAt?: number;
  phaseWhenDeleted?: string;
  goneAt?: number;
  confirmedAt?: number;
}

export interface FaultLife {
  kind: FaultKind;
  target: string;
  aim: FaultAim;
  armedAt: number;
  firedAt?: number;
  endedAt?: number;
  /** A restart that was seen, and not injected. It may have begun as early as `armedAt`. */
  observed?: RestartEntry['sign'];
}

export interface CallLife extends CallEntry {
  repliedAt?: number;
  status?: number;
}

/** A pod's name with enough of its UID to tell it from another pod of that name. */
export function labelOf(pod: { name: string; uid: string }): string {
  return `${pod.name} (${pod.uid.slice(0, 4)}…)`;
}

/** Whether the harness saw changes late during this stall. */
export function isBlind({ source }: StallEntry): boolean {
  return source === 'harness' || source === 'watch';
}

export function tolerationsOf(pod: PodLife): Toleration[] {
  return pod.tolerations.at(-1)?.list ?? [];
}

export function isAimedAt({ aim }: FaultLife, resource: CallEntry['resource'], name?: string): boolean {
  return (aim.resource ?? resource) === resource && (aim.name ?? name) === name;
}

/** The kinds that own their pods through another object, which they name after themselves. */
const OWNS_THROUGH: Record<string, string> = {
  Deployment: 'ReplicaSet',
  CronJob: 'Job',
  DeploymentConfig: 'ReplicationController',
};

/** Whether a pod is one of a workload's. The workload is given as `Kind/name`. */
export function belongsTo({ owner = '' }: PodLife, workload: string): boolean {
  const through = `${workload.replace(/^[^/]*/, (kind) => OWNS_THROUGH[kind] ?? '')}-`;
  return owner === workload || (owner.startsWith(through) && !owner.slice(through.length).includes('-'));
}
