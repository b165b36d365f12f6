import type { Taint } from '../model/kubernetes/taint.js';
import type { Forecast, ForecastObject } from '../scenario/steps/forecast.js';
import type { Step } from '../scenario/steps/schema.js';
import type { Timing } from '../scenario/steps/plan.js';
import { StepValidator } from '../scenario/steps/step-validator.js';
import type { Random } from './random.js';

export const KEYS = ['a', 'b', 'c'];
export const VALUES = ['v1', 'v2'];

/** Weights and seconds. */
const SHORT_LIMITS = [
  [12, 1],
  [8, 2],
  [8, 4],
] as const;
const LONG_LIMITS = [
  [4, 1],
  [8, 5],
  [10, 6],
] as const;

/** The steps are the same whatever the run's flags, and `--time-scale` stretches them like any others. */
export const PLAIN_TIMING: Timing = { timeScale: 1, lagBudgetMs: 2000, timeoutMs: Infinity };

/** A list of steps as it is being made up, with what it is expected to lead to. */
export class Draft {
  readonly steps: Step[] = [];
  readonly #validator = new StepValidator(PLAIN_TIMING);
  readonly #threatened = new WeakSet<ForecastObject>();

  constructor(
    readonly random: Random,
    readonly nodes: number,
    readonly keys: readonly string[],
    /** Mostly long tolerations. A deadline that is withdrawn within the budget of falling due tests nothing. */
    private readonly patient: boolean,
  ) {}

  get forecast(): Forecast {
    return this.#validator.forecast;
  }

  get pods(): ForecastObject[] {
    return this.forecast.objects.all;
  }

  add(step: Step): void {
    // The first node goes without saying, and a field left out must not count when lists are compared.
    const said = Object.entries<unknown>(step).filter(
      ([field, value]) => value !== undefined && (field !== 'node' || value !== 1 || 'recreate' in step),
    );
    const plain = Object.fromEntries(said) as Step;
    this.#validator.add(plain);
    this.steps.push(plain);
    for (const pod of this.pods) if (pod.deletedAt !== undefined || this.isDue(pod)) this.#threatened.add(pod);
  }

  isDue(pod: ForecastObject): boolean {
    return pod.deletedAt === undefined && this.forecast.dueAt(pod) !== Infinity;
  }

  /** Whether it has never had a deadline, so that it is there however the races went. */
  isSurelyThere(pod: ForecastObject): boolean {
    return !this.#threatened.has(pod);
  }

  /** Mostly the first: steps that have nothing to do with each other cannot race. */
  somePod(among = this.pods): ForecastObject {
    return this.random.chance(60) ? (among[0] as ForecastObject) : this.random.pick(among);
  }

  /** Mostly one with a pod on it. */
  someNode(): number {
    return this.pods.length > 0 && this.random.chance(80) ? nodeOf(this.somePod()) : this.random.between(1, this.nodes);
  }

  someTaint(): Taint {
    const { random } = this;
    const effect = random.weighted([
      [18, 'NoExecute'],
      [1, 'NoSchedule'],
      [1, 'PreferNoSchedule'],
    ] as const);
    return { key: random.pick(this.keys), value: this.#someValue(), effect };
  }

  /** One for most keys, of every kind that Kubernetes knows. */
  someTolerations(): string[] {
    const { random, keys } = this;
    const own = keys.filter(() => random.chance(92)).map((key) => this.someToleration(key));
    return random.chance(10) ? [...own, this.someToleration(random.pick([...keys, '*']))] : own;
  }

  someToleration(key: string): string {
    const { random } = this;
    const subject = key !== '*' && random.chance(25) ? `${key}=${this.#someValue()}` : key;
    const rest = random.weighted([
      ...(this.patient ? LONG_LIMITS : SHORT_LIMITS).map(
        ([weight, seconds]) => [weight, `:NoExecute for ${seconds}s`] as const,
      ),
      [1, ':NoExecute for 0s'],
      [1, ':NoExecute for -1s'],
      [10, ':NoExecute'],
      [2, key === '*' ? ':NoExecute' : ''],
      [1, ':NoSchedule'],
    ]);
    return subject + rest;
  }

  #someValue(): string {
    return VALUES[this.random.chance(85) ? 0 : 1] as string;
  }
}

export function nodeOf({ nodes }: ForecastObject): number {
  return nodes[0] ?? 1;
}
