import { isDeepStrictEqual } from 'node:util';
import type { Result } from '../../history/results.js';
import { judge } from '../../model/judge.js';
import { acceptancesFor, claimsAt, type VendorClaims } from '../../model/claims.js';
import { returnOf } from '../../model/remarks.js';
import { historyOf } from '../histories.js';

/**
 * A stored result as it stands at `time`, under the claims of the settings file. If that changes anything, its history
 * is judged again: only the history shows whether an accepted bug was all that went wrong.
 */
export function underClaims<Stored extends Result>(
  result: Stored,
  folder: string,
  time: string,
  newer: VendorClaims,
): Stored {
  const claims = claimsAt(time, { accept: result.accepted }, newer);
  const accepted = acceptancesFor(result.violations, claims);
  const returned = claims.backported?.filter((id) => result.violations.some(({ knownIssue }) => knownIssue === id));
  if (!returned?.length && isDeepStrictEqual(accepted, result.accepted ?? [])) return result;
  if (result.verdict === 'fail') return { ...result, accepted };

  const [start, ...rest] = historyOf(folder, result);
  if (start?.type === 'start')
    return { ...result, accepted: undefined, ...judge([{ ...start, accept: [], ...claims }, ...rest]) };

  const text = returned?.length
    ? returned.map(returnOf).join(' ')
    : 'Its history is missing, so it could not be judged again, and no acceptance counts for it.';
  return {
    ...result,
    ...(returned?.length && { verdict: 'fail', reason: null, knownIssue: null, provoked: false }),
    accepted: accepted.filter(({ expired }) => expired),
    remarks: [...result.remarks, { text }],
  };
}
