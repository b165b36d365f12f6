import { devNull } from 'node:os';
import type { Result } from '../../history/results.js';
import { observing } from '../../script/with-fault.js';
import type { Scenario } from '../../script/scenario.js';
import { Changes } from '../../support/changes.js';
import { messageOf } from '../../support/input-error.js';
import { following } from '../../support/signals.js';
import type { Job } from '../attempt/attempt.js';
import { NotUndone } from './cleanup-tracker.js';
import type { RunEnv } from './open-cluster.js';
import { TestCluster } from './test-cluster.js';

interface Member {
  testCluster: TestCluster;
  /** How many attempts are under way. It is `Infinity` for one that has the cluster to itself. */
  attempts: number;
  isUsed: boolean;
}

/**
 * Clusters that are all alike, for clean runs and trials. Attempts that need a cluster to themselves run at the same
 * time, each on one of these. An embedded one is replaced if an attempt has left it, or its operator, unfit for the next.
 */
export class ClusterPool {
  readonly #members: [Member, ...Member[]];
  readonly #changes = new Changes();
  readonly #stop: AbortController;
  readonly #runEnv: RunEnv;
  #hasReplaced = false;

  private constructor(
    first: TestCluster,
    private readonly scenarios: readonly Scenario[],
    private readonly version: string,
  ) {
    this.#members = [{ testCluster: first, attempts: 0, isUsed: false }];
    this.#runEnv = first.runEnv;
    this.#stop = following(first.runEnv.signal);
  }

  static async open(scenarios: readonly Scenario[], version: string, runEnv: RunEnv): Promise<ClusterPool> {
    return new ClusterPool(await TestCluster.open(scenarios, version, runEnv), scenarios, version);
  }

  get cluster(): TestCluster['cluster'] {
    return this.#members[0].testCluster.cluster;
  }

  get size(): number {
    return this.#members.length;
  }

  /** Fires, with the reason, when no more can be done here. */
  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  fail(error: unknown): void {
    this.#stop.abort(error);
    for (const { testCluster } of this.#members) testCluster.fail(error);
  }

  /** Attempts with the same cluster-wide names would wait for each other on one cluster. */
  runsAlone(job: Pick<Job, 'scenario' | 'together'>): boolean {
    return this.#members[0].testCluster.runsAlone(job) || !!job.scenario.clusterWide?.creates.length;
  }

  /**
   * Starts one after another for as long as more are wanted. Attempts go on meanwhile. If one does not start, as when the
   * operator's port is taken, it goes on with those that it has.
   */
  async grow(wantsMore: () => boolean, onGrown: () => void): Promise<void> {
    if (this.cluster.kind !== 'embedded') return;
    try {
      while (!this.signal.aborted && wantsMore()) {
        this.#members.push({ testCluster: await this.#openAnother(), attempts: 0, isUsed: false });
        this.#changes.notify();
        onGrown();
      }
    } catch (error) {
      if (this.signal.aborted) return;
      this.#runEnv.say(`Control plane ${this.size + 1} did not start, so the trials take longer: ${messageOf(error)}`);
    }
  }

  async attempt(job: Job): Promise<Result> {
    const alone = this.runsAlone(job);
    const member = await this.#take(alone);
    try {
      return await (alone && this.cluster.kind === 'embedded'
        ? this.#attemptAndRestore(member, job)
        : member.testCluster.attempt(job));
    } finally {
      member.isUsed = true;
      member.attempts = alone ? 0 : member.attempts - 1;
      if (member.testCluster.signal.aborted) this.fail(member.testCluster.signal.reason);
      this.#changes.notify();
    }
  }

  async close(saveLogs: boolean): Promise<void> {
    this.#stop.abort();
    const closing = await Promise.allSettled(this.#members.map(({ testCluster }) => testCluster.close(saveLogs)));
    for (const outcome of closing) if (outcome.status === 'rejected') throw outcome.reason;
  }

  /** Those that can share a cluster all share one, and leave the others free. */
  async #take(alone: boolean): Promise<Member> {
    let taken: Member | undefined;
    await this.#changes.until(() => {
      const shared = alone ? undefined : this.#members.find(({ attempts }) => attempts > 0 && attempts < Infinity);
      taken = shared ?? this.#members.find(({ attempts }) => attempts === 0);
      if (taken) taken.attempts += alone ? Infinity : 1;
      return taken !== undefined;
    }, this.signal);
    return taken as Member;
  }

  /**
   * An operator may keep what an attempt did to it. So a run with no fault follows each attempt that went wrong. If that
   * goes wrong too, an earlier attempt may be the cause, and the job is run again on a new control plane.
   */
  async #attemptAndRestore(member: Member, job: Job): Promise<Result> {
    const { testCluster, isUsed } = member;
    const { operators } = testCluster;
    const result = await testCluster.attempt(job);
    if (this.signal.aborted || operators.running.length === 0) return result;
    const isBroken = () => operators.failed.aborted || testCluster.signal.reason instanceof NotUndone;
    if (!isBroken()) {
      const { fault, observed } = job.scenario;
      // With no fault, and on a new control plane, the file itself is wrong.
      if (!wentWrong(result) || !(fault ?? isUsed)) return result;
      const control = { scenario: observing(job.scenario, observed?.operator), history: devNull };
      if (!wentWrong(await testCluster.attempt(control)) && !isBroken()) return result;
    }
    const mayBeEarlier = isUsed && !isBroken();
    await this.#replace(member);
    return mayBeEarlier ? this.#attemptAndRestore(member, job) : result;
  }

  async #replace(member: Member): Promise<void> {
    if (!this.#hasReplaced)
      this.#runEnv.say(
        'A run has left its control plane or its operator unfit for the next. Each such one is replaced.',
      );
    this.#hasReplaced = true;
    await member.testCluster.close(false);
    Object.assign(member, { testCluster: await this.#openAnother(), isUsed: false });
  }

  /** The first has said all that there is to say about starting one. */
  async #openAnother(): Promise<TestCluster> {
    const quiet = { ...this.#runEnv, say: () => undefined, status: () => undefined };
    const testCluster = await TestCluster.open(this.scenarios, this.version, quiet);
    if (!testCluster.signal.aborted) return testCluster;
    await testCluster.close(false);
    throw testCluster.signal.reason;
  }
}

function wentWrong({ verdict }: Result): boolean {
  return verdict === 'fail' || verdict === 'error';
}
