import type { V1DaemonSet, V1PodSpec } from '@kubernetes/client-node';
import { isStartedBy, type OperatorTimer, runsFor } from '../model/history/operators.js';
import { selectsNode } from '../model/kubernetes/placement.js';
import type { Labels } from '../model/kubernetes/selector.js';
import type { Taint } from '../model/kubernetes/taint.js';
import { blockingTaints, secondsUnder } from '../model/kubernetes/toleration.js';
import type { Api } from './client/api.js';
import { FENCE, isScenarioNamespace } from './marks.js';
import { type Pod, PODS } from './objects.js';
import { placementOf } from './placement.js';

/** Stands for whatever a script may apply: only a toleration of every key matches it. */
export const ANY_TAINT: Taint = { key: 'evictest/any', value: 'any', effect: 'NoExecute' };

/**
 * Other people's pods that these taints would evict from a node, as `namespace/name`, through the taint controller or
 * through an operator's `timers`. Finished pods count too.
 */
export async function bystandersOn(
  api: Api,
  node: string,
  taints: readonly Taint[],
  signal?: AbortSignal,
  timers: readonly OperatorTimer[] = [],
): Promise<string[]> {
  const started = timers.filter((timer) => taints.some((taint) => isStartedBy(timer, taint)));
  if (started.length === 0 && !taints.some(({ effect }) => effect === 'NoExecute')) return [];
  const isEvicted = ({ metadata, spec }: Pod) =>
    taints.some(
      (taint) =>
        secondsUnder(spec?.tolerations ?? [], taint) !== Infinity ||
        started.some((timer) => runsFor(timer, taint, { labels: metadata.labels, tolerations: spec?.tolerations })),
    );
  const { items } = await api.list<Pod>(PODS, { fieldSelector: `spec.nodeName=${node}` }, { signal });
  return items
    .filter(({ metadata }) => !metadata.deletionTimestamp && !isScenarioNamespace(metadata.namespace))
    .filter(isEvicted)
    .map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
}

/**
 * What other people have that a change of a fenced node's labels would move: a DaemonSet whose pod would be deleted
 * there, and a DaemonSet or a Pending pod that tolerates the fence and would come. DaemonSets and pods are both named
 * as `Kind namespace/name`.
 */
export async function movedByLabels(
  api: Api,
  name: string,
  { before, after }: { before: Labels; after: Labels },
  signal?: AbortSignal,
): Promise<{ repelled: string[]; attracted: string[] }> {
  const [daemonSets, unscheduled] = await Promise.all([
    api.list<V1DaemonSet>('/apis/apps/v1/daemonsets', {}, { signal }),
    api.list<Pod>(PODS, { fieldSelector: 'spec.nodeName=' }, { signal }),
  ]);
  const others = [
    ...daemonSets.items.map(({ metadata, spec }) => ({ kind: 'DaemonSet', metadata, spec: spec?.template.spec })),
    ...unscheduled.items.map(({ metadata, spec }) => ({ kind: 'Pod', metadata, spec })),
  ].filter(({ metadata }) => !isScenarioNamespace(metadata?.namespace ?? ''));
  const named = (isMoved: (spec: V1PodSpec, kind: string) => boolean) =>
    others
      .filter(({ spec, kind }) => spec && isMoved(spec, kind))
      .map(({ kind, metadata }) => `${kind} ${metadata?.namespace ?? ''}/${metadata?.name ?? ''}`);
  const matchesNode = (spec: V1PodSpec, labels: Labels) => selectsNode(placementOf(spec), { name, labels });
  const passesFence = ({ tolerations = [] }: V1PodSpec) => blockingTaints(tolerations, [FENCE]).length === 0;
  return {
    repelled: named((spec, kind) => kind === 'DaemonSet' && matchesNode(spec, before) && !matchesNode(spec, after)),
    attracted: named((spec) => passesFence(spec) && !matchesNode(spec, before) && matchesNode(spec, after)),
  };
}
