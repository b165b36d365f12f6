import type { Taint } from '../model/kubernetes/taint.js';
import { secondsUnder } from '../model/kubernetes/toleration.js';
import type { Api } from './client/api.js';
import { isScenarioNamespace } from './marks.js';
import { type Pod, PODS } from './objects.js';

/** Stands for whatever a script may apply: only a toleration of every key matches it. */
export const ANY_TAINT: Taint = { key: 'evictest/any', value: 'any', effect: 'NoExecute' };

/** Other people's pods that these taints would evict from a node, as `namespace/name`. Finished pods count too. */
export async function bystandersOn(
  api: Api,
  node: string,
  taints: readonly Taint[],
  signal?: AbortSignal,
): Promise<string[]> {
  if (!taints.some(({ effect }) => effect === 'NoExecute')) return [];
  const { items } = await api.list<Pod>(PODS, { fieldSelector: `spec.nodeName=${node}` }, { signal });
  return items
    .filter(({ metadata }) => !metadata.deletionTimestamp && !isScenarioNamespace(metadata.namespace))
    .filter(({ spec }) => taints.some((taint) => secondsUnder(spec?.tolerations ?? [], taint) !== Infinity))
    .map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
}
