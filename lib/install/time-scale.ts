import type { OwnTime, PodTime } from '../input/own-times.js';
import type { ScaledToleration } from '../model/history/entry.js';
import type { DefaultSeconds } from '../model/kubernetes/default-tolerations.js';
import type { Toleration } from '../model/kubernetes/toleration.js';
import { formatDuration } from '../support/duration.js';
import { InputError } from '../support/input-error.js';
import { factorsFor } from './kubelet-scale.js';

type Wait = Omit<PodTime, 'what'>;

/** The scales below 1 that `auto` tries and that a refusal may name, shortest first. */
export const SHORT_SCALES = [
  ...[1, 2, 5].map((count) => count / 1000),
  ...Array.from({ length: 9 }, (_, index) => (index + 1) / 100),
  ...Array.from({ length: 18 }, (_, index) => (index + 2) / 20),
];

/** The controllers are no quicker in a shortened scenario, so `within` and a drain's `timeout` keep this much. */
const LEAST_PATIENCE_MS = 15_000;

/** Rounded, since 60 times 0.1 is not 6 in floating point. */
const times = (ms: number, factor: number) => Number((ms * factor).toFixed(3));

/** What --time-scale makes of a scenario's durations. This one multiplies them all. */
export class TimeScale {
  readonly #scaled = new Map<string, ScaledToleration>();

  constructor(readonly factor = 1) {}

  /** A wait, an offset, or the length of a toleration, a fault or an expectation. */
  ms(written: number): number {
    return times(written, this.factor);
  }

  /** How long something may take to come true. */
  patienceMs(written: number): number {
    return this.ms(written);
  }

  /** How long a simulated kubelet waits for probes or hooks. */
  kubeletMs({ fixedMs, scaledMs }: Wait): number {
    return fixedMs + times(scaledMs, this.factor);
  }

  toleration(written: Toleration): Toleration {
    const { tolerationSeconds: seconds } = written;
    if (typeof seconds !== 'number' || seconds <= 0 || this.factor === 1) return written;
    const scaled = { key: written.key ?? '', seconds: this.ms(seconds * 1000) / 1000, realSeconds: seconds };
    if (this.factor < 1) this.#scaled.set(`${scaled.key} ${seconds}`, scaled);
    return { ...written, tolerationSeconds: scaled.seconds };
  }

  /** Each toleration that it has been given to shorten. */
  get scaledTolerations(): ScaledToleration[] {
    return [...this.#scaled.values()];
  }

  /** Notes times in a manifest that keep their length. A step file has been checked against them already. */
  keep?(times: readonly OwnTime[], podTimes?: readonly PodTime[]): void;

  /** The tolerations that admission adds are shortened, and never made longer. */
  defaults(usual: DefaultSeconds): DefaultSeconds {
    if (this.factor >= 1) return usual;
    return new Map([...usual].map(([key, seconds]) => [key, Math.ceil(this.ms(seconds * 1000) / 1000)]));
  }
}

/**
 * Shortens a step file, in whole seconds as tolerations count. Nothing becomes as short as the lag budget, and what is
 * that short already is left as it is. This can change the order of steps and deadlines, so that is checked beforehand.
 */
export class RoundedScale extends TimeScale {
  readonly #leastMs: number;

  constructor(
    factor: number,
    lagBudgetMs: number,
    /** It may give more, so that a pod is not ready within a `within` that was shortened less. */
    private readonly kubeletFactorOf: (wait: Wait) => number = () => factor,
  ) {
    super(factor);
    this.#leastMs = (Math.floor(lagBudgetMs / 1000) + 1) * 1000;
  }

  override ms(written: number): number {
    const length = Math.abs(written);
    return Math.sign(written) * Math.min(length, Math.max(Math.ceil(super.ms(length) / 1000) * 1000, this.#leastMs));
  }

  override kubeletMs(wait: Wait): number {
    return wait.fixedMs + times(wait.scaledMs, this.kubeletFactorOf(wait));
  }

  override patienceMs(written: number): number {
    return Math.min(written, Math.max(this.ms(written), LEAST_PATIENCE_MS));
  }
}

/**
 * Shortens a script, whose steps are not known beforehand. Only an exact product keeps their order, so it refuses a
 * duration that it cannot shorten so: a toleration in part of a second, or one that comes too close to another.
 */
export class ExactScale extends TimeScale {
  readonly #lengths = new Set([0]);
  readonly #tolerations = new Set<number>();
  readonly #kept: OwnTime[] = [];
  readonly #podTimes: PodTime[] = [];

  constructor(
    factor: number,
    private readonly lagBudgetMs: number,
  ) {
    super(factor);
  }

  override ms(written: number): number {
    this.#lengths.add(Math.abs(written));
    const flaw = this.#flawAt(this.factor);
    if (!flaw) return super.ms(written);
    const better = SHORT_SCALES.find((factor) => factor > this.factor && !this.#flawAt(factor)) ?? 1;
    throw new InputError(`At --time-scale ${this.factor}, ${flaw}. Use --time-scale ${better}.`);
  }

  override keep(times: readonly OwnTime[], podTimes: readonly PodTime[] = []): void {
    this.#podTimes.push(...podTimes);
    this.#kept.push(...times);
    this.ms(0);
  }

  /** A script need not use them, so they are not refused. */
  override defaults(usual: DefaultSeconds): DefaultSeconds {
    return new RoundedScale(this.factor, this.lagBudgetMs).defaults(usual);
  }

  override toleration(written: Toleration): Toleration {
    this.#tolerations.add(Math.max(0, written.tolerationSeconds ?? 0) * 1000);
    return super.toleration(written);
  }

  #flawAt(factor: number): string | undefined {
    const broken = [...this.#tolerations].find((ms) => times(ms, factor) % 1000 !== 0);
    if (broken) return `a toleration of ${formatDuration(broken)} would not be a whole number of seconds`;
    for (const { ms, what } of this.#kept) {
      const long = [...this.#lengths].find(
        (one) => one >= ms && times(one, factor) < Math.min(one, ms + this.lagBudgetMs),
      );
      if (long) return `${formatDuration(long)} would no longer outlast ${what}, which is not shortened`;
    }
    const budget = `the lag budget of ${formatDuration(this.lagBudgetMs)}`;
    for (const long of this.#lengths)
      for (const short of this.#lengths) {
        if (long - short <= this.lagBudgetMs || times(long - short, factor) > this.lagBudgetMs) continue;
        return short === 0
          ? `${formatDuration(long)} would no longer be longer than ${budget}`
          : `${formatDuration(short)} and ${formatDuration(long)} would no longer differ by more than ${budget}`;
      }
    const gaps = [...this.#lengths].map((ms) => ({ ms, shortMs: times(ms, factor) }));
    gaps.push(...this.#kept.map(({ ms }) => ({ ms, shortMs: ms })));
    return factorsFor(this.#podTimes, gaps, this.lagBudgetMs, { least: factor, most: factor }).flaw;
  }
}
