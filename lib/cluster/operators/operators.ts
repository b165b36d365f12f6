import { isStartedBy, type RecordedOperator } from '../../model/history/operators.js';
import type { Taint } from '../../model/kubernetes/taint.js';
import { now, sleep } from '../../support/clock.js';
import type { InputError } from '../../support/input-error.js';
import type { Cluster } from '../cluster.js';
import type { Container } from './container.js';
import { localLauncher } from './local-program.js';
import { type Operator, operatorNamed, whyAbsent } from './operator.js';
import type { Launcher } from './process.js';
import { type OperatorPlace, RunningOperator } from './running-operator.js';

/** An operator may write for ever. */
const LONGEST_BUSY_MS = 5000;

/** What their `install` gives the operators, by their names. */
export interface Installed {
  /** Of those that have a `run`. */
  containers: ReadonlyMap<string, Container>;
  /** Of those that run from their image. */
  deployed: ReadonlyMap<string, Launcher>;
}

/** The user's operators on one cluster: those that we run, and those that are in it already. */
export class Operators {
  readonly #atWork: Operator[];
  readonly #running = new Map<string, RunningOperator>();
  readonly #failed = new AbortController();

  constructor(
    private readonly wanted: readonly Operator[],
    private readonly cluster: Pick<Cluster, 'api' | 'kind' | 'operatorHost'>,
  ) {
    this.#atWork = wanted.filter((operator) => !whyAbsent(operator, cluster.kind));
  }

  /** Fires, with an error that has its last words, if one dies or does not get to work. */
  get failed(): AbortSignal {
    return this.#failed.signal;
  }

  /** Those that are behind a relay. */
  get running(): RunningOperator[] {
    return [...this.#running.values()];
  }

  /** For the first entry of a history. */
  get recorded(): RecordedOperator[] {
    return this.#atWork.map(({ name, evicts }) => ({
      name,
      evicts,
      ...(this.#running.has(name) && { callsRecorded: true }),
    }));
  }

  get(name: string): RunningOperator | undefined {
    return this.#running.get(name);
  }

  /** Why a scenario that needs this operator must be skipped, if it must. */
  whyNot(name: string, need: 'at-work' | 'faults'): string | undefined {
    const operator = operatorNamed(name, this.wanted);
    const absence = whyAbsent(operator, this.cluster.kind);
    if (absence) return `it needs the operator ${name}, which ${absence}`;
    const host = this.cluster.operatorHost;
    if (need === 'at-work' || (operator.run ? host : operator.install && host?.pods)) return undefined;
    const remedy = `Give it a "run" in the settings${host?.pods ? ', or name its manifests under "install"' : ''}`;
    const advice = host ? remedy : 'Use an embedded or kind cluster';
    return `it aims a fault at the operator ${name}, which runs in the cluster and not behind the fault relay. ${advice}`;
  }

  /** The same for a scenario that applies these taints. With their operator absent, every pod would stay, and it would pass. */
  whyNotWith(taints: readonly Taint[]): string | undefined {
    return this.wanted
      .filter(({ evicts }) => evicts.some((timer) => taints.some((taint) => isStartedBy(timer, taint))))
      .map(({ name }) => this.whyNot(name, 'at-work'))
      .find(Boolean);
  }

  /** Resolves when all are at work, or `failed` has fired. */
  async start(
    place: Pick<OperatorPlace, 'folder' | 'label' | 'signal' | 'onHeldUp' | 'say'>,
    status: (text: string) => void,
    { containers, deployed }: Installed,
  ): Promise<void> {
    const { api, operatorHost: host } = this.cluster;
    const fail = (error: InputError) => this.#failed.abort(error);
    for (const operator of this.#atWork) {
      const { name, run } = operator;
      const launcher =
        run && host
          ? await localLauncher({ name, run, container: containers.get(name) }, { ...place, api, host })
          : deployed.get(name);
      if (!launcher) continue;
      status(`Starting the operator ${name}, and waiting until it watches the cluster`);
      const one = await RunningOperator.create(operator, { ...place, api, fail }, launcher);
      this.#running.set(name, one);
      await one.program.prepare();
    }
    await this.#unlessFailed(this.running.map((one) => one.start()));
  }

  /** Resolves when none has written for a moment, or when that has taken too long. */
  async untilQuiet(signal: AbortSignal): Promise<void> {
    const began = now();
    const quietAt = () => Math.max(...this.running.map((one) => one.quietAt(began)));
    while (!signal.aborted && now() < Math.min(quietAt(), began + LONGEST_BUSY_MS)) await sleep(50);
  }

  /** Restarts those that a cut watch has left blind. */
  async recover(): Promise<void> {
    await this.#unlessFailed(this.running.filter(({ hasLostWatch }) => hasLostWatch).map((one) => one.restart()));
  }

  async stop(): Promise<void> {
    await Promise.all(this.running.map((one) => one.stop()));
  }

  async #unlessFailed(work: Promise<void>[]): Promise<void> {
    await Promise.all(work).catch((error: unknown) => {
      if (!this.failed.aborted) throw error;
    });
  }
}
