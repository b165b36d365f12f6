import type { RunResults } from '../../history/results.js';
import { groupBy } from '../../support/group-by.js';

/** Each version must have every shard, and over several nights each shard equally often. */
export function missingShards(runs: readonly RunResults[]): string[] {
  const pieces = runs.flatMap(({ shard, results }) => {
    const versions = [...new Set(results.map(({ cluster, kubernetes }) => `${cluster} ${kubernetes}`))];
    return shard ? (versions.length > 0 ? versions : ['']).map((version) => ({ ...shard, version })) : [];
  });
  // A shard that had nothing to run does not say which version it was for.
  const empty = pieces.filter(({ version }) => version === '');
  const named = pieces.filter(({ version }) => version !== '');

  return [...groupBy(named, ({ version, count }) => `${version} ${count}`).values()].flatMap((present) => {
    const { version, count } = present[0];
    const times = Array.from(
      { length: count },
      (_, offset) => present.filter(({ index }) => index === offset + 1).length,
    );
    const most = Math.max(...times);
    return times.flatMap((seen, offset) => {
      const lacking = most - seen - empty.filter((piece) => piece.count === count && piece.index === offset + 1).length;
      const where = most > 1 ? ` from ${lacking} of ${most} runs` : '';
      return lacking > 0
        ? `Shard ${offset + 1}/${count} of ${version} is missing${where}, so its scenarios are not in this report.`
        : [];
    });
  });
}
