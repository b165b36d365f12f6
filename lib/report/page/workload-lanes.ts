import type { WorkloadLife } from '../../model/history/lives.js';
import { shortfallsOf } from '../../model/rules/budgets/shortfalls.js';
import type { Focus } from '../focus.js';
import { between, type Lane, type Mark, MOST_MARKS } from './marks.js';

const MOST_WORKLOADS = 8;

/** For each controller of the pods in focus: how many of its pods were ready, and when that was below its budget. */
export function workloadLanes({ timeline, outcomes }: Focus): Lane[] {
  if (timeline.start.lacksReadiness) return [];
  const shortfalls = shortfallsOf(timeline);
  const workloads = [...new Set(outcomes.map(({ pod }) => timeline.workloads.of(pod)))];
  return workloads
    .filter(({ kind }) => kind !== 'Pod')
    .slice(0, MOST_WORKLOADS)
    .map((workload) => {
      const below = (shortfalls.get(workload) ?? []).slice(0, MOST_MARKS).map(({ from, to }): Mark => {
        return { kind: 'below-budget', from, to, detail: `below its disruption budget ${between(from, to)}` };
      });
      return { kind: 'workload', name: workload.name, marks: [...below, ...readyMarksOf(workload, timeline.now)] };
    });
}

function readyMarksOf({ kind, name, readyCounts }: WorkloadLife, now: number): Mark[] {
  const most = readyCounts.reduce((greatest, { ready }) => Math.max(greatest, ready), 1);
  // Of thousands of changes, an even sample and the last one show the shape.
  const every = Math.ceil(readyCounts.length / MOST_MARKS);
  const counts = readyCounts.filter((_, index) => index % every === 0 || index === readyCounts.length - 1);
  return counts.map(({ at: from, ready }, index) => {
    const to = counts[index + 1]?.at ?? now;
    const detail = `${kind} ${name}: ${ready} ready ${between(from, to)}`;
    return { kind: 'ready', from, to, share: ready / most, label: `${ready}${to === now ? ' ready' : ''}`, detail };
  });
}
