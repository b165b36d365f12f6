import { groupBy } from '../../../support/group-by.js';
import type { PodLife, WorkloadLife } from '../../history/lives.js';
import type { BudgetEntry } from '../../history/object-entries.js';
import type { Timeline } from '../../history/timeline.js';
import { isSelectedBy } from '../../kubernetes/selector.js';

/** The kinds whose number of replicas the disruption controller can read, of those that a history records. */
const SCALED_KINDS = ['Deployment', 'StatefulSet', 'ReplicaSet', 'ReplicationController'];

/** Of the versions of an object, the one that held at a time. */
export function specAt<Spec extends { at: number; gone?: true }>(specs: Spec[], at: number): Spec | undefined {
  const spec = specs.findLast((one) => one.at <= at);
  return spec?.gone ? undefined : spec;
}

/** Finds every pod that a budget selects. A cluster may have thousands of budgets, so each reads only the pods with one of its labels. */
export function podFinder({ pods }: Timeline): (spec: BudgetEntry) => PodLife[] {
  const byNamespace = groupBy(pods.values(), ({ namespace }) => namespace);
  const indexes = new Map<string, Map<string, PodLife[]>>();
  const withLabel = (namespace: string, key: string, value: string) => {
    const index =
      indexes.get(`${namespace}/${key}`) ??
      groupBy(byNamespace.get(namespace) ?? [], ({ traits }) => traits.labels?.[key] ?? '');
    indexes.set(`${namespace}/${key}`, index);
    return index.get(value) ?? [];
  };
  return ({ namespace, selector }) =>
    Object.entries(selector?.matchLabels ?? {})
      .map(([key, value]) => withLabel(namespace, key, value))
      .reduce((fewest, some) => (some.length < fewest.length ? some : fewest), byNamespace.get(namespace) ?? [])
      .filter(({ traits }) => isSelectedBy(selector, traits.labels ?? {}));
}

/** What a workload adds to the number that a percentage is taken of, if that is known. A bare pod adds nothing. */
export function scaleAt({ kind, specs }: WorkloadLife, at: number): number | undefined {
  if (kind === 'Pod') return 0;
  return SCALED_KINDS.includes(kind) ? (specs.findLast((spec) => spec.at <= at) ?? specs[0])?.replicas : undefined;
}

/**
 * How many ready pods a budget requires, if that is known. `scales` are those of the workloads whose pods it selects.
 * Kubernetes rounds a percentage up in both fields.
 */
export function requiredBy(spec: BudgetEntry, scales: readonly (number | undefined)[]): number | undefined {
  const { minAvailable = 0, maxUnavailable } = spec;
  if (maxUnavailable === undefined && typeof minAvailable === 'number') return minAvailable;
  if (scales.includes(undefined)) return undefined;
  const total = scales.reduce<number>((sum, scale = 0) => sum + scale, 0);
  const inPods = (value: number | string) =>
    typeof value === 'number' ? value : Math.ceil((parseInt(value) * total) / 100);
  return maxUnavailable === undefined ? inPods(minAvailable) : Math.max(0, total - inPods(maxUnavailable));
}

export function describeBudget({ name, minAvailable = 0, maxUnavailable }: BudgetEntry): string {
  const limit = maxUnavailable === undefined ? `minAvailable: ${minAvailable}` : `maxUnavailable: ${maxUnavailable}`;
  return `disruption budget ${name} (${limit})`;
}
