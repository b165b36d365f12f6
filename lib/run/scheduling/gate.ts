import pLimit from 'p-limit';
import { Changes } from '../../support/changes.js';

/** Lets scenarios onto a cluster in the order in which they ask: so many at once, or one alone. */
export class Gate {
  readonly #changes = new Changes();
  readonly #inTurn = pLimit(1);
  #taken = 0;

  constructor(private readonly places: number) {}

  /** What it resolves with leaves again. */
  enter(alone: boolean, signal: AbortSignal): Promise<() => void> {
    const wanted = alone ? this.places : 1;
    return this.#inTurn(async () => {
      await this.#changes.until(() => this.#taken + wanted <= this.places, signal);
      this.#taken += wanted;
      return () => {
        this.#taken -= wanted;
        this.#changes.notify();
      };
    });
  }
}
