import { operatorsFor, roundsOf, wiringFor } from '../../run/cluster/groups.js';
import type { RunEnv } from '../../run/cluster/open-cluster.js';
import { TestCluster } from '../../run/cluster/test-cluster.js';
import type { Session } from '../../run/session.js';
import type { Settings } from '../../settings/settings.js';
import type { Scenario } from '../../script/scenario.js';
import { commandLine } from '../../support/command-line.js';
import { InputError } from '../../support/input-error.js';
import { KeptCluster } from './kept-cluster.js';

/** The clusters of `dev`. Each stays for as long as the files ask for the same flags, faults and operators. */
export class KeptClusters {
  readonly #byKey = new Map<string, KeptCluster>();
  #runSignal?: AbortSignal;

  constructor(
    private readonly session: Session,
    private readonly settings: Settings,
  ) {}

  get all(): KeptCluster[] {
    return [...this.#byKey.values()];
  }

  /** Before each run. It stops the clusters that these scenarios have no use for, and those that have failed. */
  async prepareFor(scenarios: readonly Scenario[], signal: AbortSignal): Promise<void> {
    const rounds = roundsOf(scenarios, this.settings);
    if (rounds.length > 1)
      throw new InputError(
        'These scenarios need clusters with different flags or operators, which cannot be up together. Give dev fewer files.',
      );
    const wanted = rounds.flat().map((group) => this.#keyOf(group));
    this.#runSignal = signal;
    await Promise.all(
      [...this.#byKey].map(([key, kept]) =>
        wanted.includes(key) && !kept.testCluster.signal.aborted ? kept.clearFor(signal) : this.#close(key, kept),
      ),
    );
  }

  readonly open = async (group: Scenario[], version: string, runEnv: RunEnv): Promise<KeptCluster> => {
    const key = this.#keyOf(group);
    const earlier = this.#byKey.get(key);
    if (earlier) return earlier;
    const kept = new KeptCluster(await TestCluster.open(group, version, runEnv));
    this.#byKey.set(key, kept);
    await kept.clearFor(this.#runSignal);
    this.session.say(`The cluster is up. To look at it:\n  export KUBECONFIG=${commandLine(kept.cluster.kubeconfig)}`);
    return kept;
  };

  async closeAll(): Promise<void> {
    await Promise.all([...this.#byKey].map(([key, kept]) => this.#close(key, kept)));
  }

  async #close(key: string, kept: KeptCluster): Promise<void> {
    this.#byKey.delete(key);
    await kept.clearFor();
    await kept.testCluster.close(false).catch((error: unknown) => this.session.error(error));
  }

  #keyOf(group: readonly Scenario[]): string {
    const { settings } = this;
    const needs = group.map((one) => one.needs);
    // Before a run on an existing cluster, its nodes are checked for these taints and its permissions for these needs.
    const checked = settings.cluster === 'existing' && needs;
    const nodes = settings.cluster === 'kind' && Math.max(2, ...needs.map((one) => one.nodes ?? 1));
    const isApart = settings.cluster === 'embedded' && needs.some(({ alone, faults }) => alone && faults);
    const operators = operatorsFor(group, settings).map(({ name }) => name);
    return JSON.stringify([wiringFor(group, settings), operators, checked, nodes, isApart]);
  }
}
