import type { Unknown, WorkloadName } from '../../../history/rehearsal.js';
import type { KubeObject } from '../../../input/objects.js';
import type { Labels } from '../../../model/kubernetes/selector.js';
import type { NodeOptions } from '../../../script/node-pools.js';
import type { Item } from '../source/source.js';

export interface CopiedNode {
  /** As in the cluster that it came from. */
  name: string;
  options: NodeOptions & { labels: Labels };
  zone?: string;
  isCordoned?: boolean;
}

/** Where one pod is when a trial begins. */
export interface Seat {
  node: string;
  /** Of a StatefulSet's pod, or of a bare one. */
  pod?: string;
  /** It was not ready in the cluster that it came from. */
  isUnready?: boolean;
}

/** A workload of the copy. Its `object` is what is created. */
export interface Member extends WorkloadName, Item {
  seats: Seat[];
  autoscaler?: Item;
  /** Nothing here would replace its pod, which belongs to an operator. */
  isOperated?: boolean;
}

/** All that the trials begin with. */
export interface Copy {
  nodes: CopiedNode[];
  members: Member[];
  /** Their namespaces, budgets, claims, quotas and webhooks, and the Services of those. */
  others: Item[];
  /** PriorityClasses and RuntimeClasses. All trials on a cluster share them. */
  classes: KubeObject[];
  /** The user's own volumes and storage classes. They decide where a pod starts, and which kind of volume it has. */
  storage: KubeObject[];
  /** They are from manifests, so that claims have yet to be bound to them. */
  isStorageNew: boolean;
  unknown: Unknown[];
  /** Why the copy may be kinder than the cluster. A problem is then still real, but the lack of one proves nothing. */
  whyKinder?: string;
  remarks: string[];
}

export function nameOf({ kind, metadata }: KubeObject): WorkloadName {
  return { namespace: metadata?.namespace ?? 'default', kind, name: metadata?.name ?? metadata?.generateName ?? '' };
}

/** Whether it is meant to have ready pods at all times. */
export function serves({ kind }: WorkloadName): boolean {
  return kind !== 'Job' && kind !== 'CronJob';
}
