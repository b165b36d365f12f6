import { Changes } from '../kube/changes.js';
import { now, sleep } from '../kube/clock.js';

/** Lets scenarios onto a cluster in the order in which they ask: so many at once, or one alone. */
export class Gate {
  readonly #changes = new Changes();
  #turn: Promise<unknown> = Promise.resolve();
  #taken = 0;

  constructor(private readonly places: number) {}

  /** What it resolves with leaves again. */
  enter(alone: boolean, signal: AbortSignal): Promise<() => void> {
    const wanted = alone ? this.places : 1;
    const entered = this.#turn.then(async () => {
      await this.#changes.until(() => this.#taken + wanted <= this.places, signal);
      this.#taken += wanted;
      return () => {
        this.#taken -= wanted;
        this.#changes.notify();
      };
    });
    this.#turn = entered.catch(() => undefined);
    return entered;
  }
}

/** Spaces the starts of scenarios, so that their evictions do not queue up in the controller. */
export class Pacer {
  #nextAt = 0;

  constructor(private readonly evictionsPerSecond: number) {}

  async admit(evictions: number, signal: AbortSignal): Promise<void> {
    const startAt = Math.max(now(), this.#nextAt);
    this.#nextAt = startAt + (1000 * evictions) / this.evictionsPerSecond;
    await sleep(startAt - now(), signal);
  }
}
