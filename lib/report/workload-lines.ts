import type { Result } from '../history/results.js';
import type { WorkloadSummary } from '../model/verdict.js';
import { groupBy } from '../support/group-by.js';
import { byDowntime, describeDowntime, namerOf, roughly, wasDown } from './outages.js';
import { counted } from './wording.js';

export interface WorkloadLine {
  text: string;
  /** It is about a controller's pods, and none was ready for a time, or they are not all ready at the end. */
  isAilingWorkload: boolean;
}

const MOST_NAMES = 3;
const MOST_CAUSES = 2;

/**
 * A line for each workload, and one for all the bare pods to which the same happened. Where there are more than `most`,
 * those that did worst are kept.
 */
export function workloadLinesOf(result: Result, most: number): WorkloadLine[] {
  const [{ workloads = [] }, nameOf] = [result, namerOf(result)];
  const groups = [
    ...groupBy(workloads, (one) =>
      one.kind === 'Pod' ? storyOfPod(one) : `${one.kind}/${one.namespace ?? ''}/${one.name}`,
    ).values(),
  ];
  const kept = new Set(groups.toSorted(([a], [b]) => harmTo(b) - harmTo(a) || byDowntime(a, b)).slice(0, most));

  const lines = groups
    .filter((group) => kept.has(group))
    .map((group): WorkloadLine => {
      const [first] = group;
      if (first.kind !== 'Pod')
        return { text: `${nameOf(first)}: ${storyOf(first)}`, isAilingWorkload: isAiling(first) || wasDown(first) };
      const names =
        group.length > MOST_NAMES
          ? `${nameOf(first)} and ${counted(group.length - 1, 'other pod')}`
          : group.map(nameOf).join(', ');
      return { text: `${names}${group.length > 1 ? ', each' : ''}: ${storyOfPod(first)}`, isAilingWorkload: false };
    });
  const more = groups.filter((group) => !kept.has(group)).flat().length;
  return more > 0
    ? [...lines, { text: `and ${counted(more, 'more workload')} in results.json`, isAilingWorkload: false }]
    : lines;
}

function isAiling({ ready, wanted, pending, terminating, stillBelowBudget }: WorkloadSummary): boolean {
  return stillBelowBudget === true || ready.last < (wanted ?? 0) || pending + terminating > 0;
}

function harmTo(workload: WorkloadSummary): number {
  const { kind, ready } = workload;
  const signs = [isAiling(workload), wasDown(workload), ready.least < ready.first, kind !== 'Pod'];
  return signs.reduce((harm, sign) => 2 * harm + Number(sign), 0);
}

/** As an install hook does. */
function onlySucceeded({ succeeded, wanted, ready, downSeconds }: WorkloadSummary): boolean {
  return !!succeeded && !wanted && !downSeconds && ready.first + ready.last === 0;
}

function readyOf(workload: WorkloadSummary): string {
  const { kind, wanted, stillDown, ready } = workload;
  const downtime = describeDowntime(workload);
  if (!downtime || (kind === 'Pod' && stillDown)) return `ready ${ready.first} → ${ready.least} → ${ready.last}`;
  const count = `${ready.last}${wanted === null ? '' : ` of ${wanted}`} ready`;
  return stillDown ? downtime : `${downtime}, then ${count}`;
}

function budgetOf({ belowBudgetMs, stillBelowBudget }: WorkloadSummary): string | undefined {
  if (stillBelowBudget) return 'still below its disruption budget';
  return belowBudgetMs === undefined ? undefined : `below its disruption budget for ${roughly(belowBudgetMs / 1000)}`;
}

function storyOfPod(pod: WorkloadSummary): string {
  const { wanted, pendingCauses = [], terminating, succeeded, failed, missing, onDeletedNode } = pod;
  const end = [
    pendingCauses[0] && `Pending, ${pendingCauses[0].message}`,
    onDeletedNode && 'its node was deleted',
    wanted === 0 && (succeeded ? 'Succeeded' : 'deleted by the scenario'),
    missing && !terminating && (failed ? 'Failed' : 'gone'),
  ].find(Boolean);
  return [terminating && 'still Terminating', !onlySucceeded(pod) && readyOf(pod), end, budgetOf(pod)]
    .filter(Boolean)
    .join('; ');
}

function storyOf(workload: WorkloadSummary): string {
  const { kind, wanted, ready, pending, pendingCauses = [], terminating, terminatingPods = [] } = workload;
  const { missing = 0, onDeletedNode = 0, succeeded, failed, refusal } = workload;
  const otherwisePending = pendingCauses.slice(MOST_CAUSES).reduce((sum, { pods }) => sum + pods, 0);
  const unready = (wanted ?? 0) - missing - ready.last - pending - onDeletedNode;
  const unnamed = terminating - terminatingPods.length;
  return [
    !onlySucceeded(workload) && readyOf(workload),
    ...pendingCauses.slice(0, MOST_CAUSES).map(({ pods, message }) => `${pods} Pending, ${message}`),
    otherwisePending && `${otherwisePending} Pending for other reasons`,
    unready > 0 && `${unready} Running, but not ready`,
    onDeletedNode && `${onDeletedNode} on a deleted node, which Kubernetes clears after about a minute`,
    missing &&
      `the ${kind} has ${missing === wanted ? 'no pod' : counted((wanted ?? 0) - missing, 'pod')}, and should have ${wanted ?? 0}`,
    refusal,
    terminating && `${terminatingPods.join(', ')}${unnamed > 0 ? ` and ${unnamed} more` : ''}: still Terminating`,
    succeeded && `${succeeded} Succeeded`,
    failed && `${failed} Failed`,
    budgetOf(workload),
  ]
    .filter(Boolean)
    .join('; ');
}

/** Whether it is a pass that had no expectation, and left a workload ailing. Its verdict does not show that. */
export function hasUncheckedHarm({ verdict, checked, workloads = [] }: Result): boolean {
  return (
    verdict === 'pass' && checked.expectation === 0 && workloads.some((one) => one.kind !== 'Pod' && isAiling(one))
  );
}
