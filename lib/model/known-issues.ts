import type { VendorClaims } from './claims.js';
import type { KnownIssue } from './known-issue.js';
import { atLeast, isVersion, parseVersion } from './kubernetes/version.js';
import { CONTROLLERS } from './rules/deadlines/evictors.js';
import { EXPECTATION_BUGS } from './rules/expectations/known-issues.js';
import { STALE_OUT_OF_SERVICE } from './rules/out-of-service.js';
import { TAINT_ERASED } from './rules/taints.js';

const [ofNodeTaints = [], ...ofOtherControllers] = CONTROLLERS.map(({ knownIssues }) => knownIssues);

export const KNOWN_ISSUES: readonly KnownIssue[] = [
  ...ofNodeTaints,
  TAINT_ERASED,
  STALE_OUT_OF_SERVICE,
  ...EXPECTATION_BUGS,
  ...ofOtherControllers.flat(),
];

export function findIssue(id: string): KnownIssue | undefined {
  return KNOWN_ISSUES.find((known) => known.id === id);
}

export function affects({ since, fixedIn }: KnownIssue, version: string): boolean {
  if (!isVersion(version) || (since && !atLeast(version, since))) return false;
  const fix = fixedIn.find((release) => parseVersion(release)[1] === parseVersion(version)[1]) ?? fixedIn.at(-1);
  return fix === undefined || !atLeast(version, fix);
}

/** Whether its version has the bug, and the user does not say that the fix was backported. */
export function isInBuild(id: string, { kubernetes, backported }: VendorClaims & { kubernetes: string }): boolean {
  const issue = findIssue(id);
  return issue !== undefined && affects(issue, kubernetes) && !backported?.includes(id);
}

/** `fixed in 1.33.0`, or that it is not. */
export function describeFix({ fixedIn }: KnownIssue): string {
  return fixedIn.length > 0 ? `fixed in ${fixedIn.join(', ')}` : 'not fixed in any release';
}
