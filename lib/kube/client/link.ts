import { now } from '../../support/clock.js';
import { inWords } from '../../support/duration.js';

/** A shorter round trip is the ordinary noise that the lag budget is there for. */
const NEAR_MS = 25;
const SAMPLES = 5;
/** One for TCP, and two for TLS 1.2, or for TLS 1.3 behind a proxy. */
const HANDSHAKE_TRIPS = 3;

/** How far away the API server is. */
export class Link {
  #quickestMs = 0;

  /** 0 for a server that is near, or that was never measured. */
  get roundTripMs(): number {
    return this.#quickestMs < NEAR_MS ? 0 : Math.round(this.#quickestMs);
  }

  /** A sentence for the user, if the server is far away. */
  get description(): string | undefined {
    const { roundTripMs } = this;
    return roundTripMs > 0
      ? `The round trip to the API server is ${inWords(roundTripMs)}. A call counts as a stall only beyond that.`
      : undefined;
  }

  /** Takes the quickest of a few calls, because a busy moment says nothing about the distance. */
  async measure(call: () => Promise<unknown>): Promise<void> {
    let quickestMs = Infinity;
    for (let sample = 0; sample < SAMPLES && quickestMs >= NEAR_MS; sample += 1) {
      const began = now();
      await call();
      quickestMs = Math.min(quickestMs, now() - began);
    }
    this.#quickestMs = quickestMs;
  }

  /** Any quicker answer corrects the measurement. */
  answeredIn(ms: number): void {
    this.#quickestMs = Math.min(this.#quickestMs, ms);
  }

  /** How much of one call's time the distance explains. */
  travelMs(newConnection: boolean): number {
    return this.roundTripMs * (newConnection ? 1 + HANDSHAKE_TRIPS : 1);
  }
}
