import type { PodLife } from '../history/lives.js';
import type { PodSelection } from '../history/pod-selection.js';
import type { Timeline } from '../history/timeline.js';
import { isSelectedBy } from '../kubernetes/selector.js';

/** Every pod that it has had. A pod counts by the labels that it has now, or had at its deletion. */
export function selectedPods(
  { selector = {}, pod, name, namespace }: PodSelection,
  { pods, workloads }: Timeline,
): PodLife[] {
  return [...pods.values()].filter(
    (life) =>
      (namespace === undefined || life.namespace === namespace) &&
      isSelectedBy(selector, life.traits.labels ?? {}) &&
      (pod === undefined || life.name === pod) &&
      (name === undefined || life.name === name || workloads.of(life).name === name),
  );
}
