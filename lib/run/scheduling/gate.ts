import { Changes } from '../../support/changes.js';
import { now, sleep } from '../../support/clock.js';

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

const CALM_MS = 750;
const LONGEST_PAUSE_MS = 3000;

/** Spaces the starts of scenarios, so that their evictions do not queue up in the controller. */
export class Pacer {
  #nextAt = 0;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly evictionsPerSecond: number,
    private readonly stalledAt: () => number,
  ) {}

  admit(evictions: number, signal: AbortSignal): Promise<void> {
    const admitted = this.#turn.then(async () => {
      await sleep(this.#nextAt - now(), signal);
      // More work on a machine that is already stalling would only make those under way inconclusive.
      const latest = now() + LONGEST_PAUSE_MS;
      while (now() < Math.min(latest, this.stalledAt() + CALM_MS)) await sleep(50, signal);
      this.#nextAt = now() + (1000 * evictions) / this.evictionsPerSecond;
    });
    this.#turn = admitted.catch(() => undefined);
    return admitted;
  }
}
