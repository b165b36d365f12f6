/** A bug in Kubernetes that evictest can recognise. The rule that it breaks holds the code that does. */
export interface KnownIssue {
  /** `kubernetes/kubernetes#N`, or `evictest/<slug>` where no upstream report exists. */
  id: string;
  title: string;
  cause: string;
  links: string[];
  /** The first release that has it, where that is known. */
  since?: string;
  /** The first fixed release of each minor version, oldest first. The last holds for all later versions too. */
  fixedIn: string[];
  /** Where the range of versions comes from, and so how far to trust it. */
  basis: string;
}

const UPSTREAM = 'https://github.com/kubernetes/kubernetes';

export const upstreamIssue = (number: number) => `${UPSTREAM}/issues/${number}`;
export const upstreamPull = (number: number) => `${UPSTREAM}/pull/${number}`;
