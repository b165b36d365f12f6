import type { LabelSelector } from '../kubernetes/selector.js';

/** Pods that need not exist yet. With no field, it is all of them. */
export interface PodSelection {
  selector?: LabelSelector;
  /** Whichever pod has this name. */
  pod?: string;
  /** The name of a pod, or of a workload of any kind. */
  name?: string;
  /** Its name in the cluster. */
  namespace?: string;
}
