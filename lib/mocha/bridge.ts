import type Mocha from 'mocha';
import type { Scenario } from '../script/scenario.js';
import type { Batch, SuiteMember } from './batch.js';

/** Joins Mocha's tests to one batch of scenarios. The `run` command and plain `mocha` both go through it. */
export class Bridge {
  /** Known once the root suite has ended. */
  exitStatus?: number;
  readonly #members = new Map<Mocha.Test, SuiteMember>();
  readonly #seconds = new Map<Mocha.Test, number>();
  #batch?: Batch;
  #runner?: Mocha.Runner;

  constructor(private readonly open: (members: SuiteMember[]) => Promise<Batch>) {}

  /** Makes a scenario a test, with `it` or its like. */
  add(member: SuiteMember, it: (title: string, body: Mocha.AsyncFunc) => Mocha.Test): void {
    const { scenario } = member;
    const outcomeOf = (of: Scenario) => this.#batch?.outcomeOf(of);
    const seconds = this.#seconds;
    const test: Mocha.Test = it(
      scenario.title === scenario.id ? scenario.id : `${scenario.id}: ${scenario.title}`,
      async function () {
        const results = await outcomeOf(scenario);
        if (!results) return this.skip();
        seconds.set(test, Math.max(...results.map((result) => result.seconds)));
      },
    );
    // Mocha's clock would start at the `it`, long after the script. The harness keeps the time, and does the retrying.
    test.timeout(0).slow(60_000).retries(0);
    this.#members.set(test, member);
  }

  /** Call it before the runner runs. */
  addHooks(root: Mocha.Suite): void {
    const start = async () => {
      // The runner keeps --grep to itself.
      const { _grep: pattern, _invert: invert } = this.#runner as unknown as { _grep: RegExp; _invert?: boolean };
      const selected = this.selectedIn(root, pattern, invert);
      if (selected.length > 0) this.#batch = await this.open(selected);
    };
    const finish = async () => {
      this.exitStatus = await this.#batch?.finish();
    };
    root.beforeAll('start the scenarios', function () {
      this.timeout(0);
      return start();
    });
    root.afterAll('undo and report', function () {
      this.timeout(0);
      return finish();
    });
  }

  /** Call it before the runner reaches the first hook. */
  follow(runner: Mocha.Runner): void {
    this.#runner = runner;
    runner.prependListener('pass', (test: Mocha.Test) => {
      const seconds = this.#seconds.get(test);
      if (seconds !== undefined) test.duration = Math.round(seconds * 1000);
    });
  }

  /** `eachTest` honours `.only` but not --grep. */
  selectedIn(root: Mocha.Suite, pattern: RegExp | string, invert = false): SuiteMember[] {
    const selected: SuiteMember[] = [];
    root.eachTest((test) => {
      const member = this.#members.get(test);
      if (member && !test.isPending() && test.fullTitle().search(pattern) >= 0 !== invert) selected.push(member);
    });
    return selected;
  }
}
