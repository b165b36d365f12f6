import type { Result } from '../../history/results.js';
import type { Recording } from '../../kube/recorder/recording.js';
import type { Trial } from '../../model/history/trial-entries.js';
import { isRed } from '../../model/verdict.js';
import { counted } from '../../report/wording.js';
import { observing } from '../../script/with-fault.js';
import type { Scenario } from '../../script/scenario.js';
import { InputError } from '../../support/input-error.js';
import { type Job, withoutCluster } from '../attempt/attempt.js';
import { learn } from '../attempt/learn.js';
import { untilVerdict } from '../attempt/until-verdict.js';
import { roundsOf } from '../cluster/groups.js';
import type { RunEnv } from '../cluster/open-cluster.js';
import { ClusterPool } from '../cluster/pool.js';
import { fetchAhead } from '../cluster/releases.js';
import { skippedOnKind } from '../cluster/suite-on-kind.js';
import { recordInputs } from '../inputs/record-inputs.js';
import { inputsOf } from '../inputs/inputs.js';
import { HistoryNames } from '../output-folder.js';
import type { Session } from '../session.js';
import { type PathOf, replayOf } from '../../settings/replay.js';
import type { Settings } from '../../settings/settings.js';
import { withinRetryLimit } from './retry-limit.js';
import { longestFirst } from './shard.js';
import { TestCluster } from '../cluster/test-cluster.js';

const STARTS_AT_ONCE = 3;

/** What a run needs of a cluster. */
export type RunnersCluster = Pick<TestCluster, 'cluster' | 'signal' | 'runsAlone' | 'attempt' | 'fail' | 'close'>;

interface Owner {
  suiteOf: (scenario: Scenario) => string;
  onResult: (scenario: Scenario, result: Result) => void;
  /** Unless given, each group of scenarios gets a new cluster. */
  open?: (group: Scenario[], version: string, runEnv: RunEnv) => Promise<RunnersCluster>;
}

function openFor(group: Scenario[], version: string, runEnv: RunEnv): Promise<RunnersCluster> {
  return (group.some(({ fault }) => fault) ? ClusterPool : TestCluster).open(group, version, runEnv);
}

/** Runs scenarios side by side, on each version in turn. */
export class Runner {
  /** What is under way, for the live display. */
  readonly running = new Set<Recording>();
  readonly #names: HistoryNames;
  readonly #runEnv: RunEnv;
  readonly #skipped: Map<Scenario, string>;
  /** It falls if a minor version stands for a release that is named too. */
  #versionCount: number;
  #pathInReport: PathOf = String;

  constructor(
    readonly scenarios: readonly Scenario[],
    private readonly settings: Settings,
    private readonly session: Session,
    private readonly owner: Owner,
  ) {
    const { folder, signal, say, status, afterReports } = session;
    this.#runEnv = { settings, folder, signal, say, status, afterReports };
    this.#names = new HistoryNames(folder);
    this.#skipped = skippedOnKind(scenarios, settings);
    this.#versionCount = settings.versions.length;
  }

  /** How many results each scenario will have. */
  get resultsEach(): number {
    return this.#versionCount * this.settings.repeat;
  }

  get total(): number {
    return this.scenarios.length * this.resultsEach;
  }

