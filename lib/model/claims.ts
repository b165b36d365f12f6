import type { Acceptance } from './acceptance.js';
import type { Violation } from './judgement.js';
import { isAmong } from './kubernetes/version.js';

/** What a user says about the known bugs of their build of Kubernetes. */
export interface VendorClaims {
  accept?: Acceptance[];
  /** The known bugs whose fix it has, whatever its version says. */
  backported?: string[];
}

/** The claims as they stand at a time in ISO 8601. A list in `newer` takes the place of the stored one. */
export function claimsAt(time: string, stored: VendorClaims, newer: VendorClaims = {}): VendorClaims {
  const [accept, backported] = [newer.accept ?? stored.accept, newer.backported ?? stored.backported];
  const dated = accept?.map((written): Acceptance => {
    const acceptance = { ...written };
    delete acceptance.expired;
    return { ...acceptance, ...(written.until < time.slice(0, 10) && { expired: true }) };
  });
  return { ...(dated && { accept: dated }), ...(backported && { backported }) };
}

export function subjectOf({ issue, workload, scenario, kubernetes, failure }: Acceptance): string {
  const parts = [failure ? `"${failure}"` : 'the failure', `of ${scenario ?? ''}`, kubernetes && `on ${kubernetes}`];
  return issue ?? workload ?? parts.filter(Boolean).join(' ');
}

/** A `known` with no issue stands for a bug of the user's own. */
export function isAccepted(issue: string | null, acceptances: readonly Acceptance[] = []): boolean {
  return acceptances.some((one) => (issue === null ? !!one.scenario : one.issue === issue) && !one.expired);
}

/** One run of a scenario. */
export interface Occasion {
  mode: string;
  id: string;
  kubernetes: string;
  violations: readonly Violation[];
}

/** What a hunt finds is never the failure that was accepted. */
export function isAbout({ scenario, kubernetes }: Acceptance, run: Occasion): boolean {
  return run.mode === 'scenario' && scenario === run.id && (!kubernetes || isAmong(run.kubernetes, kubernetes));
}

/** With no `failure` to go by, that is the first thing that the user's side did wrong, and never Kubernetes' own. */
function coveredBy(acceptance: Acceptance, run: Occasion): Violation[] {
  const { issue, failure } = acceptance;
  if (issue) return run.violations.filter(({ knownIssue }) => knownIssue === issue);
  const unexplained = isAbout(acceptance, run) ? run.violations.filter(({ knownIssue }) => !knownIssue) : [];
  if (failure) return unexplained.filter(({ message }) => message.includes(failure));
  const first = unexplained.find(({ kind, operator }) => kind === 'assertion' || operator);
  const causeOf = ({ kind, operator, expected }: Violation) => `${kind} ${operator ?? expected}`;
  return unexplained.filter((one) => first && causeOf(one) === causeOf(first));
}

/** Those that cover one of its violations. */
export function acceptancesFor(run: Occasion, { accept = [] }: VendorClaims): Acceptance[] {
  return accept.filter((acceptance) => coveredBy(acceptance, run).length > 0);
}

/** The violations that no known bug explains, and no acceptance covers today. */
export function openViolationsOf(run: Occasion, { accept = [] }: VendorClaims): Violation[] {
  const covered = new Set(accept.flatMap((one) => (one.expired ? [] : coveredBy(one, run))));
  return run.violations.filter((one) => !one.knownIssue && !covered.has(one));
}

/** For a list of all that was claimed in several runs. */
export function claimsOfAll(all: readonly VendorClaims[]): VendorClaims {
  const distinct = new Map(
    all.flatMap(({ accept = [] }) => accept).map((one) => [`${subjectOf(one)} ${one.until} ${one.reason}`, one]),
  );
  const backported = [...new Set(all.flatMap((claims) => claims.backported ?? []))];
  return { ...(distinct.size > 0 && { accept: [...distinct.values()] }), ...(backported.length > 0 && { backported }) };
}
