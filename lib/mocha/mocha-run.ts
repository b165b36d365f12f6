import Mocha from 'mocha';
import type { Settings } from '../settings/settings.js';
import { InputError, messageOf } from '../support/input-error.js';
import { didYouMean } from '../support/suggest.js';
import { Batch, type SuiteMember } from './batch.js';
import { Bridge } from './bridge.js';

/** Mocha's own, less those that are only a base class or need a browser. */
const REPORTERS = Object.keys(Mocha.reporters).filter(
  (name) => name === name.toLowerCase() && !/^(base|html)$/.test(name),
);

/** Each is `key=value`, or several of those with commas. */
function readReporterOptions(typed: string[]): Record<string, string | true> {
  const pairs = typed.flatMap((text) => text.split(',')).map((pair) => pair.split(/=(.*)/s));
  return Object.fromEntries(pairs.map(([key = '', value]) => [key, value ?? true]));
}

/** The Mocha of the `run` command. Making it checks the flags, and starts nothing. */
export class MochaRun {
  /** What `--grep` leaves. */
  readonly selected: SuiteMember[];
  readonly #mocha = new Mocha();
  readonly #bridge: Bridge;

  constructor(
    members: readonly SuiteMember[],
    private readonly settings: Settings,
  ) {
    const { grep, invert, reporter } = settings;
    this.#setReporter();
    this.#setGrep();
    this.#bridge = new Bridge((selected) => Promise.resolve(new Batch(selected, settings, reporter === undefined)));
    for (const member of members) {
      this.#bridge.add(member, (title, body) => {
        const test = new Mocha.Test(title, body);
        this.#mocha.suite.addTest(test);
        return test;
      });
    }
    this.selected = this.#bridge.selectedIn(this.#mocha.suite, this.#mocha.options.grep ?? /.*/, invert);
    if (this.selected.length > 0) return;
    throw new InputError(
      `--grep ${JSON.stringify(grep)}${invert ? ' with --invert' : ''} selects no scenario. It is matched against "id: title" of the scenarios that you named, or else of the suite. "evictest list" shows them.`,
    );
  }

  /** Answers with the exit status. */
  async run(): Promise<number> {
    const hookErrors: Error[] = [];
    this.#bridge.addHooks(this.#mocha.suite);
    await new Promise((resolve) => {
      const runner = this.#mocha.run(resolve);
      runner.on('fail', (runnable, error: Error) => runnable instanceof Mocha.Hook && hookErrors.push(error));
      this.#bridge.follow(runner);
    }).catch((error: unknown) => {
      throw new InputError(`--reporter: ${this.settings.reporter ?? ''} does not start: ${messageOf(error)}`);
    });
    if (hookErrors[0]) throw hookErrors[0];
    return this.#bridge.exitStatus ?? 2;
  }

  #setReporter(): void {
    const { reporter, reporterOption } = this.settings;
    if (reporter === undefined && reporterOption.length > 0)
      throw new InputError('--reporter-option needs a --reporter.');
    try {
      // The base class prints nothing. The batch then prints its own lines, as the verdicts come.
      this.#mocha.reporter(reporter ?? Mocha.reporters.Base, readReporterOptions(reporterOption));
    } catch (error) {
      const [cause] = messageOf(error).split('\n');
      throw new InputError(
        `--reporter: "${reporter ?? ''}" is not one of ${REPORTERS.join(', ')}, and does not load as a module (${cause ?? ''}).${didYouMean(reporter ?? '', REPORTERS)}`,
      );
    }
  }

  #setGrep(): void {
    const { grep, invert } = this.settings;
    if (grep === undefined && invert) throw new InputError('--invert needs a --grep.');
    try {
      if (grep !== undefined) this.#mocha.grep(grep);
    } catch (error) {
      throw new InputError(`--grep: ${messageOf(error)}`);
    }
    if (invert) this.#mocha.invert();
  }
}
