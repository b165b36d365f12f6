import { rmSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { Result } from '../../../history/results.js';
import type { Recording } from '../../../kube/recorder/recording.js';
import type { Trial } from '../../../model/history/trial-entries.js';
import { racesWithAStep } from '../../../model/rules/trials/program.js';
import type { Job } from '../../../run/attempt/attempt.js';
import { learn, type Learned } from '../../../run/attempt/learn.js';
import { untilVerdict } from '../../../run/attempt/until-verdict.js';
import type { ClusterPool } from '../../../run/cluster/pool.js';
import type { HistoryNames } from '../../../run/output-folder.js';
import { withinRetryLimit } from '../../../run/scheduling/retry-limit.js';
import type { Scenario } from '../../../script/scenario.js';
import { now } from '../../../support/clock.js';
import { StartTurns } from '../pace.js';
import type { PlannedFault } from './plan.js';

/** One scenario under one fault. */
export interface PlannedTrial extends PlannedFault {
  /** It has the fault. */
  scenario: Scenario;
  /** What its clean runs have shown. */
  learned: Trial;
}

export interface Place {
  /** The run's output folder. */
  folder: string;
  names: HistoryNames;
  replayOf: (scenario: Scenario) => string;
}

/** Runs clean runs and trials on a pool: side by side where they can share a cluster, and else one on each. */
export class FileTrials {
  /** The results of the trials whose fault raced with a step. */
  readonly raced = new WeakSet<Result>();
  readonly #turns: StartTurns;
  readonly #alone = pLimit(1);
  readonly #withinRetryLimit: ReturnType<typeof withinRetryLimit>;

  constructor(
    private readonly pool: ClusterPool,
    private readonly place: Place,
  ) {
    this.#turns = new StartTurns(pool);
    this.#withinRetryLimit = withinRetryLimit(pool.cluster.api.version);
  }

  learn(scenario: Scenario): Promise<Learned> {
    const { folder, names, replayOf } = this.place;
    const run = (repetition: number) => {
      const start = { suite: 'hunt', repetition, replay: replayOf(scenario) };
      return untilVerdict(this.pool, {
        folder,
        names,
        stem: `${scenario.id}.clean${repetition}`,
        attempt: (place) => this.pool.attempt({ scenario, start, ...place }),
        mayRetry: () => true,
      });
    };
    return learn({ folder, isAlone: this.pool.runsAlone({ scenario }), run });
  }

  /** Runs a trial in its turn, unless that comes after `endsAt`. One that was cut short with nothing to show has no result. */
  async run(trial: PlannedTrial, endsAt: () => number): Promise<Result | 'never fired' | undefined> {
    const { pool } = this;
    const isTooLate = () => pool.signal.aborted || now() >= endsAt();
    if (pool.runsAlone(trial)) return this.#alone(() => (isTooLate() ? undefined : this.#untilVerdict(trial)));
    return this.#withinRetryLimit(trial.scenario.needs, async () => {
      const onStart = await this.#turns.next();
      return Promise.resolve(isTooLate() ? undefined : this.#untilVerdict(trial, onStart)).finally(onStart);
    });
  }

  /** Adds control planes, up to this many, for as long as trials wait for one. */
  grow(most: number): Promise<void> {
    const { pool } = this;
    const wantsMore = () => pool.size < most && this.#alone.pendingCount > 0;
    return pool.grow(wantsMore, () => (this.#alone.concurrency = pool.size));
  }

  discard({ history, attempts }: Result): void {
    for (const one of [{ history }, ...attempts]) rmSync(join(this.place.folder, one.history), { force: true });
  }

  async #untilVerdict({ scenario, name, learned }: PlannedTrial, onStart?: () => void) {
    const { folder, names, replayOf } = this.place;
    let [hasFired, hasRaced, misses] = [false, false, 0];
    const attempt = async (place: Pick<Job, 'history' | 'coverage'>) => {
      let last: Recording | undefined;
      const result = await this.pool.attempt({
        scenario: { ...scenario, id: `${scenario.id}: ${name}` },
        start: { mode: 'hunt', suite: 'hunt', replay: replayOf(scenario), trial: learned },
        evidence: false,
        onStart: (recording) => {
          last = recording;
          onStart?.();
        },
        ...place,
      });
      const faults = [...(last?.timeline.faults.values() ?? [])];
      hasFired = faults.some((fault) => fault.name && fault.firedAt !== undefined && !fault.failure);
      hasRaced = !!last && racesWithAStep(last.timeline);
      return result;
    };
    // Where the scheduler puts the pods may decide whether a point comes, so a fault gets a second chance.
    const mayRetry = () => hasFired || (misses += 1) < 2;
    const result = await untilVerdict(this.pool, {
      folder,
      names,
      stem: `hunt-${scenario.id}.${name}`,
      attempt,
      mayRetry,
    });
    if (hasRaced) this.raced.add(result);
    const isCutShort = this.pool.signal.aborted && result.violations.length === 0 && result.verdict !== 'pass';
    if (!isCutShort && (hasFired || result.verdict !== 'inconclusive')) return result;
    this.discard(result);
    return isCutShort ? undefined : 'never fired';
  }
}
