import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Api } from '../../kube/client/api.js';
import { now } from '../../support/clock.js';
import { InputError } from '../../support/input-error.js';
import { following } from '../../support/signals.js';
import { describeExit, lastWordsOf } from '../last-words.js';
import { Relay } from '../relay/relay.js';
import { onBacklog } from './backlog.js';
import { Blockage } from './blockage.js';
import { ForbiddenCalls } from './forbidden.js';
import { LeaderLease } from './leader-lease.js';
import { OperatorLog } from './log.js';
import type { Operator } from './operator.js';
import type { Launcher, OperatorProcess, Program } from './process.js';
import { StartUp } from './start-up.js';

/** client-go waits this long at most before it tries a broken watch again. */
const REOPEN_MS = 30_000;

/** Many operators make their first objects just after they have begun to watch. */
const QUIET_MS = { afterStart: 1000, afterWrite: 250 };

export interface OperatorPlace {
  api: Api;
  /** The run's output folder. */
  folder: string;
  /** Tells its log from that on the run's other clusters. */
  label: string;
  signal: AbortSignal;
  /** Told since when it has been kept from its work, by the relay or by the pods of other scenarios. */
  onHeldUp: (fromClockMs: number) => void;
  say: (message: string) => void;
  /** Told if it dies, or does not get to work. */
  fail: (error: InputError) => void;
}

/** A user's operator at work. It has a relay of its own, so whatever comes through that relay is its doing. */
export class RunningOperator {
  readonly name: string;
  readonly log: OperatorLog;
  readonly blockage: Blockage;
  /** It did not open a watch again that was cut, and so is of no use to the next scenario. */
  hasLostWatch = false;
  readonly program: Program;
  /** When its first process was at work. */
  firstAtWorkAt = Infinity;
  readonly #stop: AbortController;
  readonly #lease: LeaderLease;
  readonly #underWay = new Map<string, Promise<void>>();
  #process?: OperatorProcess;
  /** It is there before the process is: a pod may be at work before its kubelet says that it runs. */
  #startUp: StartUp;
  #startedAt = -Infinity;
  #wroteAt = -Infinity;

  private constructor(
    private readonly operator: Operator,
    readonly relay: Relay,
    readonly forbidden: ForbiddenCalls,
    private readonly place: OperatorPlace,
    programFor: (stopped: AbortSignal) => Program,
  ) {
    const name = (this.name = operator.name);
    this.#stop = following(place.signal);
    this.#startUp = new StartUp(operator.evicts.length > 0);
    this.#lease = new LeaderLease(forbidden.account.namespace);
    this.program = programFor(this.#stop.signal);
    this.log = new OperatorLog(place.folder, `logs/operator-${name}-${place.label}.log`, ({ message }) =>
      place.fail(new InputError(`Cannot write the log of the operator ${name}: ${message}. Make room, or use --out.`)),
    );
    this.blockage = new Blockage(relay);
    onBacklog(relay, place.onHeldUp);
    relay.onHeldUp = place.onHeldUp;
    relay.onAnswered.add((request, status) => {
      this.#startUp.saw(request, status);
      this.#lease.saw(request, status, this.firstAtWorkAt === Infinity);
      void forbidden.saw(request, status);
      const isWrite = request && request.method !== 'GET' && !['leases', 'events'].includes(request.resource);
      if (isWrite && status < 300) this.#wroteAt = now();
    });
  }

  /** By when it has done all that it had to do at this time, as far as its writes tell. */
  quietAt(since: number): number {
    return Math.max(this.#startedAt + QUIET_MS.afterStart, Math.max(since, this.#wroteAt) + QUIET_MS.afterWrite);
  }

  /** Gives it a relay. */
  static async create(operator: Operator, place: OperatorPlace, launcher: Launcher): Promise<RunningOperator> {
    const relay = await Relay.start({ ...launcher.relaySettings, operator: operator.name });
    const programFor = (signal: AbortSignal) => launcher.programFor(relay.url, signal);
    return new RunningOperator(operator, relay, new ForbiddenCalls(place.api, launcher.account), place, programFor);
  }

  /** Resolves when it is at work. */
  async start(): Promise<void> {
    const { program, log } = this;
    const { signal } = this.#stop;
    signal.throwIfAborted();
    const startedAt = now();
    const started = (this.#process = await program.launch(log));
    void started.ended.then((exitCode) => {
      if (this.#process === started) this.#fail(describeExit(exitCode), startedAt, program.adviceOn?.(exitCode));
    });
    const missing = await this.#startUp.untilAtWork(signal, () => program.whyNotReady());
    if (missing) this.#fail(missing, startedAt);
    signal.throwIfAborted();
    this.hasLostWatch = false;
    this.#startedAt = now();
    this.firstAtWorkAt = Math.min(this.firstAtWorkAt, now());
  }

  /** Kills it with no warning, and resolves when a new process is at work. Callers at the same time share one restart. */
  restart(): Promise<void> {
    return this.#shared('restart', async () => {
      await this.#kill();
      this.#startUp = new StartUp(this.operator.evicts.length > 0, this.#startUp);
      await this.#lease.free(this.place.api);
      this.log.add('evictest: killed the operator, and starts it again.');
      await this.start();
    });
  }

  /** Ends its watches of a kind, and resolves when it has opened them again, or has had the time to. */
  breakWatch(kind: string, how: 'cut' | 'expire'): Promise<void> {
    return this.#shared(`${how} ${kind}`, async () => {
      const { watches } = this.relay;
      const [reopened, deadline] = [watches.break(kind, how), now() + REOPEN_MS];
      if (!(await watches.changes.until(reopened, this.#stop.signal, () => deadline))) this.hasLostWatch = true;
    });
  }

  async stop(): Promise<void> {
    this.#stop.abort(new InputError('The run has ended.'));
    await this.#kill();
    this.program.close();
    this.relay.close();
    await this.log.close();
  }

  #shared(key: string, work: () => Promise<void>): Promise<void> {
    const working =
      this.#underWay.get(key) ??
      setImmediate()
        .then(work)
        .finally(() => this.#underWay.delete(key));
    this.#underWay.set(key, working);
    return working;
  }

  async #kill(): Promise<void> {
    const running = this.#process;
    this.#process = undefined;
    running?.kill();
    await running?.ended;
    this.relay.hangUp();
  }

  #fail(what: string, since: number, advice?: string): void {
    const words = lastWordsOf(this.log.linesSince(since).join('\n'), { most: 12, tail: 4 });
    const log = words
      ? [
          `The operator ${this.name} ${what}. The last lines of its log:`,
          words,
          `Its log is ${join(this.place.folder, this.log.file)}`,
        ]
      : [`The operator ${this.name} ${what}. It printed nothing.`];
    const forbidden = new Set(this.forbidden.since(since).map((call) => `It ${this.forbidden.describe(call)}.`));
    const error = new InputError([...log, ...forbidden, advice].filter(Boolean).join('\n'));
    this.place.fail(error);
    this.#stop.abort(error);
  }
}
