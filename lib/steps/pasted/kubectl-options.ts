import type { DrainFlag } from '../../script/verbs/drain/pod-filters.js';

/** Where a pasted line differs from the step of the same name. A step that is written as a mapping has none. */
export interface KubectlOptions {
  /** `taint` may replace a taint of the same key and effect. */
  overwrite?: boolean;
  drain?: {
    /** It was not given these flags. */
    lacks: DrainFlag[];
    podSelector?: string;
    gracePeriodSeconds?: number;
    skipWaitSeconds?: number;
    disablesEviction: boolean;
  };
  /** `delete` goes on only when the pods are gone. */
  wait?: boolean;
  /** `delete` passes over an object that is not there. */
  ignoresMissing?: boolean;
  /** What `-f` reads. With `deleting`, their objects are deleted and not created. */
  files?: { names: string[]; recursive: boolean; isApply: boolean; namespace?: string; deleting?: Deleting };
}

export interface Deleting {
  gracePeriodSeconds?: number;
  wait: boolean;
  ignoresMissing: boolean;
}
