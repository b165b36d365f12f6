import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Result } from '../../history/results.js';
import { now } from '../../support/clock.js';
import { commandLine } from '../../support/command-line.js';
import { InputError } from '../../support/input-error.js';
import { type PathOf, type Replay, replayCommand } from '../../settings/replay.js';
import { retryInconclusive } from '../../run/attempt/retry.js';
import { recordInputs } from '../../run/inputs/record-inputs.js';
import { inputsOf } from '../../run/inputs/inputs.js';
import type { Session } from '../../run/session.js';
import type { TestCluster } from '../../run/cluster/test-cluster.js';
import type { Step } from '../../steps/schema.js';
import { causesOf } from '../../report/causes.js';
import { fileOf, type Finding, type Findings } from './findings.js';
import { refusingErrors, RUNS_FOR_A_RATE } from './pace.js';
import type { ResultSpool } from './result-spool.js';
import { MOST_IN_A_GROUP } from './shared-faults.js';
import { shrink } from './shrink.js';
import type { HuntTarget, StepSource } from './target.js';
import { type TrialRun, Trials } from './trials.js';
import { headed, newsOf } from './wording.js';

export interface HuntPlan {
  target: HuntTarget;
  seed: number;
  /** For how long new histories are started. */
  searchMs: number;
  shrinkMs: number;
  /** Only the history of this number. */
  only?: number;
}

type Start = Awaited<ReturnType<Trials['turn']>>;

/** One hunt on one cluster: the search, and then the shrinking. What goes wrong stops all of it. */
export class Hunt {
  /** How many runs the shrinking has taken. */
  shrinkRuns = 0;
  readonly source: StepSource;
  readonly #trials: Trials;
  readonly #pathInReport: PathOf;
  readonly #inconclusive: { trial: TrialRun; result: Result }[] = [];
  readonly #refuseErrors = refusingErrors();

  constructor(
    private readonly plan: HuntPlan,
    private readonly testCluster: TestCluster,
    private readonly session: Session,
    private readonly findings: Findings,
    private readonly spool: ResultSpool,
  ) {
    this.source = plan.target.on(testCluster);
    this.#trials = new Trials(testCluster, plan.target);
    const { settings } = testCluster.runEnv;
    this.#pathInReport = recordInputs(session, inputsOf([], settings), settings);
  }

  /** Throws if one of the simplest histories fails twice: every finding would only repeat that. */
  async checkDescription(): Promise<void> {
    const { target, seed, only } = this.plan;
    if (!target.description || only !== undefined) return;
    const { simplest, advice } = target.description;
    const failureOf = async (steps: Step[], number: string) => {
      const id = `hunt-${seed}-simplest-${this.testCluster.runEnv.settings.shard?.index ?? 1}-${number}`;
      const trial = { id, steps, replay: this.#huntAgain(), history: `histories/${id}.jsonl` };
      const result = await this.#runOnce(trial, await this.#trials.turn(steps));
      if (result?.verdict === 'fail') return result;
      if (result) this.#discard(result);
      return undefined;
    };
    const tried = await Promise.all(
      simplest.map(async (steps, index) => {
        const first = await failureOf(steps, `${index + 1}`);
        return { steps, first, second: first && (await failureOf(steps, `${index + 1}-again`)) };
      }),
    );
    const wrong = tried.find(({ second }) => second)?.second;
    if (!wrong) {
      for (const { steps, first } of tried) if (first) this.#record(first, steps);
      return;
    }
    for (const { first, second } of tried)
      for (const one of [first, second]) if (one && one !== wrong) this.#discard(one);
    this.session.progress.print(`\n${this.session.explain(this.asSeenHere(wrong))}\n`);
    throw new InputError(
      `The description of ${target.name ?? ''} is wrong, so the hunt has not begun. Its simplest history, with one pod and one taint, failed twice: ${wrong.violations[0]?.message ?? ''}.\n${advice}`,
    );
  }

  async search(): Promise<void> {
    const { plan, testCluster } = this;
    const [endsAt, underWay] = [now() + plan.searchMs, new Set<Promise<void>>()];
    const { index, count } = testCluster.runEnv.settings.shard ?? { index: 1, count: 1 };
    const first = plan.only ?? index;
    const begin = (number: number, steps: Step[], start: Start) => {
      const work: Promise<void> = this.#explore(number, steps, start)
        .catch((error: unknown) => testCluster.fail(error))
        .finally(() => underWay.delete(work));
      underWay.add(work);
    };
    // These need the cluster to themselves, so they are put off until there are enough of them.
    const putOff: Parameters<typeof begin>[] = [];
    const beginPutOff = () => putOff.splice(0).forEach((history) => begin(...history));
    for (let number = first; number <= (plan.only ?? Infinity); number += count) {
      const steps = this.source.generate(plan.seed, number);
      const start = await this.#trials.turn(steps).catch(() => undefined);
      if (!start || (number > first && now() >= endsAt)) {
        await start?.();
        break;
      }
      if (!this.#trials.sharesAFault(steps)) begin(number, steps, start);
      else if (putOff.push([number, steps, start]) === MOST_IN_A_GROUP) beginPutOff();
    }
    beginPutOff();
    await Promise.all(underWay);
    await Promise.all(
      this.#inconclusive
        .splice(0)
        .map(({ trial, result }) => this.#runAgain(trial, result).catch((error: unknown) => testCluster.fail(error))),
    );
  }

  async shrinkAll(): Promise<void> {
    const { plan, testCluster, findings } = this;
    const endsAt = now() + plan.shrinkMs;
    const taken = new Set<Finding>();
    // Shrinking can come upon new causes. Real nodes are few, so there one finding at a time has them all.
    for (let next; !testCluster.signal.aborted && (next = findings.all.filter((one) => !taken.has(one))).length > 0;) {
      const batch = testCluster.cluster.workers ? next.slice(0, 1) : next;
      for (const finding of batch) taken.add(finding);
      await Promise.all(
        batch.map((finding) => this.#shrink(finding, endsAt).catch((error: unknown) => testCluster.fail(error))),
      );
    }
  }

  /** That waits until the search is over, since the usual cause is a stall that the hunt's own load brought on. */
  async #runAgain(trial: TrialRun, first: Result): Promise<void> {
    const result = await retryInconclusive(first, {
      folder: this.session.folder,
      signal: this.testCluster.signal,
      keepAs: (attempt) => `histories/${trial.id}.attempt${attempt}.jsonl`,
      again: async () => {
        const start = await this.#trials.turn(trial.steps).catch(() => undefined);
        return start && this.#runOnce(trial, start);
      },
    });
    this.#conclude(result, trial.steps);
  }

  async #explore(number: number, steps: Step[], start: Start): Promise<void> {
    const id = `hunt-${this.plan.seed}-${number}`;
    const replay = this.#huntAgain(`${number}`);
    const trial = { id, steps, replay, history: `histories/${id}.jsonl` };
    const result = await this.#runOnce(trial, start);
    if (result?.verdict === 'inconclusive') this.#inconclusive.push({ trial, result });
    else if (result) this.#conclude(result, steps);
  }

  /** A history that was cut short, with nothing to show, says nothing about the cluster, and so has no result. */
  async #runOnce(trial: TrialRun, start: Start): Promise<Result | undefined> {
    const result = (await start(trial)) as Result;
    if (!this.testCluster.signal.aborted || result.violations.length > 0) return result;
    this.#discard(result);
    return undefined;
  }

  #conclude(result: Result, steps: Step[]): void {
    this.#record(result, steps);
    this.#refuseErrors(result);
  }

