import { InputError } from '../support/input-error.js';
import { findIssue, KNOWN_ISSUES } from '../model/known-issues.js';
import { didYouMean } from '../support/suggest.js';
import { parseTaint } from '../model/kubernetes/taint.js';
import { parseVersion } from '../model/kubernetes/version.js';
import type { Context } from './context.js';

/** What a scenario asks of its cluster. It is skipped on one that cannot give it. */
export interface Needs {
  /** How many nodes, all leased at once. One unless said. */
  nodes?: number;
  /** Use more, up to this many, where the cluster has them. */
  maxNodes?: number;
  minVersion?: string;
  /** It uses `t.faults`. */
  faults?: boolean;
  /** No other scenario may share the controller: it restarts it, cuts its watches or floods it. */
  alone?: boolean;
  /** It makes a node fail. */
  nodeFailure?: boolean;
  /** It creates Deployments, DaemonSets and the like, which takes more permissions. */
  workloads?: boolean;
  /** Further flags for the API server. Only the embedded cluster can give them. */
  apiServerFlags?: string[];
  /** Every NoExecute taint that it applies. Without this list, a node must be safe under any taint. */
  taints?: string[];
}

export interface ScenarioOptions {
  title?: string;
  needs?: Needs;
  /** The known issue, or issues, that it sets out to show. Their `known` leaves the run green. */
  provokes?: string | string[];
  /** The Pod Security level to label its namespace with. */
  podSecurity?: 'privileged' | 'baseline' | 'restricted';
  /** About how long it takes. Long scenarios start first, and shards are balanced by it. */
  seconds?: number;
  /** About how many pods it has evicted, if more than two. A rate-limited controller is paced by it. */
  evictions?: number;
  /** Its pods fall due in bulk, and are judged by a drain rate instead of one by one. */
  bulk?: boolean;
  /** For the catalogue: its suite besides `nightly`. */
  suite?: string;
}

export type Script = (t: Context) => Promise<void> | void;

export interface Scenario extends ScenarioOptions {
  id: string;
  title: string;
  needs: Needs;
  provokes: string[];
  script: Script;
  /** The user's file that it came from. */
  file?: string;
}

const OPTIONS = ['title', 'needs', 'provokes', 'podSecurity', 'seconds', 'evictions', 'bulk', 'suite'];
const NEEDS = [
  'nodes',
  'maxNodes',
  'minVersion',
  'faults',
  'alone',
  'nodeFailure',
  'workloads',
  'apiServerFlags',
  'taints',
];

/** Scripts are not type-checked when they are run, and a misspelt option would silently change what is tested. */
export function refuseUnknown(what: string, given: object, known: readonly string[]): void {
  const unknown = Object.keys(given).find((key) => !known.includes(key));
  if (unknown)
    throw new InputError(
      `${what} has no option "${unknown}".${didYouMean(unknown, known) || ` It takes ${known.join(', ')}.`}`,
    );
}

export function defineScenario(id: string, options: ScenarioOptions, script: Script): Scenario {
  if (typeof id !== 'string' || id === '' || typeof script !== 'function') {
    throw new InputError("Call it as scenario('an-id', { title: '…' }, async (t) => { … }).");
  }
  const { needs = {}, provokes = [] } = options;
  refuseUnknown(`Scenario ${id}`, options, OPTIONS);
  refuseUnknown(`The needs of scenario ${id}`, needs, NEEDS);
  for (const count of [needs.nodes ?? 1, needs.maxNodes ?? 1]) {
    if (!Number.isInteger(count) || count < 1 || count > 1000)
      throw new InputError(`Scenario ${id} needs ${count} nodes. Ask for 1 to 1000.`);
  }
  if (needs.minVersion) parseVersion(needs.minVersion);
  needs.taints?.forEach((taint) => parseTaint(taint));
  const issues = [provokes].flat();
  const unknown = issues.find((issue) => !findIssue(issue));
  if (unknown)
    throw new InputError(
      `Scenario ${id} provokes "${unknown}", which is not a known issue.${didYouMean(
        unknown,
        KNOWN_ISSUES.map((issue) => issue.id),
      )}`,
    );
  return { ...options, id, title: options.title ?? id, needs, provokes: issues, script };
}
