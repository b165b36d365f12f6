import pLimit from 'p-limit';
import { now, sleep } from '../../support/clock.js';

const CALM_MS = 750;
const LONGEST_PAUSE_MS = 3000;
/** A run of up to so many has started before its load can build up. */
const FIRST_EVICTIONS = 50;

/** Spaces the starts of scenarios, so that their evictions do not queue up in the controller. */
export class Pacer {
  readonly #inTurn = pLimit(1);
  #nextAt = 0;
  #admitted = 0;

  constructor(
    private readonly evictionsPerSecond: number,
    private readonly stalledAt: () => number,
    /** The rate of a long run, whose control plane shares this machine's processors. */
    private readonly sustained = evictionsPerSecond,
  ) {}

  admit(evictions: number, signal: AbortSignal): Promise<void> {
    return this.#inTurn(async () => {
      await sleep(this.#nextAt - now(), signal);
      // More work on a machine that is already stalling would only make those under way inconclusive.
      const latest = now() + LONGEST_PAUSE_MS;
      while (now() < Math.min(latest, this.stalledAt() + CALM_MS)) await sleep(50, signal);
      const rate = (this.#admitted += evictions) > FIRST_EVICTIONS ? this.sustained : this.evictionsPerSecond;
      this.#nextAt = now() + (1000 * evictions) / Math.min(rate, this.evictionsPerSecond);
    });
  }
}
