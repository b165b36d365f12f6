import { availableParallelism } from 'node:os';
import type { Covered, HuntFinding, Result } from '../../../history/results.js';
import { causesIn, causesOf } from '../../../report/causes.js';
import { counted } from '../../../report/wording.js';
import type { ClusterPool } from '../../../run/cluster/pool.js';
import type { Session } from '../../../run/session.js';
import { withFault } from '../../../script/with-fault.js';
import type { Scenario } from '../../../script/scenario.js';
import type { Settings } from '../../../settings/settings.js';
import { now } from '../../../support/clock.js';
import { InputError } from '../../../support/input-error.js';
import { refusingErrors, RUNS_FOR_A_RATE, showing } from '../pace.js';
import { newsOf, tallyOf } from '../wording.js';
import { isInShard, planOf } from './plan.js';
import { FileTrials, type Place, type PlannedTrial } from './trials.js';
import { whyNoPoint } from './wording.js';

export interface Limits {
  /** For how long new trials are started. */
  searchMs: number;
  /** For how long findings are repeated afterwards. */
  repeatMs: number;
  controlPlanes?: number;
  shard: Settings['shard'];
}

/** With less work than this for each, a further control plane costs more than it saves. */
const SECONDS_FOR_A_CONTROL_PLANE = 30;
/** A trial mostly waits, and a long one all the more. */
const CONTROL_PLANES_FOR_A_CORE = { least: 3, most: 6, secondsForEach: 3.5 };
const MOST_CONTROL_PLANES = 16;
/** With its operator, and with room to spare. */
const BYTES_OF_A_CONTROL_PLANE = 2 ** 30;
/** Of the trials that showed one cause, so many are repeated in search of one that shows it every time. */
const MOST_EXAMPLES = 3;

interface Planned extends PlannedTrial {
  covered: Covered;
  /** How long its clean runs took. */
  seconds: number;
}

/** The hunt around the scenarios that can share a cluster: it learns, tries each fault, and repeats what it finds. */
export class HuntAround {
  readonly #trials: FileTrials;
  /** The trials that had a violation, by their results. */
  readonly #struck = new Map<Result, Planned>();
  readonly #refuseErrors = refusingErrors();

  constructor(
    private readonly pool: ClusterPool,
    private readonly session: Session,
    private readonly limits: Limits,
    place: Place,
  ) {
    this.#trials = new FileTrials(pool, place);
  }

