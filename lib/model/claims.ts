/** Something that leaves a run green for a time: a known bug, or the problems of a workload in a rehearsal. */
export interface Acceptance {
  issue?: string;
  /** As in `shop/Deployment/web`. */
  workload?: string;
  reason: string;
  /** Its last day, in UTC: `2027-03-01`. */
  until: string;
  /** That day had passed when the run, the judging or the merge began. */
  expired?: true;
}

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

export function subjectOf({ issue, workload }: Acceptance): string {
  return issue ?? workload ?? '';
}

export function isAccepted(issue: string | null, acceptances: readonly Acceptance[] = []): boolean {
  return acceptances.some((acceptance) => acceptance.issue === issue && !acceptance.expired);
}

/** Those that are about a bug which explains one of these violations. */
export function acceptancesFor(
  violations: readonly { knownIssue?: string }[],
  { accept = [] }: VendorClaims,
): Acceptance[] {
  return accept.filter(({ issue }) => issue && violations.some(({ knownIssue }) => knownIssue === issue));
}

/** For a list of all that was claimed in several runs. */
export function claimsOfAll(all: readonly VendorClaims[]): VendorClaims {
  const distinct = new Map(
    all.flatMap(({ accept = [] }) => accept).map((one) => [`${subjectOf(one)} ${one.until} ${one.reason}`, one]),
  );
  const backported = [...new Set(all.flatMap((claims) => claims.backported ?? []))];
  return { ...(distinct.size > 0 && { accept: [...distinct.values()] }), ...(backported.length > 0 && { backported }) };
}
