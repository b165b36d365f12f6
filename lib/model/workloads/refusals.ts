import type { EventEntry } from '../history/entry.js';
import type { WorkloadLife } from '../history/lives.js';
import type { Timeline } from '../history/timeline.js';
import { missingFrom } from './availability.js';

/** What a controller puts before the API server's answer. A StatefulSet has words of its own. */
const PREAMBLE =
  /^(\(combined from similar events\): )?(Error creating: |create \w+ .*? failed error: )?(pods "[^"]*" is forbidden: |Internal error occurred: )?/i;

/** The last event in which a workload's controller says that it was refused a pod. The workload is `Kind/name`. */
export function lastRefusalOf(
  workload: string,
  within: string,
  since: number,
  timeline: Timeline,
): EventEntry | undefined {
  return timeline.refusals.findLast(
    ({ at, object, namespace = timeline.start.namespace ?? within }) =>
      at >= since &&
      namespace === within &&
      [object, timeline.workloads.ownerOf(object, object.split('-').at(-1), within)].includes(workload),
  );
}

/**
 * Why a workload lacks pods, if admission refuses them: a quota, a LimitRange, Pod Security, a policy or a webhook.
 * It is a clause.
 */
export function whyRefused(workload: WorkloadLife, timeline: Timeline): string | undefined {
  if (workload.kind === 'Pod' || missingFrom(workload, timeline) === 0) return undefined;
  const { kind, name, namespace, pods } = workload;
  // A pod that was admitted later shows that the refusal is over. Events and pods are not ordered with each other.
  const since = (pods.at(-1)?.created.to ?? 0) - timeline.start.lagBudgetMs;
  const event = lastRefusalOf(`${kind}/${name}`, namespace, since, timeline);
  if (!event) return undefined;
  const answer = event.message.replace(PREAMBLE, '');
  const isHeld = answer.startsWith('exceeded quota') && pods.some((pod) => pod.deletedAt && pod.goneAt === undefined);
  return `the API server refuses its new pods: ${answer}${isHeld ? ' (a quota also counts Terminating pods)' : ''}`;
}
