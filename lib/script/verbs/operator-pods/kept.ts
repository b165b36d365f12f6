import type { PodLife } from '../../../model/history/lives.js';
import { isDisruption } from '../../runtime/is-disruption.js';
import type { ScenarioRuntime } from '../../runtime/runtime.js';

/**
 * How many of these pods there should be, where no workload says so: as many as there were at the first disruption
 * since the scenario last changed an object. Otherwise a pod that the operator fails to replace would not be missed.
 */
export function keptByOperator(
  { timeline, hasOperatorPods }: ScenarioRuntime,
  pods: readonly PodLife[],
): number | null {
  if (!hasOperatorPods) return null;
  const { actionEntries } = timeline;
  const since = actionEntries.findLastIndex(({ verb }) => verb === 'update' || verb === 'remove');
  const first = actionEntries.slice(since + 1).find((action) => isDisruption(action) || action.verb === 'delete');
  if (!first) return null;
  const wasThere = (pod: PodLife) => pod.created.to <= first.at && (pod.deletedAt ?? Infinity) > first.at;
  return pods.filter((pod) => wasThere(pod) && (pod.phaseWhenDeleted ?? pod.phase) !== 'Succeeded').length || null;
}
