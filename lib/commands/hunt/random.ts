import fc from 'fast-check';
import { createHash } from 'node:crypto';

/** Random choices that a hunt's seed and a history's number fix. */
export class Random {
  readonly #draw: fc.GeneratorValue;

  constructor(seed: number, number: number) {
    // Hashed, because the streams of neighbouring seeds begin alike.
    const own = createHash('sha256').update(`${seed} ${number}`).digest().readInt32BE();
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- its successor is a plugin, which only `assert` runs
    [this.#draw] = fc.sample(fc.gen(), { seed: own, numRuns: 1, unbiased: true }) as [fc.GeneratorValue];
  }

  between(min: number, max: number): number {
    return this.#draw(fc.integer, { min, max });
  }

  chance(percent: number): boolean {
    return this.between(1, 100) <= percent;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)] as T;
  }

  weighted<T>(choices: readonly (readonly [weight: number, choice: T])[]): T {
    return this.pick(choices.flatMap(([weight, choice]) => Array<T>(weight).fill(choice)));
  }
}
