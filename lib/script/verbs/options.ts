import type { KubeObject } from '../../input/objects.js';
import type { TestClaim } from './devices/claim.js';
import type { TestDevice } from './devices/device.js';
import type { TestNode } from './node.js';
import type { TolerationSpec } from '../../install/idle-pod.js';

export interface PodOptions {
  /** The scenario's first node unless said. Of several, it is bound to the first, or the scheduler chooses. */
  on?: TestNode | TestNode[];
  /** Its name. It gets one if you give none. */
  name?: string;
  /** Its namespace, as manifests would spell it. The scenario's own unless said. */
  namespace?: string;
  /** Its tolerations. */
  tolerates?: TolerationSpec[];
  /** 1 unless said. */
  gracePeriodSeconds?: number;
  /** Gives its container a preStop hook that sleeps this long. It needs Kubernetes 1.30 or later. */
  preStopSeconds?: number;
  /** Its finalizers, which keep it Terminating. */
  finalizers?: string[];
  /** Its labels. */
  labels?: Record<string, string>;
  /** It runs on the node of these simulated devices, with a claim of its own for them. */
  device?: TestDevice | TestDevice[];
  /** The tolerations of that claim. */
  deviceTolerates?: TolerationSpec[];
  /** In place of those two: a claim that other pods may share. */
  claim?: TestClaim;
  /** Have the scheduler place it, so that NoSchedule counts. Then it is not waited for unless `wait` says so. */
  scheduled?: boolean;
  /** A real kubelet starts no container for it, though it is evicted like any other. Hundreds would swamp a node. */
  inert?: boolean;
  /** False not to wait until it runs. */
  wait?: boolean;
}

export interface CreateOptions {
  /** Where its pods may run: all of the scenario's nodes unless said. A bare pod is bound to the first that it selects. */
  on?: TestNode | TestNode[];
  /** The namespace of the objects that name none, as with `kubectl -n`. */
  namespace?: string;
  /** Have the scheduler place a bare pod. */
  scheduled?: boolean;
  /** False not to wait until its pods run. */
  wait?: boolean;
  /** False to send a field that the cluster does not know, as `kubectl --validate=false` does. The server drops it. */
  validate?: boolean;
  /** @internal For a pasted line. */
  heedsTaints?: boolean;
  /** @internal For a step that waits for the operators itself. */
  leavesOperators?: boolean;
  /** @internal Is told of each object that the API server refuses, and the rest are still created. */
  onRefused?: (object: KubeObject, error: Error) => void;
}

export interface WorkloadOptions extends Pick<
  PodOptions,
  'name' | 'namespace' | 'tolerates' | 'gracePeriodSeconds' | 'preStopSeconds' | 'wait'
> {
  /** Where its pods may run: all of the scenario's nodes unless said. */
  on?: TestNode | TestNode[];
  /** How many pods it wants. */
  replicas?: number;
  /** Further fields of its spec, such as an `updateStrategy`. */
  spec?: object;
}

export interface NamespaceOption {
  /** As the manifests spell it. It is needed only if several namespaces have that name or label. */
  namespace?: string;
}
