import type { Result } from '../history/results.js';
import { isPassive } from '../model/history/modes.js';
import type { WorkloadSummary } from '../model/verdict.js';
import { groupBy } from '../support/group-by.js';
import { counted } from './wording.js';

export interface WorkloadLine {
  text: string;
  /** It is about a controller's pods, and they are not all ready at the end. */
  isAilingWorkload: boolean;
}

const MOST_NAMES = 3;
const MOST_CAUSES = 2;

/**
 * A line for each workload, and one for all the bare pods to which the same happened. Where there are more than `most`,
 * those that did worst are kept.
 */
export function workloadLinesOf({ mode, workloads = [] }: Result, most: number): WorkloadLine[] {
  const showsNamespace = isPassive({ mode }) || workloads.some((one) => one.namespace !== workloads[0]?.namespace);
  const nameOf = ({ kind, namespace, name }: WorkloadSummary) => {
    const isAmbiguous = workloads.some((one) => one.name === name && one.namespace === namespace && one.kind !== kind);
    return `${isAmbiguous ? `${kind} ` : ''}${namespace && showsNamespace ? `${namespace}/` : ''}${name}`;
  };
  const groups = [
    ...groupBy(workloads, (one) =>
      one.kind === 'Pod' ? storyOfPod(one) : `${one.kind}/${one.namespace ?? ''}/${one.name}`,
    ).values(),
  ];
  const kept = new Set(groups.toSorted(([a], [b]) => harmTo(b) - harmTo(a)).slice(0, most));

  const lines = groups
    .filter((group) => kept.has(group))
    .map((group): WorkloadLine => {
      const [first] = group;
      if (first.kind !== 'Pod')
        return { text: `${nameOf(first)}: ${storyOf(first)}`, isAilingWorkload: isAiling(first) };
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
  return 4 * Number(isAiling(workload)) + 2 * Number(ready.least < ready.first) + Number(kind !== 'Pod');
}

function readyOf({ ready: { first, least, last } }: WorkloadSummary): string {
  return `ready ${first} → ${least} → ${last}`;
}

function budgetOf({ belowBudgetMs, stillBelowBudget, simulated }: WorkloadSummary): string | undefined {
  if (stillBelowBudget) return 'still below its disruption budget';
  if (belowBudgetMs === undefined) return undefined;
  const seconds = Math.max(0.01, belowBudgetMs / 1000).toFixed(belowBudgetMs < 95 ? 2 : 1);
  return `below its disruption budget for ${seconds} s${simulated ? ' (simulated pods start immediately)' : ''}`;
}

function storyOfPod(pod: WorkloadSummary): string {
  const { wanted, pendingCauses = [], terminating, succeeded, failed, missing, onDeletedNode } = pod;
  const end = [
    pendingCauses[0] && `Pending, ${pendingCauses[0].message}`,
    onDeletedNode && 'its node was deleted',
    wanted === 0 && (succeeded ? 'Succeeded' : 'deleted by the scenario'),
    missing && !terminating && (failed ? 'Failed' : 'gone'),
  ].find(Boolean);
  return [terminating && 'still Terminating', readyOf(pod), end, budgetOf(pod)].filter(Boolean).join('; ');
}

function storyOf(workload: WorkloadSummary): string {
  const { kind, wanted, ready, pending, pendingCauses = [], terminating, terminatingPods = [] } = workload;
  const { missing = 0, onDeletedNode = 0, succeeded, failed } = workload;
  const otherwisePending = pendingCauses.slice(MOST_CAUSES).reduce((sum, { pods }) => sum + pods, 0);
  const unready = (wanted ?? 0) - missing - ready.last - pending - onDeletedNode;
  const unnamed = terminating - terminatingPods.length;
  return [
    readyOf(workload),
    ...pendingCauses.slice(0, MOST_CAUSES).map(({ pods, message }) => `${pods} Pending, ${message}`),
    otherwisePending && `${otherwisePending} Pending for other reasons`,
    unready > 0 && `${unready} Running, but not ready`,
    onDeletedNode && `${onDeletedNode} on a deleted node, which Kubernetes clears after about a minute`,
    missing &&
      `the ${kind} has ${missing === wanted ? 'no pod' : counted((wanted ?? 0) - missing, 'pod')}, and should have ${wanted ?? 0}`,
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
