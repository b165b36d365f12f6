import { checksOf } from '../../model/checks.js';
import { labelOf } from '../../model/history/lives.js';
import type { Timeline } from '../../model/history/timeline.js';
import { isInBuild } from '../../model/known-issues.js';
import type { PodOutcome } from '../../model/rules/deadlines/pod-outcome.js';
import { describeIssue } from '../../report/wording.js';

/** The verdict names the bug that needs the shortest delay. A remark for each pod that another would explain too. */
export function otherBugsOf(timeline: Timeline, outcomes: PodOutcome[]): string[] {
  const mayHave = (issue: string) => isInBuild(issue, timeline.start);
  return checksOf(timeline, outcomes).flatMap((check) => {
    if (check.status !== 'violated' || !check.pod?.previous) return [];
    const named = check.explain(mayHave);
    const other = named && check.explain((issue) => issue !== named && mayHave(issue));
    if (!other) return [];
    return `A log does not show when a reply reached the controller. So another bug could also explain pod ${check.pod.namespace}/${labelOf(check.pod)}: ${describeIssue(other)}.`;
  });
}
