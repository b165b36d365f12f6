import type { Placement } from '../kubernetes/placement.js';
import type { Resources } from '../kubernetes/resources.js';
import type { Labels, LabelSelector } from '../kubernetes/selector.js';
import type { Taint } from '../kubernetes/taint.js';
import type { Toleration } from '../kubernetes/toleration.js';
import type { Deleter } from './deleters.js';

// The entries that show an object of the cluster as a watch showed it.

/** Recorded whenever one of these fields changed. */
export interface NodeEntry {
  type: 'node';
  at: number;
  /** From a log: the change was made no sooner than this. */
  from?: number;
  /** From a log: who made the change. */
  user?: string;
  node: string;
  taints: Taint[];
  ready: 'True' | 'False' | 'Unknown';
  /** Given at first sight and when they change. */
  traits?: NodeTraits;
  /** It was already so when recording began. */
  initial?: true;
  gone?: true;
}

export interface NodeTraits {
  labels: Labels;
  allocatable: Resources;
  /** It has no kubelet: the harness plays that part. */
  simulated?: true;
}

/** Recorded whenever one of these fields changed. */
export interface PodEntry {
  type: 'pod';
  at: number;
  /** From a log: the change was made no sooner than this. */
  from?: number;
  uid: string;
  pod: string;
  namespace: string;
  node?: string;
  phase: string;
  /** Its Ready condition is true, and it is not being deleted. */
  ready?: true;
  /** Given at first sight and when they change. */
  tolerations?: Toleration[];
  /** Given at first sight and when they change. */
  traits?: PodTraits;
  /** The controlling owner, as `Kind/name`. */
  owner?: string;
  /** The one node that its affinity allows, as a DaemonSet sets it. */
  pinnedTo?: string;
  /** The reasons that the scheduler gives for finding no node, except taints and labels. */
  unschedulable?: string;
  /** Why the kubelet will not run it. */
  trouble?: string;
  /** The reason of its DisruptionTarget condition. */
  disruption?: string;
  deleting?: true;
  /** Given only while it is being deleted. */
  finalizers?: string[];
  /** From a log: who deleted it. */
  deleter?: Deleter;
  gone?: true;
  initial?: true;
}

export interface PodTraits extends Placement {
  labels?: Labels;
  gracePeriodSeconds?: number;
  preStop?: true;
  /** A readiness or startup probe decides when it is ready. */
  probe?: true;
  /** Its PodGroup, and the names of the pod's ResourceClaims. A claim may be reserved for the whole group. */
  group?: { name: string; claims: string[] };
}

/** An object that keeps pods running, whenever what it wants changed. */
export interface WorkloadEntry {
  type: 'workload';
  at: number;
  /** `Kind/name`. */
  object: string;
  namespace: string;
  /** How many pods it wants at a time. A DaemonSet has `template` instead. */
  replicas?: number;
  /** Of a Job: how many pods must succeed. */
  completions?: number;
  /** Of a Job: it has failed, and starts no more pods. */
  failed?: true;
  /** Of a Job: it has a `backoffLimitPerIndex`. */
  backsOffPerIndex?: true;
  /** Of a DaemonSet: what decides which nodes get a pod. */
  template?: Placement & { tolerations: Toleration[] };
  gone?: true;
}

/** A PodDisruptionBudget, whenever its spec changed. */
export interface BudgetEntry {
  type: 'budget';
  at: number;
  name: string;
  namespace: string;
  /** Without one it selects no pod. */
  selector?: LabelSelector;
  /** A number, or a percentage such as `50%`. */
  minAvailable?: number | string;
  maxUnavailable?: number | string;
  unhealthyPodEvictionPolicy?: string;
  gone?: true;
}