  /** Never rejects: what goes wrong outside a scenario becomes one of the session's errors. */
  async run(): Promise<void> {
    const { session, scenarios, settings } = this;
    let releases;
    try {
      const inputs = inputsOf(scenarios, settings);
      session.output.clear(inputs);
      this.#pathInReport = recordInputs(session, inputs, settings);
      releases = await fetchAhead(this.#runEnv);
      this.#versionCount = releases.length;
    } catch (error) {
      session.error(error);
      return;
    }
    const rounds = roundsOf(longestFirst(scenarios.filter((one) => !this.#skipped.has(one))), settings);
    rounds[0]?.[0]?.push(...this.#skipped.keys());
    for (const { version, unavailable: reason } of releases) {
      if (reason) this.#skipVersion(version, reason);
      for (const groups of reason ? [] : rounds)
        if (!session.signal.aborted && groups.length > 0) await this.#runRound(groups, version);
    }
    const order = new Map(scenarios.map(({ id }, index) => [id, index]));
    session.run.results.sort((a, b) => (order.get(a.id) ?? 0) - (order.get(b.id) ?? 0) || a.repetition - b.repetition);
  }

  isFromSuite(id: string): boolean {
    return this.scenarios.some((one) => one.id === id && one.isFromSuite);
  }

  /** For the terminal: with a replay command for the working folder, and not for the report's. */
  asSeenHere(result: Result): Result {
    const scenario = this.scenarios.find(({ id }) => id === result.id);
    return scenario ? { ...result, replay: replayOf(scenario, this.settings, result.kubernetes) } : result;
  }

  #skipVersion(version: string, reason: string): void {
    const { session, settings } = this;
    for (const scenario of this.scenarios)
      for (let repetition = 1; repetition <= settings.repeat; repetition++) {
        const history = this.#names.next(this.#stemOf(scenario, version, repetition));
        const job = { scenario, history, start: this.#startOf(scenario, version, repetition) };
        this.#conclude(scenario, withoutCluster({ settings, folder: session.folder }, job, version, reason));
      }
  }

  async #runRound(groups: Scenario[][], version: string): Promise<void> {
    const { session } = this;
    // Every cluster is up before any scenario starts, because a starting control plane takes all the CPU it can.
    const testClusters: RunnersCluster[] = [];
    const { open = openFor } = this.owner;
    try {
      for (let next = 0; next < groups.length; next = testClusters.length) {
        const opened = await Promise.allSettled(
          groups.slice(next, next + STARTS_AT_ONCE).map((group) => open(group, version, this.#runEnv)),
        );
        testClusters.push(...opened.flatMap((outcome) => (outcome.status === 'fulfilled' ? outcome.value : [])));
        for (const outcome of opened) if (outcome.status === 'rejected') throw outcome.reason;
      }
    } catch (error) {
      session.error(error);
      await Promise.all(
        testClusters.map((testCluster) => testCluster.close(false).catch((failure: unknown) => session.error(failure))),
      );
      return;
    }
    const { kind, api } = testClusters[0]?.cluster ?? {};
    session.say(
      `Running ${counted(groups.flat().length, 'scenario')} on Kubernetes ${api?.version ?? ''} (${kind ?? ''})`,
    );
    await Promise.all(testClusters.map((testCluster, index) => this.#runOn(testCluster, groups[index] ?? [])));
  }

  async #runOn(testCluster: RunnersCluster, scenarios: Scenario[]): Promise<void> {
    const { session, settings } = this;
    const repetitions = Array.from({ length: settings.repeat }, (_, index) => index + 1);
    // Those that need the controller to themselves go last, so that they hold nobody up.
    const rankOf = (scenario: Scenario) => Number(testCluster.runsAlone({ scenario }));
    const ordered = scenarios.toSorted((a, b) => rankOf(a) - rankOf(b));
    const { version } = testCluster.cluster.api;
    const inTurn = withinRetryLimit(version);
    const learned = new Map(ordered.map((one) => [one, one.fault && this.#learn(testCluster, one)]));
    const runOne = async (scenario: Scenario, repetition: number) => {
      const learning = learned.get(scenario);
      const trial = learning && (await learning);
      if (trial === false) return undefined;
      const stem = this.#stemOf(scenario, version, repetition);
      const start = { ...this.#startOf(scenario, version, repetition), trial };
      const result = await inTurn(scenario.needs, () => this.#untilVerdict(testCluster, { scenario, start }, stem));
      this.#conclude(scenario, result);
      return result;
    };
    const results = await Promise.all(
      repetitions.flatMap((repetition) =>
        ordered.map((scenario) => runOne(scenario, repetition).catch((error: unknown) => testCluster.fail(error))),
      ),
    );
    if (testCluster.signal.aborted) session.error(testCluster.signal.reason);
    const wentWrong =
      testCluster.signal.aborted ||
      results.some(
        (result) => result && (isRed(result) || result.verdict === 'error' || result.verdict === 'inconclusive'),
      );
    await testCluster.close(wentWrong).catch((error: unknown) => session.error(error));
  }

  /** A scenario with a named fault is compared with its own runs without it. False if one of those is its result. */
  async #learn(testCluster: RunnersCluster, faulty: Scenario): Promise<Trial | false> {
    const [{ session }, { version }] = [this, testCluster.cluster.api];
    const scenario = observing(faulty, faulty.fault?.of);
    const learned = await learn({
      folder: session.folder,
      isAlone: testCluster.runsAlone({ scenario }),
      run: (count) => {
        const stem = `${this.#stemOf(scenario, version, 1)}.clean${count}`;
        return this.#untilVerdict(testCluster, { scenario, start: this.#startOf(faulty, version, 1) }, stem);
      },
    });
    if (!learned.notGreen) return learned.trial;
    if (learned.notGreen.verdict === 'skipped') return {};
    this.#conclude(faulty, learned.notGreen);
    if (!testCluster.signal.aborted)
      session.error(new InputError(`${scenario.id} is not green even without its fault, so the fault was not tried.`));
    return false;
  }

  #untilVerdict(testCluster: RunnersCluster, job: Pick<Job, 'scenario' | 'start'>, stem: string): Promise<Result> {
    const { session } = this;
    return untilVerdict(testCluster, {
      folder: session.folder,
      names: this.#names,
      stem,
      attempt: (place) => {
        const begun: Recording[] = [];
        const onStart = (recording: Recording) => {
          begun.push(recording);
          this.running.add(recording);
        };
        return testCluster
          .attempt({ ...job, ...place, onStart, skipped: this.#skipped.get(job.scenario) })
          .finally(() => begun.forEach((recording) => this.running.delete(recording)));
      },
      mayRetry: ({ reason }) => {
        session.say(`${job.scenario.id} was inconclusive, and is run again: ${reason ?? ''}`);
        return true;
      },
    });
  }

  #stemOf({ id }: Scenario, version: string, repetition: number): string {
    const { versions, repeat } = this.settings;
    return `${id}${versions.length > 1 ? `@${version}` : ''}${repeat > 1 ? `.${repetition}` : ''}`;
  }

  #startOf(scenario: Scenario, version: string, repetition: number): Job['start'] {
    const replay = replayOf(scenario, this.settings, version, this.#pathInReport);
    return { suite: this.owner.suiteOf(scenario), repetition, replay };
  }

  #conclude(scenario: Scenario, result: Result): void {
    this.session.run.results.push(result);
    this.owner.onResult(scenario, result);
  }
}
