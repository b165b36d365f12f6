import { AssertionError } from 'chai';
import picocolors from 'picocolors';
import type { Result } from '../history/results.js';
import { Changes } from '../support/changes.js';
import { isRed } from '../model/verdict.js';
import { Presenter } from '../run/presenter.js';
import { Runner } from '../run/scheduling/runner.js';
import { checkDistinct, checkOperators } from '../settings/select.js';
import { Session } from '../run/session.js';
import type { Settings } from '../settings/settings.js';
import { shardOf } from '../run/scheduling/shard.js';
import type { Scenario } from '../script/scenario.js';

export interface SuiteMember {
  scenario: Scenario;
  /** Names its JUnit file. */
  suite: string;
}

/**
 * The scenarios of one Mocha run. Mocha runs tests one after another, so all the scripts are started in a root
 * hook, side by side, and each `it` only waits for its own verdicts.
 */
export class Batch {
  readonly #session: Session;
  readonly #runner: Runner;
  readonly #results: Map<Scenario, Result[]>;
  readonly #changes = new Changes();
  readonly #done: Promise<void>;
  readonly #presenter: Presenter;
  #over = false;

  /** `ownReporter` is false when one of Mocha's reporters has standard output. */
  constructor(
    members: readonly SuiteMember[],
    private readonly settings: Settings,
    ownReporter: boolean,
  ) {
    const all = members.map(({ scenario }) => scenario);
    checkDistinct(all);
    checkOperators(all, settings);
    const scenarios = shardOf(all, settings.shard);
    const suites = new Map(members.map(({ scenario, suite }) => [scenario, suite]));
    this.#results = new Map(scenarios.map((scenario) => [scenario, []]));
    this.#session = new Session('run', settings, ownReporter ? process.stdout : process.stderr);
    if (!ownReporter) this.#session.progress.keepPlain();
    if (scenarios.length === 0) this.#session.say('This shard has no scenario, so nothing ran.');
    this.#runner = new Runner(scenarios, settings, this.#session, {
      suiteOf: (scenario) => suites.get(scenario) ?? '',
      onResult: (scenario, result) => this.#report(scenario, result),
    });
    this.#presenter = new Presenter(this.#session, this.#runner, ownReporter);
    this.#done = this.#runner.run().finally(() => {
      this.#over = true;
      this.#changes.notify();
    });
  }

  /** Throws if the scenario turns the run red, or has no verdict to trust. Answers with nothing if it did not run. */
  async outcomeOf(scenario: Scenario): Promise<Result[] | undefined> {
    const results = this.#results.get(scenario);
    if (!results) return undefined;
    const { strict } = this.settings;
    const complete = () => results.length === this.#runner.resultsEach;
    await this.#changes.until(() => this.#over || complete(), new AbortController().signal);

    const { signal, run } = this.#session;
    const wrong =
      results.find((result) => isRed(result, strict)) ??
      results.find(({ verdict }) => !signal.aborted && (verdict === 'error' || verdict === 'inconclusive'));
    if (wrong)
      throw Object.assign(
        new AssertionError(
          `${wrong.verdict}\n${this.#session.explain(this.#runner.asSeenHere(wrong), picocolors.createColors(false))}`,
        ),
        { stack: '' },
      );
    if (
      signal.aborted &&
      (!complete() || results.some(({ verdict }) => verdict === 'inconclusive' || verdict === 'error'))
    )
      return undefined;
    if (!complete()) throw Object.assign(new Error(run.errors.join('\n')), { stack: '' });
    return results.every(({ verdict }) => verdict === 'skipped') ? undefined : results;
  }

  /** Stops what is still running, as after --bail, cleans up and writes the reports. Answers with the exit status. */
  async finish(): Promise<number> {
    const session = this.#session;
    if (session.run.results.length < this.#runner.total && !this.#over) session.interruption.stop();
    await this.#done;
    this.#presenter.stop();
    this.#presenter.explainAll();
    return session.finish();
  }

  #report(scenario: Scenario, result: Result): void {
    this.#results.get(scenario)?.push(result);
    this.#presenter.show(result);
    this.#changes.notify();
  }
}
