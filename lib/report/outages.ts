import type { Result } from '../history/results.js';
import { isPassive } from '../model/history/modes.js';
import type { WorkloadSummary } from '../model/verdict.js';
import { groupBy } from '../support/group-by.js';
import { counted } from './wording.js';

/** Finds the names of one result's workloads. One has its kind only where another kind has the same name. */
export function namerOf({ mode, workloads = [] }: Result): (workload: WorkloadSummary) => string {
  const showsNamespace = isPassive({ mode }) || workloads.some((one) => one.namespace !== workloads[0]?.namespace);
  const plainName = ({ namespace, name }: WorkloadSummary) =>
    namespace && showsNamespace ? `${namespace}/${name}` : name;
  const alike = groupBy(workloads, plainName);
  return (workload) => {
    const name = plainName(workload);
    return alike.get(name)?.some(({ kind }) => kind !== workload.kind) ? `${workload.kind} ${name}` : name;
  };
}

/** `0.04 s`, `0.7 s` or `353 s` */
export function roughly(seconds: number): string {
  return `${seconds < 0.095 ? Math.max(0.01, seconds).toFixed(2) : Number(seconds.toFixed(seconds < 10 ? 1 : 0))} s`;
}

/** `down for 12 s`. Nothing, if it never was, or if its result is from before that was measured. */
export function describeDowntime({ downSeconds, stillDown }: WorkloadSummary, verb = ''): string | undefined {
  return downSeconds
    ? `down for ${roughly(downSeconds)}${stillDown ? ` and ${verb}still down at the end` : ''}`
    : undefined;
}

/** Nothing replaces a bare pod, so its eviction is no outage of anything. */
export function wasDown({ kind, downSeconds }: WorkloadSummary): boolean {
  return kind !== 'Pod' && !!downSeconds;
}

/** Those that did not recover come first, and then the longest. */
export function byDowntime(a: WorkloadSummary, b: WorkloadSummary): number {
  return Number(!!b.stillDown) - Number(!!a.stillDown) || (b.downSeconds ?? 0) - (a.downSeconds ?? 0);
}

/**
 * `web was down for 12 s; db was down for 3 s`, or nothing. Of a workload that several results have, it gives the
 * worst outage. With more than `most` workloads, the rest are counted.
 */
export function describeOutages(results: readonly Result[], most: number): string {
  const outages = results
    .filter(({ workloads }) => workloads?.some(wasDown))
    .flatMap((result) => {
      const nameOf = namerOf(result);
      return (result.workloads ?? []).filter(wasDown).map((workload) => ({ workload, name: nameOf(workload) }));
    })
    .sort((a, b) => byDowntime(a.workload, b.workload));
  const clauses = [...groupBy(outages, ({ name }) => name)].map(
    ([name, [{ workload }]]) => `${name} was ${describeDowntime(workload, 'was ') ?? ''}`,
  );
  const more = clauses.length - most;
  const rest = more > 0 ? [`${counted(more, 'more workload')} ${more === 1 ? 'was' : 'were'} down`] : [];
  return [...clauses.slice(0, most), ...rest].join('; ');
}
