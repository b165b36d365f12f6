import { keyOf, type Problem, type Rehearsal, type Unknown } from '../../history/rehearsal.js';
import { claimsAt, type VendorClaims } from '../../model/claims.js';
import { groupBy } from '../../support/group-by.js';

/** What several rehearsals found, with its acceptances as they stand at `time`. Nothing, if none of the runs is one. */
export function mergeRehearsals(runs: readonly Rehearsal[], time: string, newer: VendorClaims): Rehearsal {
  const all = runs.flatMap(({ rehearsed }) => rehearsed ?? []);
  if (all.length === 0) return {};
  // A problem that was not accepted has failed its trial, and a merge never turns a fail into anything else.
  const asOfNow = <One extends Problem | Unknown>(one: One): One => {
    const { accept } = one.accepted ? claimsAt(time, { accept: [one.accepted] }, newer) : {};
    return { ...one, accepted: accept?.find(({ workload }) => workload === keyOf(one)) };
  };
  const disruptions = groupBy(
    all.flatMap((one) => one.disruptions),
    ({ disruption }) => disruption,
  );
  return {
    problems: runs.flatMap(({ problems = [] }) => problems.map(asOfNow)),
    unknown: runs.flatMap(({ unknown = [] }) => unknown.map(asOfNow)),
    rehearsed: {
      workloads: [...new Map(all.flatMap(({ workloads }) => workloads).map((one) => [keyOf(one), one])).values()],
      disruptions: [...disruptions].map(([disruption, own]) => ({
        disruption,
        trials: own.flatMap(({ trials }) => trials),
      })),
      remarks: [...new Set(all.flatMap(({ remarks }) => remarks))],
    },
  };
}
