import { OWN_REASON } from '../model/rules/deadlines/node-taints/conduct.js';
import type { PodCase } from './case.js';

/**
 * A log shows when a DELETE arrived, and not when it was sent. So if the controller had begun to evict an earlier pod of
 * that name, its DELETE may have taken this pod. It did not if the controller marked this pod, and sent only one DELETE.
 */
export function earlierPodsDelete({ outcome, pod, name, timeline }: PodCase): string | undefined {
  if (outcome.kind !== 'on-time' || !pod.previous) return undefined;
  const calls = timeline.callsAbout('pods', pod.name, pod.namespace).filter((call) => call.byTaintController);
  const before = calls.findLast(({ at }) => at <= pod.created.to);
  if (!before || before.method === 'DELETE') return undefined;
  // The pod's own DELETE may come after the pod has gone. Each later try begins with another request.
  const nextTryAt = calls.find(({ method, at }) => method !== 'DELETE' && at > outcome.at)?.at ?? Infinity;
  const deletes = calls.filter(({ method, at }) => method === 'DELETE' && at > pod.created.to && at < nextTryAt);
  if (pod.disruption === OWN_REASON && deletes.length < 2) return undefined;
  return `the controller had begun to evict an earlier pod with the name of ${name}. The DELETE that came at this pod's deadline may have been sent for that one, and a log does not show when it was sent`;
}
