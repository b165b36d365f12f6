import { join } from 'node:path';
import { exitStatusOfRun } from '../history/exit-status.js';
import { readHistory } from '../history/read-history.js';
import { type Result, RESULTS_FORMAT, type RunResults } from '../history/results.js';
import type { VendorClaims } from '../model/claims.js';
import { now } from '../support/clock.js';
import { InputError, messageOf } from '../support/input-error.js';
import { rehearsalSummary } from '../report/problems/terminal.js';
import { Progress } from '../report/progress.js';
import { explanation, resultLine, summary } from '../report/terminal.js';
import { writeReports } from '../report/write-reports.js';
import { Interrupted } from '../script/runtime/stopping.js';
import { Interruption } from './interruption.js';
import { OutputFolder } from './output-folder.js';

interface SessionSettings {
  out?: string;
  /** The files and folders that the command reads, and the settings file. They may be in its output folder. */
  reads?: readonly string[];
  file?: { path: string };
  strict: boolean;
  shard?: RunResults['shard'];
  claims?: VendorClaims;
  notices?: string[];
}

/** What every command that judges has in common: an output folder, a terminal, signals, and reports at the end. */
export class Session {
  readonly output: OutputFolder;
  readonly folder: string;
  readonly progress: Progress;
  readonly interruption: Interruption;
  readonly run: RunResults;
  #began = now();
  readonly #afterReports: Promise<unknown>[] = [];

  constructor(command: RunResults['command'], settings: SessionSettings, stream: NodeJS.WriteStream = process.stdout) {
    const { out, reads = [], file, strict, shard = null, claims, notices = [] } = settings;
    this.output = new OutputFolder(command, out);
    this.folder = this.output.path;
    // Which files a run reads is known only when its scenarios are loaded, so its Runner does this.
    if (command !== 'run') this.output.clear([...reads, ...(file ? [file.path] : [])]);
    this.progress = new Progress(stream);
    this.interruption = new Interruption(this.say);
    this.run = {
      format: RESULTS_FORMAT,
      command,
      startedAt: new Date().toISOString(),
      seconds: 0,
      strict,
      shard,
      interrupted: false,
      ...claims,
      errors: [],
      results: [],
    };
    notices.forEach(this.say);
  }

  get signal(): AbortSignal {
    return this.interruption.signal;
  }

  readonly say = (message: string): void => this.progress.say(message);
  readonly status = (message: string): void => this.progress.status(message);
  readonly afterReports = (work: Promise<unknown>): void => {
    this.#afterReports.push(work.catch((error: unknown) => this.error(error)));
  };

  /** Forgets the results so far, for another run into the same folder. */
  startAgain(): void {
    Object.assign(this.run, { startedAt: new Date().toISOString(), errors: [], results: [] });
    this.#began = now();
  }

  /** Something went wrong outside any scenario. It is printed at once, on standard error. */
  error(error: unknown): void {
    if (error instanceof Interrupted) return;
    const expected = error instanceof InputError || (error instanceof Error && error.name === 'ApiError');
    const message = expected || !(error instanceof Error) ? messageOf(error) : (error.stack ?? error.message);
    if (this.run.errors.includes(message)) return;
    this.run.errors.push(message);
    this.progress.warn(`evictest: ${message}`);
  }

  explain(result: Result, colours = this.progress.colours): string {
    try {
      return explanation(result, readHistory(join(this.folder, result.history)), colours, this.run.strict);
    } catch (error) {
      return `${resultLine(result, colours)}\n  ${messageOf(error)}`;
    }
  }

  /** Writes the reports and prints the summary. */
  async report(): Promise<void> {
    const { run, progress, signal } = this;
    if (signal.aborted) this.error(signal.reason);
    Object.assign(run, { seconds: Math.round((now() - this.#began) / 10) / 100, interrupted: signal.aborted });
    progress.clear();
    const written = await writeReports(this.folder, run).then(
      () => true,
      (error: unknown) => (this.error(error), false),
    );
    const ending = run.rehearsed
      ? rehearsalSummary(run, progress.colours, this.folder)
      : summary({ ...run, errors: [] }, progress.colours);
    if (run.results.length > 0) progress.print(`\n${ending}`);
    if (run.results.length > 0 && written) progress.say(`Report: ${join(this.folder, 'index.html')}`);
    if (run.results.length > 0) for (const message of run.errors) progress.warn(`evictest: ${message}`);
  }

  /** Answers with the exit status, once all clean-up is over. */
  async end(): Promise<number> {
    await Promise.all(this.#afterReports);
    try {
      this.output.close();
    } catch (error) {
      this.error(error);
    }
    this.interruption.end();
    return this.interruption.exitStatus ?? exitStatusOfRun(this.run);
  }

  async finish(): Promise<number> {
    await this.report();
    return this.end();
  }
}
