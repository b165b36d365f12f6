import { rmSync } from 'node:fs';
import { availableParallelism, loadavg } from 'node:os';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { defaultSecondsOf } from '../../../cluster/flags/consequences.js';
import type { Result } from '../../../history/results.js';
import { replicasOf } from '../../../input/pod-spec.js';
import { apply } from '../../../install/setup.js';
import type { Job } from '../../../run/attempt/attempt.js';
import { untilVerdict } from '../../../run/attempt/until-verdict.js';
import type { RunEnv } from '../../../run/cluster/open-cluster.js';
import { TestCluster } from '../../../run/cluster/test-cluster.js';
import { HistoryNames } from '../../../run/output-folder.js';
import type { Scenario } from '../../../script/scenario.js';
import type { Copy } from '../copy/copy.js';
import { RehearsalScale } from './scale.js';
import { type Means, type Outcome, scenarioOf, type Trial } from './trial.js';

/** So many pods and nodes may be on one control plane at a time. A larger copy gets a new one for each trial. */
const MOST_OBJECTS = 600;
/** A rolling upgrade may take this long for each node, on top of --timeout. */
const MS_FOR_A_NODE = 20_000;

export interface Tried {
  trial: Trial;
  result: Result;
  /** Absent if it did not come to its end. */
  outcome?: Outcome;
}

/** Runs the trials of one rehearsal on throwaway control planes. */
export class Bench {
  readonly #names: HistoryNames;
  readonly #inTurn: ReturnType<typeof pLimit>;
  /** To start one again costs less than to take a large copy out of it. */
  readonly #isLarge: boolean;
  #shared?: Promise<TestCluster>;

  /** The fixes change neither the `first` copy's classes nor the lengths of its tolerations. */
  constructor(
    private readonly first: Copy,
    private readonly release: string,
    private readonly runEnv: RunEnv,
    private readonly replay: string,
  ) {
    const { nodes, members } = first;
    const size = members.reduce((sum, { object }) => sum + (Number(replicasOf(object)) || nodes.length), nodes.length);
    this.#isLarge = 2 * size > MOST_OBJECTS;
    // Other programs may have most of the CPU, and simulated kubelets that it starves look like lost nodes.
    const share = Math.min(1, availableParallelism() / (loadavg()[0] ?? 0));
    this.#inTurn = pLimit(Math.max(1, Math.floor((share * MOST_OBJECTS) / size)));
    this.#names = new HistoryNames(runEnv.folder);
  }

  /** The cluster that small copies share. It is started with all that a loss needs. */
  shared(): Promise<TestCluster> {
    const loss: Trial = { id: 'loss', title: '', disruptions: ['node-loss'], nodes: this.first.nodes.slice(0, 1) };
    return (this.#shared ??= this.#open(this.#scenarioOf(this.first, loss, () => undefined)));
  }

  async run(copy: Copy, trial: Trial, counts: Means['counts']): Promise<Tried> {
    const { folder, settings, signal } = this.runEnv;
    const tried: Partial<Tried> & { on?: TestCluster } = {};
    const onOutcome = (outcome: Outcome) => (tried.outcome = outcome);
    const timeoutMs = settings.timeoutMs + MS_FOR_A_NODE * copy.nodes.length;
    const attempt = async ({ history }: Pick<Job, 'history'>) => {
      signal.throwIfAborted();
      const scenario = this.#scenarioOf(copy, trial, () => tried.on?.cluster.webhookServer, { counts, onOutcome });
      const job = {
        scenario,
        history,
        evidence: false,
        start: { suite: 'rehearsal', replay: this.replay, timeoutMs },
      };
      tried.outcome = undefined;
      if (!this.#isLarge) return (tried.on = await this.shared()).attempt(job);
      await this.close();
      const own = (tried.on = await this.#open(scenario));
      return own.attempt({ ...job, undoWith: () => Promise.resolve() }).finally(() => own.close(false));
    };
    const stop = { signal, fail: (error: unknown) => tried.on?.fail(error) };
    const result = await untilVerdict(stop, {
      folder,
      names: this.#names,
      stem: trial.id,
      attempt: (job) => this.#inItsTurn(() => attempt(job)),
      mayRetry: () => true,
    });
    return { trial, result, outcome: tried.outcome };
  }

  /** An inconclusive attempt is most often a sign of too many at once, so fewer run side by side from then on. */
  #inItsTurn(attempt: () => Promise<Result>): Promise<Result> {
    return this.#inTurn(async () => {
      const result = await attempt();
      if (result.verdict === 'inconclusive') this.#inTurn.concurrency = Math.ceil(this.#inTurn.concurrency / 2);
      return result;
    });
  }

  /** For a trial that is no part of the report. */
  discard({ history, attempts }: Result): void {
    for (const one of [{ history }, ...attempts]) rmSync(join(this.runEnv.folder, one.history), { force: true });
  }

  async close(): Promise<void> {
    const shared = await this.#shared?.catch(() => undefined);
    this.#shared = undefined;
    await shared?.close(false);
  }

  #scenarioOf(copy: Copy, trial: Trial, server: Means['server'], more: Partial<Means> = {}): Scenario {
    const usual = defaultSecondsOf(this.runEnv.settings.clusterOptions).values();
    // A taint evicts one pod after another, and a replacement must not be ready sooner than a real one could.
    const timeScale = new RehearsalScale(this.first.members, usual, !!trial.taints);
    return scenarioOf(copy, trial, { server, timeScale, counts: () => false, onOutcome: () => undefined, ...more });
  }

  async #open(scenario: Scenario): Promise<TestCluster> {
    const testCluster = await TestCluster.open([scenario], this.release, { ...this.runEnv, status: () => undefined });
    const target = { ...testCluster.cluster, signal: testCluster.signal, say: this.runEnv.say };
    try {
      for (const object of this.first.classes) await apply(object, target);
      return testCluster;
    } catch (error) {
      await testCluster.close(false);
      throw error;
    }
  }
}
