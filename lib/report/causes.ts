import { causeOf, type HuntFinding, type Result } from '../history/results.js';
import { findIssue } from '../model/known-issues.js';
import { groupBy } from '../support/group-by.js';
import { describeKind, violationsOf } from './wording.js';

/** The histories of a hunt that have one cause. */
export interface Cause {
  /** A known issue's id, or `unexplained-<kind of violation>`. */
  cause: string;
  title: string;
  isKnown: boolean;
  /** The one that its finding names comes first, and then those with fewer other causes. */
  results: Result[];
  steps?: string;
  reproduced?: HuntFinding['reproduced'];
}

/** Each violation has its own cause, so a known bug cannot hide another in the same history. Unexplained ones come first. */
export function causesOf(result: Result): string[] {
  return [...new Set(violationsOf(result).map(causeOf))];
}

/** Unexplained ones first, and then the most frequent. */
export function causesIn(results: readonly Result[], findings: readonly HuntFinding[] = []): Cause[] {
  const met = results.flatMap((result) => causesOf(result).map((cause) => ({ cause, result })));
  const causes = [...groupBy(met, ({ cause }) => cause)].map(([cause, alike]): Cause => {
    const { kubernetes, violations } = alike[0].result;
    const finding = findings.find((one) => one.cause === cause && one.kubernetes === kubernetes);
    const rankOf = (result: Result) => (result.history === finding?.history ? 0 : causesOf(result).length);
    const own = alike.map(({ result }) => result).sort((a, b) => rankOf(a) - rankOf(b));
    const unexplained = violations.find((one) => !one.knownIssue && causeOf(one) === cause);
    return {
      cause,
      title: unexplained ? `unexplained: ${describeKind(unexplained)}` : (findIssue(cause)?.title ?? cause),
      isKnown: !unexplained,
      results: own,
      steps: finding?.steps,
      reproduced: finding?.reproduced,
    };
  });
  return causes.sort((a, b) => Number(a.isKnown) - Number(b.isKnown) || b.results.length - a.results.length);
}

export function histories(count: number): string {
  return count === 1 ? '1 history' : `${count} histories`;
}