  #record(result: Result, steps: Step[]): void {
    const { session, spool, findings } = this;
    const news = findings.add(result, steps);
    spool.add({ ...result, steps: findings.get(causesOf(result)[0] ?? '')?.file ?? null });
    for (const finding of news)
      session.progress.print(newsOf(headed(finding), finding.first.id, session.progress.colours));
  }

  #discard({ history }: Result): void {
    rmSync(join(this.session.folder, history), { force: true });
  }

  async #shrink(finding: Finding, endsAt: number): Promise<void> {
    const { findings } = this;
    const trial = async (steps: Step[]) => (await this.#try(steps, endsAt))?.includes(finding.cause);
    const examples = finding.examples.map(({ steps }) => steps);
    const save = (steps: Step[]) => findings.save(Object.assign(finding, { steps }));
    finding.minimal = await shrink(examples, trial, save, this.plan.target.timing);

    // On real nodes, findings whose turn came too late would otherwise hold the hunt up for a minute each.
    const lastAt = this.testCluster.cluster.workers ? endsAt + 60_000 : Infinity;
    const runs = await Promise.all(Array.from({ length: RUNS_FOR_A_RATE }, () => this.#try(finding.steps, lastAt)));
    const seen = runs.filter((causes) => causes !== undefined);
    if (seen.length > 0)
      finding.rate = { shown: seen.filter((causes) => causes.includes(finding.cause)).length, runs: seen.length };
    finding.alsoProvokes = [...new Set(seen.flat())].filter(
      (cause) => cause !== finding.cause && findings.get(cause)?.known,
    );
    findings.save(finding);
  }

  /** The causes that one more run of these steps shows. It becomes a result only if one of them is new. */
  async #try(steps: Step[], endsAt: number): Promise<string[] | undefined> {
    const { plan, testCluster, findings } = this;
    const start = await this.#trials.turn(steps);
    if (now() >= endsAt) return start().then(() => undefined);
    const { shard } = testCluster.runEnv.settings;
    const id = `hunt-${plan.seed}-shrink-${shard ? `${shard.index}-` : ''}${(this.shrinkRuns += 1)}`;
    const replay = this.#huntAgain();
    const result = (await start({ id, steps, replay, history: `histories/${id}.jsonl` })) as Result;
    const causes = causesOf(result);
    const fresh = causes.find((cause) => !findings.get(cause));
    if (fresh === undefined) this.#discard(result);
    else this.#record({ ...result, replay: this.replayInReport(fileOf(fresh)) }, steps);
    testCluster.signal.throwIfAborted();
    return causes;
  }

  /** A report that has no copy of the settings file cannot be the folder to replay from. */
  replayInReport(file: string): string {
    const { sources, inputs } = this.session.run;
    return sources && !inputs ? this.replayOf({ file }) : this.#replay({ command: 'run', args: [file] });
  }

  #huntAgain(history?: string): string {
    return this.#replay({ command: 'hunt', with: { seed: `${this.plan.seed}`, history } });
  }

  #replay(replay: Replay): string {
    const { runEnv, cluster } = this.testCluster;
    return replayCommand(runEnv.settings, { version: cluster.api.version, pathOf: this.#pathInReport, ...replay });
  }

  /** For the terminal: with a replay command for the working folder, and not for the report's. */
  asSeenHere(result: Result): Result {
    // The settings file is the only one of the user's files that a hunt's replay command names.
    const path = this.testCluster.runEnv.settings.file?.path;
    if (!path) return result;
    const [inReport, here] = [commandLine('--config', this.#pathInReport(path)), commandLine('--config', path)];
    return { ...result, replay: result.replay.replace(inReport, () => here) };
  }

  replayOf({ file }: Pick<Finding, 'file'>): string {
    return this.#replay({ command: 'run', args: [join(this.session.folder, file)], pathOf: String });
  }
}
