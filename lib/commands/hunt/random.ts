import { createHash } from 'node:crypto';
import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { xoroshiro128plusFromState } from 'pure-rand/generator/xoroshiro128plus';
import type { RandomGenerator } from 'pure-rand/types/RandomGenerator';

/** Random choices that a hunt's seed and a history's number fix. */
export class Random {
  readonly #source: RandomGenerator;

  constructor(seed: number, number: number) {
    // Hashed, because the streams of neighbouring seeds begin alike.
    const hash = createHash('sha256').update(`${seed} ${number}`).digest();
    this.#source = xoroshiro128plusFromState([0, 4, 8, 12].map((offset) => hash.readInt32BE(offset)));
  }

  between(min: number, max: number): number {
    return uniformInt(this.#source, min, max);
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
