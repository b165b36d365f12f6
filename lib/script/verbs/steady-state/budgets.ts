import type { V1PodDisruptionBudget } from '@kubernetes/client-node';
import { budgetsPath } from '../../../kube/recorder/workload-states.js';
import type { PodLife } from '../../../model/history/lives.js';
import type { BudgetEntry } from '../../../model/history/object-entries.js';
import { podFinder, requiredBy, scaleAt, specAt } from '../../../model/rules/budgets/budget.js';
import { sleep } from '../../../support/clock.js';
import { groupBy } from '../../../support/group-by.js';
import { convergeMs } from '../../runtime/conclude.js';
import type { ScenarioRuntime } from '../../runtime/runtime.js';

const READ_EVERY_MS = 50;

/**
 * The Eviction API goes by a budget's status, which its controller writes a moment after a change. Where a finished pod
 * or a smaller workload has taken a budget's room away, the next step must not find the old status.
 */
export async function untilBudgetsCount(runtime: ScenarioRuntime, changed: ReadonlySet<PodLife>): Promise<void> {
  const { api, timeline, signal } = runtime;
  if (changed.size === 0) return;
  const podsOf = podFinder(timeline);
  const specs = timeline.workloads.budgets
    .flatMap((budget) => specAt(budget.specs, Infinity) ?? [])
    .filter((spec) => podsOf(spec).some((pod) => changed.has(pod)));
  const roomOf = (spec: BudgetEntry) => {
    const pods = podsOf(spec).filter(({ deletedAt }) => deletedAt === undefined);
    const scales = [...new Set(pods.map((pod) => timeline.workloads.of(pod)))].map((one) => scaleAt(one, Infinity));
    return Math.max(0, pods.filter(({ ready }) => ready).length - (requiredBy(spec, scales) ?? Infinity));
  };

  const deadline = runtime.allow(convergeMs(runtime));
  for (const [namespace, some] of groupBy(specs, (spec) => spec.namespace)) {
    const byName = new Map(some.map((spec) => [spec.name, spec]));
    const isBehind = ({ metadata, status }: V1PodDisruptionBudget) => {
      const spec = byName.get(metadata?.name ?? '');
      return spec !== undefined && (status?.disruptionsAllowed ?? 0) > roomOf(spec);
    };
    const read = () => api.list<V1PodDisruptionBudget>(budgetsPath(api.version, namespace), {}, { signal });
    while ((await read()).items.some(isBehind) && runtime.now() < deadline()) await sleep(READ_EVERY_MS, signal);
  }
}
