import type { JsonObject } from '../input/json.js';
import type { KubeObject } from '../input/objects.js';
import type { OwnTime, PodTime } from '../input/own-times.js';
import type { NodeChoice } from '../script/node-choice.js';
import type { KubectlOptions } from './pasted/kubectl-options.js';
import type { Aim } from './placing/aims.js';

/** What every step must say of itself. */
export interface Basics {
  /** A `fault` is armed by its step and fires later. A step that is none of the others is an `action`. */
  kind: 'action' | 'wait' | 'expectation' | 'fault';
  /**
   * Which writes `explain --steps` looks for in an audit log with no bodies. `bare-pods` leaves out those of workloads.
   * With `unknown`, a controller writes what the step leads to, so the steps cannot say what those writes held.
   */
  logged: 'taints' | 'cordon' | 'pods' | 'bare-pods' | 'nothing' | 'unknown';
}

/** What only some steps have. */
export interface Traits {
  /** The objects that it creates: a path, or the manifest itself. `files` are those of a pasted line. */
  manifest?: { source: string | object; files?: KubectlOptions['files']; isValidated: boolean };
  /** It does nothing but wait for this duration. */
  sleeps?: string;
  /** It expects something this long after the last change, at the time scale. */
  dueAfter?: string;
  /** The tolerations that it compares with those of the pods. */
  tolerations?: string | string[];
  /** A time that it sets off, and that the time scale does not change. */
  ownTime?: OwnTime;
  /** A time that a kubelet waits for a pod that it creates. */
  podTime?: PodTime;
  deletesNode?: boolean;
  /** It changes the taints of a node or of a device, so a timer may run from here on. */
  startsTimers?: boolean;
  /** Every scenario on the cluster would feel it. */
  isFeltByAll?: boolean;
  /** It only says what state things are in. */
  isState?: boolean;
  /** It says that pods cannot start. */
  expectsPending?: boolean;
  /** It says whether its object is there, with these fields. */
  expectsObject?: { matching?: JsonObject };
  /** It patches or deletes its object. */
  changesObject?: boolean;
}

/** What a step names. It follows from the types of its fields. */
export interface References {
  /** Pods, by a name or a label. */
  pod?: string;
  /** An object of any kind. */
  object?: string;
  /** The namespace of what it names or creates, as the manifests spell it. */
  namespace?: string;
  nodes?: { field: string; choice: NodeChoice };
  devices: string[];
  /** How long it waits for something at most. */
  patience?: string;
  /** How long it lasts. */
  length?: string;
  /** Its fields without which it is still the same kind of step. A hunt tries to leave them out. */
  details: string[];
}

/** All that is known of a step before it is validated. */
export interface StepFacts extends Basics, Traits, References {
  /** Which nodes it disturbs, and which pods it is about. Only for a step that has been validated. */
  aim(manifests?: ReadonlyMap<object, KubeObject[]>): Aim;
}
