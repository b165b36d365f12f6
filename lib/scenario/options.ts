import type { TestNode } from './node.js';
import type { TolerationSpec } from './pod-spec.js';

export interface PodOptions {
  /** The scenario's first node unless said. */
  on?: TestNode;
  name?: string;
  tolerates?: TolerationSpec[];
  /** 1 unless said. */
  gracePeriodSeconds?: number;
  finalizers?: string[];
  labels?: Record<string, string>;
  /** Have the scheduler place it, so that NoSchedule counts. Then it is not waited for unless `wait` says so. */
  scheduled?: boolean;
  /** A real kubelet starts no container for it, though it is evicted like any other. Hundreds would swamp a node. */
  inert?: boolean;
  /** False not to wait until it runs. */
  wait?: boolean;
}

export interface CreateOptions {
  /** Where its pods may run: all of the scenario's nodes unless said. A bare pod is bound to the first. */
  on?: TestNode | TestNode[];
  /** Have the scheduler place a bare pod. */
  scheduled?: boolean;
  wait?: boolean;
}

export interface WorkloadOptions extends Pick<PodOptions, 'name' | 'tolerates' | 'gracePeriodSeconds' | 'wait'> {
  on?: TestNode | TestNode[];
  replicas?: number;
  /** Further fields of its spec, such as an `updateStrategy`. */
  spec?: object;
}
