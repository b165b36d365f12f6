import { z } from 'zod';
import { DELETER } from './call-entries.js';
import {
  AMOUNTS,
  entry,
  flag,
  LABEL_SELECTOR,
  LABELS,
  NODE_AFFINITY,
  number,
  PLACEMENT,
  TAINT,
  text,
  TOLERATION,
} from './fields.js';

// The entries that show an object of the cluster as a watch showed it.

/** A number, or a percentage such as `50%`. */
const POD_COUNT = z.union([number, text.regex(/^\d+%$/)]);

const NODE_TRAITS = z.object({
  labels: LABELS,
  allocatable: AMOUNTS,
  /** It has no kubelet: the harness plays that part. */
  simulated: flag,
});
export type NodeTraits = z.infer<typeof NODE_TRAITS>;

const POD_TRAITS = z.object({
  ...PLACEMENT.shape,
  labels: LABELS.optional(),
  gracePeriodSeconds: number.optional(),
  preStop: flag,
  /** A preStop hook of it does something other than sleep, so only real containers show how long that takes. */
  unknownPreStop: flag,
  /** How long its probes, hooks and init containers may keep a real kubelet from finding it ready, if it is healthy. */
  longestStartMs: number.optional(),
  /** It has readiness gates. */
  gated: flag,
  /** A readiness or startup probe decides when it is ready. */
  probe: flag,
  /** The Secrets and ConfigMaps without which a kubelet does not start it, as `Kind/name`. */
  needs: z.array(text).optional(),
  /** The names of its PersistentVolumeClaims. */
  claims: z.array(text).optional(),
  /** It runs without a volume that would be tied to its node or its zone. */
  lacksVolumeOf: z.enum(['node', 'zone']).optional(),
  /** Its PodGroup, and the names of the pod's ResourceClaims. A claim may be reserved for the whole group. */
  group: z.object({ name: text, claims: z.array(text) }).optional(),
});
export type PodTraits = z.infer<typeof POD_TRAITS>;

/** Recorded whenever one of these fields changed. */
export const NODE = entry('node', {
  /** From a log: the change was made no sooner than this. */
  from: number.optional(),
  /** From a log: who made the change. */
  user: text.optional(),
  node: text,
  taints: z.array(TAINT),
  ready: z.enum(['True', 'False', 'Unknown']),
  /** Given at first sight and when they change. */
  traits: NODE_TRAITS.optional(),
  /** It was already so when recording began. */
  initial: flag,
  gone: flag,
});
export type NodeEntry = z.infer<typeof NODE>;

/** Recorded whenever one of these fields changed. */
export const POD = entry('pod', {
  /** From a log: the change was made no sooner than this. */
  from: number.optional(),
  uid: text,
  pod: text,
  namespace: text,
  node: text.optional(),
  phase: text,
  /** Its Ready condition is true, and it is not being deleted. */
  ready: flag,
  /** Given at first sight and when they change. */
  tolerations: z.array(TOLERATION).optional(),
  /** Given at first sight and when they change. */
  traits: POD_TRAITS.optional(),
  /** The controlling owner, as `Kind/name`. */
  owner: text.optional(),
  ownerUid: text.optional(),
  /** The one node that its affinity allows, as a DaemonSet sets it. */
  pinnedTo: text.optional(),
  /** The reasons that the scheduler gives for finding no node, except taints and labels. */
  unschedulable: text.optional(),
  /** Why the kubelet will not run it. */
  trouble: text.optional(),
  /** The reason of its DisruptionTarget condition. */
  disruption: text.optional(),
  deleting: flag,
  /** Given only while it is being deleted. */
  finalizers: z.array(text).optional(),
  /** From a log: who deleted it. */
  deleter: DELETER.optional(),
  gone: flag,
  initial: flag,
});
export type PodEntry = z.infer<typeof POD>;

/** An object that keeps pods running, whenever what it wants changed. */
export const WORKLOAD = entry('workload', {
  /** `Kind/name`. */
  object: text,
  namespace: text,
  /** How many pods it wants at a time. A DaemonSet has `template` instead. */
  replicas: number.optional(),
  minReadySeconds: number.optional(),
  /** Of a Job: how many pods must succeed. */
  completions: number.optional(),
  /** Of a Job: it has failed, and starts no more pods. */
  failed: flag,
  /** Of a Job: it has a `backoffLimitPerIndex`. */
  backsOffPerIndex: flag,
  /** Of a DaemonSet: what decides which nodes get a pod. */
  template: PLACEMENT.extend({ tolerations: z.array(TOLERATION) }).optional(),
  gone: flag,
});
export type WorkloadEntry = z.infer<typeof WORKLOAD>;

/** A PodDisruptionBudget, whenever its spec changed. */
export const BUDGET = entry('budget', {
  name: text,
  namespace: text,
  /** Without one it selects no pod. */
  selector: LABEL_SELECTOR.optional(),
  minAvailable: POD_COUNT.optional(),
  maxUnavailable: POD_COUNT.optional(),
  unhealthyPodEvictionPolicy: text.optional(),
  gone: flag,
});
export type BudgetEntry = z.infer<typeof BUDGET>;

/** The simulated volume of a claim, whenever one of these fields changed. */
export const VOLUME = entry('volume', {
  namespace: text,
  claim: text,
  /** One of these terms must match a node that uses it. */
  nodeAffinity: NODE_AFFINITY.optional(),
  /** The node that it is attached to, if only one node at a time can use it. */
  heldBy: text.optional(),
});
export type VolumeEntry = z.infer<typeof VOLUME>;

/** A time scale has cut short the wait for a failed node to give up a claim's volume. The wait began at `from`. */
export const VOLUME_FREED = entry('volume-freed', {
  namespace: text,
  claim: text,
  from: number,
  /** How long a real cluster waits. */
  realMs: number,
});
export type VolumeFreedEntry = z.infer<typeof VOLUME_FREED>;

/** An object of any kind, whenever one of these fields changed. A pod or a node has one only if a step names it as an object. */
export const OBJECT = entry('object', {
  uid: text,
  /** Empty for the core group. */
  group: text,
  kind: text,
  /** Left out for a cluster-wide object. */
  namespace: text.optional(),
  name: text,
  owners: z.array(z.object({ uid: text, kind: text, name: text, controller: flag })).optional(),
  // These two are given at first sight and when they change, and never for a Secret.
  /** The values of the fields that a step names, by paths such as `status.ready`. */
  fields: z.record(text, z.unknown()).optional(),
  /** A digest of each part but the metadata, such as `spec`. It can be compared only with others of the same run. */
  digests: z.record(text, text).optional(),
  /** For each `matching` of the steps, by its number: the fields in which the object differs. Given as those two are. */
  differences: z.record(text, z.array(text)).optional(),
  deleting: flag,
  gone: flag,
});
export type ObjectEntry = z.infer<typeof OBJECT>;
