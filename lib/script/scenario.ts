import type { Names } from '../cluster/cluster-wide.js';
import { InputError } from '../support/input-error.js';
import type { SingleFault } from '../model/faults/single-fault.js';
import { findIssue, KNOWN_ISSUES } from '../model/known-issues.js';
import { didYouMean } from '../support/suggest.js';
import type { Context } from './context.js';
import { type CheckedNeeds, checkNeeds, type Needs } from './needs.js';
import type { TimeScale } from '../install/time-scale.js';
import { refuseUnknown } from '../input/unknown-options.js';

export interface ScenarioOptions {
  title?: string;
  needs?: Needs;
  /** The known issue, or issues, that it sets out to show. Their `known` leaves the run green. */
  provokes?: string | string[];
  /** The Pod Security level to label its namespaces with. */
  podSecurity?: 'privileged' | 'baseline' | 'restricted';
  /** About how long it takes. Long scenarios start first, and shards are balanced by it. */
  seconds?: number;
  /** About how many pods it has evicted, if more than two. A rate-limited controller is paced by it. */
  evictions?: number;
  /** Its pods fall due together on purpose, so its start is not paced by their number. */
  bulk?: boolean;
  /** For the catalogue: its suite besides `nightly`. */
  suite?: string;
}

export type Script = (t: Context) => Promise<void> | void;

export interface Scenario extends ScenarioOptions {
  id: string;
  title: string;
  needs: CheckedNeeds;
  provokes: string[];
  script: Script;
  /** The cluster-wide names in its manifests, where those are known before it runs. */
  clusterWide?: Names;
  /** The namespaces that its manifests name, where those are known before it runs. */
  namespaces?: string[];
  /** It has an admission policy, which may act on a namespace by its name. */
  mayKnowNames?: boolean;
  /** Its manifests give their own code rights in the whole cluster. */
  isAloneOnRealNodes?: boolean;
  /** It is known, before it runs, to be about pods that an operator makes. */
  hasOperatorPods?: boolean;
  /** The program whose points are recorded, and all that it is told: an operator, or else the eviction controllers. */
  observed?: { operator?: string };
  /** It is armed before the first step. */
  fault?: SingleFault;
  /** The user's file that it came from. */
  file?: string;
  /** The other files that it reads. */
  inputs?: string[];
  /** Its file is one of Mocha's, and may hold other tests. */
  isFromMocha?: boolean;
  /** A step file's has been checked against its steps. */
  timeScale?: TimeScale;
  /** It has lines from a bug report, and no fault. */
  isPasted?: boolean;
  /** Of a step file that needs more than the usual timeout. */
  timeoutMs?: number;
  /** It came with a suite, and was not asked for by its id. */
  isFromSuite?: boolean;
  /** Its script is the user's own, and so may do anything to the process. */
  isUsersCode?: boolean;
}

const OPTIONS = ['title', 'needs', 'provokes', 'podSecurity', 'seconds', 'evictions', 'bulk', 'suite'];

export function defineScenario(id: string, options: ScenarioOptions, script: Script): Scenario {
  if (typeof id !== 'string' || id === '' || typeof script !== 'function') {
    throw new InputError("Call it as scenario('an-id', { title: '…' }, async (t) => { … }).");
  }
  const { provokes = [] } = options;
  refuseUnknown(`Scenario ${id}`, options, OPTIONS);
  const needs = checkNeeds(id, options.needs ?? {});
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
