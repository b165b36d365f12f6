import type { BudgetLife, PodLife, WorkloadLife } from '../../history/lives.js';
import { type Span, union } from '../../history/span.js';
import type { Timeline } from '../../history/timeline.js';
import { podFinder, requiredBy, scaleAt, specAt } from './budget.js';

/** When each workload was below a disruption budget, whatever took its pods. Starting up does not count. */
export function shortfallsOf(timeline: Timeline): Map<WorkloadLife, Span[]> {
  const shortfalls = new Map<WorkloadLife, Span[]>();
  const { budgets } = timeline.workloads;
  if (budgets.length === 0) return shortfalls;
  const podsOf = podFinder(timeline);
  for (const budget of budgets) {
    const pods = [...new Set(budget.specs.flatMap(podsOf))];
    const workloads = [...new Set(pods.map((pod) => timeline.workloads.of(pod)))];
    const spans = spansBelow(budget, pods, workloads, timeline.now);
    for (const workload of spans.length > 0 ? workloads : [])
      shortfalls.set(workload, union([...(shortfalls.get(workload) ?? []), ...spans]));
  }
  return shortfalls;
}

function spansBelow({ specs }: BudgetLife, pods: PodLife[], workloads: WorkloadLife[], now: number): Span[] {
  const changes = [
    ...pods.flatMap(({ readiness }) => readiness.map(({ at, ready }) => ({ at, by: ready ? 1 : -1 }))),
    ...[...specs, ...workloads.flatMap((workload) => workload.specs)].map(({ at }) => ({ at, by: 0 })),
  ].sort((a, b) => a.at - b.at);

  const controllers = workloads.filter(({ kind }) => kind !== 'Pod');
  const hasBarePods = controllers.length < workloads.length;
  const spans: Span[] = [];
  let [ready, since]: [number, number | undefined] = [0, undefined];
  for (const { at, by } of changes) {
    ready += by;
    const spec = specAt(specs, at);
    const scales = controllers.filter(({ seenAt }) => seenAt <= at).map((workload) => scaleAt(workload, at));
    const isWanted = hasBarePods || controllers.some((one) => one.specs.length === 0 || specAt(one.specs, at));
    if (spec && isWanted && ready < (requiredBy(spec, scales) ?? 0)) {
      if (by < 0) since ??= at;
    } else if (since !== undefined) {
      spans.push({ from: since, to: at });
      since = undefined;
    }
  }
  return since === undefined ? spans : [...spans, { from: since, to: now }];
}