  async run(scenarios: readonly Scenario[]): Promise<void> {
    const { pool, session, limits } = this;
    session.status(`Learning from three runs with no fault`);
    const planned = await Promise.all(scenarios.map((scenario) => this.#plan(scenario)));
    // Each scenario gets its share of a short time.
    const trials = planned
      .flatMap((own) => own.map((trial, index) => ({ trial, index })))
      .sort((a, b) => a.index - b.index)
      .map(({ trial }) => trial);
    if (trials.length === 0) return;
    const alone = trials.filter((trial) => pool.runsAlone(trial));
    try {
      await Promise.all([this.#search(trials), this.#trials.grow(controlPlanesFor(alone, limits))]);
      await this.#repeatAll();
    } finally {
      for (const { cause } of this.#causes) this.#findingOf(cause);
    }
  }

  get #causes() {
    return causesIn([...this.#struck.keys()]);
  }

  async #plan(scenario: Scenario): Promise<Planned[]> {
    const [{ session, pool, limits }, { id, observed }] = [this, scenario];
    const learned = await this.#trials.learn(scenario);
    session.run.results.push(...learned.results);
    pool.signal.throwIfAborted();
    const refuse = (why: string) => (session.error(new InputError(why)), []);
    if (learned.notGreen) {
      const { verdict, reason } = learned.notGreen;
      if (verdict === 'skipped') return refuse(`${id} cannot be hunted here: ${reason ?? ''}.`);
      session.progress.print(`\n${session.explain(learned.notGreen)}\n`);
      return refuse(`${id} is not green with no fault, so no fault was tried. Make it pass with "evictest run" first.`);
    }
    const { faults, irregular } = planOf(learned.timelines, observed?.operator);
    if (faults.length === 0) return refuse(whyNoPoint(scenario, learned.timelines));

    const own = faults.filter(({ name }) => isInShard(`${id} ${name}`, limits.shard));
    const points = [...new Set(faults.map(({ point }) => point))].map((name) => {
      return { name, trials: own.filter(({ point }) => point === name).length, tried: 0 };
    });
    const covered = { id, kubernetes: pool.cluster.api.version, ...observed, points, neverFired: [], irregular };
    (session.run.covered ??= []).push(covered);
    session.say(
      `${id} is green with no fault. It has ${counted(points.length, 'point')}, and ${counted(own.length, 'trial')} to run.`,
    );
    const shared = { learned: learned.trial, covered, seconds: learned.results[0]?.seconds ?? 0 };
    return own.map((one) => ({ ...one, ...shared, scenario: withFault(scenario, one.fault) }));
  }

  async #search(trials: readonly Planned[]): Promise<void> {
    const [{ pool, session, limits }, began] = [this, now()];
    let done = 0;
    const tryOne = async (trial: Planned) => {
      const result = await this.#trials.run(trial, () => began + limits.searchMs);
      if (!result) return;
      done += 1;
      if (result === 'never fired') return void trial.covered.neverFired.push(trial.name);
      const point = trial.covered.points.find(({ name }) => name === trial.point);
      if (point && ['pass', 'known', 'fail'].includes(result.verdict)) point.tried += 1;
      this.#record(result, trial);
      this.#refuseErrors(result);
    };
    const pace = () => {
      const [ms, planes] = [now() - began, pool.size > 1 ? ` on ${pool.size} control planes` : ''];
      return `${done} of ${counted(trials.length, 'trial')} in ${Math.round(ms / 1000)} s${planes}, ${Math.round((3_600_000 * done) / ms)} an hour; ${tallyOf(this.#causes)}`;
    };
    await showing(() => session.status(pace()), this.#all(trials, tryOne));
    session.progress.clear();
    session.say(`Ran ${pace()}`);
  }

  #record(result: Result, trial: Planned): void {
    const { progress, run } = this.session;
    run.results.push(result);
    if (result.violations.length === 0) return;
    const earlier = this.#causes.map(({ cause }) => cause);
    this.#struck.set(result, trial);
    for (const cause of this.#causes)
      if (!earlier.includes(cause.cause)) progress.print(newsOf(cause, result.id, progress.colours));
  }

  /** A repeat can come upon a new cause, which is then repeated too. */
  async #repeatAll(): Promise<void> {
    const [{ pool, session, limits }, taken] = [this, new Set<string>()];
    const endsAt = now() + limits.repeatMs;
    for (let next; !pool.signal.aborted && (next = this.#causes.filter(({ cause }) => !taken.has(cause))).length > 0;) {
      for (const { cause } of next) taken.add(cause);
      if (limits.repeatMs > 0) session.status(`Repeating ${counted(next.length, 'finding')}`);
      await this.#all(next, ({ cause }) => this.#repeat(cause, endsAt));
    }
    session.progress.clear();
  }

  /** The same trial often shows several causes, and is repeated once for all of them. */
  readonly #repeats = new Map<Planned, Promise<string[][]>>();

  async #repeat(cause: string, endsAt: number): Promise<void> {
    const finding = this.#findingOf(cause);
    const share = ({ shown = -1, runs = 1 }: Partial<HuntFinding['reproduced']> = {}) => shown / runs;
    for (const [result, trial] of this.#examplesOf(cause).slice(0, MOST_EXAMPLES)) {
      const repeating = this.#repeats.get(trial) ?? this.#causesOfRepeats(trial, endsAt);
      this.#repeats.set(trial, repeating);
      const runs = await repeating;
      const reproduced = { shown: runs.filter((causes) => causes.includes(cause)).length, runs: runs.length };
      if (share(reproduced) > share(finding.reproduced)) Object.assign(finding, shownBy(result, trial), { reproduced });
      if (reproduced.shown === reproduced.runs) return;
    }
  }

  async #causesOfRepeats(trial: Planned, endsAt: number): Promise<string[][]> {
    const seen: string[][] = [];
    await this.#all(Array.from({ length: RUNS_FOR_A_RATE }), async () => {
      const result = await this.#trials.run(trial, () => endsAt);
      if (!result) return;
      const causes = result === 'never fired' ? [] : causesOf(result);
      seen.push(causes);
      if (result === 'never fired') return;
      const isNew = (cause: string) => !this.#causes.some((one) => one.cause === cause);
      if (causes.some(isNew)) this.#record({ ...result, repetition: seen.length + 1 }, trial);
      else this.#trials.discard(result);
    });
    return seen;
  }

  /**
   * The simplest first: with no other cause, with no step or change during the fault, and at an object whose name is certain.
   * A change after the fault races with the program, so it may show five times now and rarely on another machine.
   */
  #examplesOf(cause: string): [Result, Planned][] {
    const weightOf = ([result, trial]: [Result, Planned]) =>
      4 * causesOf(result).length +
      3 * Number(this.#trials.raced.has(result)) +
      2 * Number(!!trial.fault.meanwhile) +
      8 * Number(trial.fault.meanwhile?.when === 'after') +
      Number(this.pool.runsAlone(trial)) +
      Number(trial.point.includes('*')) / 2;
    return [...this.#struck]
      .filter(([result]) => causesOf(result).includes(cause))
      .sort((a, b) => weightOf(a) - weightOf(b) || a[1].rank - b[1].rank);
  }

  /** The hunt on an earlier cluster may have met the same cause. */
  #findingOf(cause: string): HuntFinding {
    const findings = (this.session.run.findings ??= []);
    const [example] = this.#examplesOf(cause);
    const finding = findings.find((one) => one.cause === cause) ?? {
      cause,
      kubernetes: this.pool.cluster.api.version,
      ...(example && shownBy(...example)),
    };
    if (!findings.includes(finding)) findings.push(finding);
    return finding;
  }

  /** What goes wrong with one stops all of them. */
  async #all<Item>(items: readonly Item[], work: (item: Item) => Promise<void>): Promise<void> {
    await Promise.all(items.map((item) => work(item).catch((error: unknown) => this.pool.fail(error))));
  }
}

function shownBy({ replay, history }: Result, { name }: Planned): Partial<HuntFinding> {
  return { replay, history, fault: name };
}

function controlPlanesFor(trials: readonly Planned[], { controlPlanes }: Limits): number {
  const { least, most, secondsForEach } = CONTROL_PLANES_FOR_A_CORE;
  const seconds = trials.reduce((sum, trial) => sum + trial.seconds, 0);
  const forACore = Math.max(least, Math.min(most, seconds / Math.max(1, trials.length) / secondsForEach));
  const fitting = Math.min(
    MOST_CONTROL_PLANES,
    forACore * availableParallelism(),
    process.availableMemory() / BYTES_OF_A_CONTROL_PLANE,
  );
  return Math.floor(Math.min(controlPlanes ?? fitting, seconds / SECONDS_FOR_A_CONTROL_PLANE));
}
