import type { Labels } from '../../model/kubernetes/selector.js';
import type { Taint } from '../../model/kubernetes/taint.js';
import type { DevicePlan } from '../../steps/device-plan.js';
import type { Forecast, ForecastObject } from '../../steps/forecast.js';
import type { Step } from '../../steps/schema.js';
import type { Timing } from '../../steps/plan.js';
import { StepValidator } from '../../steps/step-validator.js';
import type { Random } from './random.js';
import { compile } from '../../steps/operation.js';

export interface PodFields {
  labels?: Labels;
  tolerates?: string | string[];
}

/** A list of steps as it is being made up, with what it is expected to lead to. Each hunt target has its own kind. */
export abstract class StepDraft {
  readonly steps: Step[] = [];
  readonly #validator: StepValidator;
  readonly #threatened = new WeakSet<ForecastObject>();

  constructor(
    readonly random: Random,
    readonly nodes: number,
    timing: Timing,
  ) {
    this.#validator = new StepValidator(timing);
  }

  abstract someTaint(): Taint;
  abstract somePodFields(): PodFields;
  /** What is different about a pod that is recreated. */
  abstract someRenewal(): Pick<PodFields, 'tolerates'>;
  abstract somePause(): string;
  /** The taints under which the hunted program is sure to delete this pod, or the next of its name. */
  abstract threatsTo(pod: ForecastObject): Taint[];
  abstract someFaultOnDelete(pod: string): Step;

  get forecast(): Forecast {
    return this.#validator.forecast;
  }

  get devices(): DevicePlan {
    return this.#validator.devices;
  }

  get pods(): ForecastObject[] {
    return this.forecast.objects.all;
  }

  add(step: Step): void {
    // The first node goes without saying, and a field left out must not count when lists are compared.
    const said = Object.entries<unknown>(step).filter(
      ([field, value]) => value !== undefined && (field !== 'node' || value !== 1 || compile(step).verb === 'recreate'),
    );
    const plain = Object.fromEntries(said) as Step;
    this.#validator.add(plain);
    this.steps.push(plain);
    for (const pod of this.pods) if (pod.deletedAt !== undefined || this.isDue(pod)) this.#threatened.add(pod);
  }

  /** Settling does the waiting at the end. */
  finish(): Step[] {
    return this.steps.slice(0, this.steps.findLastIndex((step) => compile(step).kind !== 'wait') + 1);
  }

  get endsInWait(): boolean {
    const last = this.steps.at(-1);
    return !!last && compile(last).kind === 'wait';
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
}

export function nodeOf({ nodes }: ForecastObject): number {
  return nodes[0] ?? 1;
}

export function oneOrAll(texts: string[]): string | string[] {
  return texts.length === 1 ? (texts[0] as string) : texts;
}
