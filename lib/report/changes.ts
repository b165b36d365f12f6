import type { DatedResult } from '../history/read-results.js';
import type { Result, RunResults } from '../history/results.js';
import { isRed, type Verdict } from '../model/verdict.js';
import { firstFew } from '../support/first-few.js';
import { groupBy } from '../support/group-by.js';
import { caseNameOf, cellKeyOf, isHunt } from './grid.js';
import { shortened } from './printable.js';
import { withShortNames } from './short-names.js';
import { headlineOf, nameOfIssue, violationsOf } from './wording.js';

/** How one scenario on one version stands against its earlier runs. */
export interface Change {
  change: 'newly failing' | 'still failing' | 'flaky' | 'newly fixed';
  id: string;
  mode: Result['mode'];
  cluster: string;
  kubernetes: string;
  /** What went wrong in the latest run, if anything did. */
  cause?: string;
  /** Oldest first, ending with the latest. */
  runs: { startedAt: string; verdict: Verdict }[];
}

/** A run, or several merged. */
export interface Report extends RunResults {
  changes?: Change[];
  /** When each of the runs began that `changes` are about. Absent if there was only one. */
  compared?: string[];
  /** What the last of the earlier runs had, and these lack. */
  missing?: Pick<Change, 'id' | 'cluster' | 'kubernetes'>[];
}

const ORDER: Change['change'][] = ['newly failing', 'flaky', 'still failing', 'newly fixed'];

export const isBad = (result: Result) => isRed(result) || result.verdict === 'error';

function changeOver(runs: [Result, ...Result[]][]): Change['change'] | undefined {
  const bad = runs.map((results) => results.some(isBad));
  const flips = bad.filter((now, index) => index > 0 && now !== bad[index - 1]).length;
  const [before, latest = []] = [runs.at(-2), runs.at(-1)];
  const all = (results: Result[], verdict: Verdict) => results.every((result) => result.verdict === verdict);

  if (flips === 1 && bad.at(-1) && !bad.at(-2)) return 'newly failing';
  // A hunt's histories are different scenarios, so there a mixture is no sign of chance.
  const mixed = bad.at(-1) && latest.some((result) => !isBad(result) && !isHunt(result));
  if (mixed || flips > 1) return 'flaky';
  if (!before) return undefined;
  if (bad.at(-1)) return 'still failing';
  return bad.at(-2) || (all(before, 'known') && all(latest, 'pass')) ? 'newly fixed' : undefined;
}

/** Compares each scenario's latest run with those before it. `skipped` and `inconclusive` say nothing either way. */
export function changesIn(current: readonly DatedResult[], earlier: readonly DatedResult[]): Change[] {
  const telling = ({ verdict }: Result) => verdict !== 'skipped' && verdict !== 'inconclusive';
  const runsOf = (results: readonly DatedResult[]) =>
    [...groupBy(results, ({ runStartedAt }) => runStartedAt).values()].sort(
      ([a], [b]) => Date.parse(a.runStartedAt) - Date.parse(b.runStartedAt),
    );
  const past = groupBy(earlier.filter(telling), cellKeyOf);

  return [...groupBy(current.filter(telling), cellKeyOf)]
    .flatMap(([key, results]) => {
      const counted = new Set(results.map(({ runStartedAt }) => runStartedAt));
      const before = (past.get(key) ?? []).filter(({ runStartedAt }) => !counted.has(runStartedAt));
      const runs = [...runsOf(before), ...runsOf(results)];
      const change = changeOver(runs);
      if (!change) return [];
      const { mode, cluster, kubernetes } = results[0];
      const verdicts = runs.map((run) => {
        const { runStartedAt, verdict } = run.find(isBad) ?? run.find(({ knownIssue }) => knownIssue) ?? run[0];
        return { startedAt: runStartedAt, verdict };
      });
      const bad = runs.at(-1)?.find(isBad);
      return [
        {
          change,
          id: caseNameOf(results[0]),
          mode,
          cluster,
          kubernetes,
          ...(bad && { cause: causeOf(bad) }),
          runs: verdicts,
        },
      ];
    })
    .sort((a, b) => ORDER.indexOf(a.change) - ORDER.indexOf(b.change));
}

function causeOf(result: Result): string {
  const [violation] = result.verdict === 'fail' ? violationsOf(result) : [];
  const text = result.knownIssue ? nameOfIssue(result.knownIssue) : (violation?.message ?? headlineOf(result));
  return shortened(withShortNames(text), 160);
}

export function describeChange({ id, cluster, kubernetes, cause }: Change): string {
  return `${id} on ${cluster} ${kubernetes}${cause ? `: ${cause}` : ''}`;
}

/** A night's jobs begin at different times, so all that began in the half day before the last one count as one night. */
const NIGHT_MS = 12 * 3600_000;

export function missingFrom(
  current: readonly Result[],
  earlier: readonly DatedResult[],
): NonNullable<Report['missing']> {
  const last = earlier.reduce((latest, { runStartedAt }) => Math.max(latest, Date.parse(runStartedAt)), 0);
  const present = new Set(current.map(cellKeyOf));
  const lacking = earlier.filter(
    (one) => last - Date.parse(one.runStartedAt) < NIGHT_MS && !present.has(cellKeyOf(one)),
  );
  return [...groupBy(lacking, cellKeyOf).values()].map(([one]) => ({
    id: caseNameOf(one),
    cluster: one.cluster,
    kubernetes: one.kubernetes,
  }));
}

/** A line for each version. */
export function missingLinesOf({ missing = [], results }: Report): string[] {
  const versionOf = ({ cluster, kubernetes }: Pick<Result, 'cluster' | 'kubernetes'>) => `${cluster} ${kubernetes}`;
  const versions = new Set(results.map(versionOf));
  return [...groupBy(missing, versionOf)].map(([version, own]) => {
    const what = versions.has(version)
      ? firstFew(
          own.map(({ id }) => id),
          10,
        )
      : 'every scenario';
    return `missing, though the night before had it: ${what} on ${version}`;
  });
}
