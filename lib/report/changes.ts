import type { DatedResult } from '../history/read-results.js';
import type { Result, RunResults } from '../history/results.js';
import { isRed, type Verdict } from '../model/verdict.js';
import { groupBy } from '../support/group-by.js';
import { caseNameOf, cellKeyOf, isHunt } from './grid.js';

/** How one scenario on one version stands against its earlier runs. */
export interface Change {
  change: 'newly failing' | 'still failing' | 'flaky' | 'newly fixed';
  id: string;
  mode: Result['mode'];
  cluster: string;
  kubernetes: string;
  /** Oldest first, ending with the latest. */
  runs: { startedAt: string; verdict: Verdict }[];
}

/** A run, or several merged. */
export interface Report extends RunResults {
  changes?: Change[];
}

const ORDER: Change['change'][] = ['newly failing', 'flaky', 'still failing', 'newly fixed'];

const isBad = (result: Result) => isRed(result) || result.verdict === 'error';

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
      return [{ change, id: caseNameOf(results[0]), mode, cluster, kubernetes, runs: verdicts }];
    })
    .sort((a, b) => ORDER.indexOf(a.change) - ORDER.indexOf(b.change));
}
