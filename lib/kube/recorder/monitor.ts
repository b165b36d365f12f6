import type { StallEntry } from '../../model/history/entry.js';
import { ApiError } from '../client/api-error.js';
import type { Api } from '../client/api.js';
import { now, sleep } from '../../support/clock.js';

const TICK_MS = 25;
/** Shorter hold-ups are the ordinary noise that the lag budget is there for. */
const HARNESS_STALL_MS = 150;
export const API_STALL_MS = 400;
const PROBE_EVERY_MS = 500;
/** From a probe that got no answer. An API server can restart in about a second, and the controller loses its watches. */
const OUTAGE_MS = 400;

export interface MonitorListener {
  onStall: (source: StallEntry['source'], from: number) => void;
  onOutage: (from: number, cause: string) => void;
  onRecovery: () => void;
}

/** Measures the stalls of the harness and of the API server. */
export class Monitor {
  /** When the API server last answered, while it does not. */
  outageSince?: number;
  #lastTick = now();
  #lastApiStall = { from: -Infinity, to: -Infinity };

  constructor(
    private readonly api: Api,
    private readonly listener: MonitorListener,
  ) {}

  start(signal: AbortSignal): void {
    this.#lastTick = now();
    const timer = setInterval(() => this.checkPulse(), TICK_MS);
    signal.addEventListener('abort', () => clearInterval(timer));
    this.api.onTimed = (from, to) => {
      // When the server is slow, every request says so. One entry for each stretch is enough.
      const { from: toldFrom, to: toldTo } = this.#lastApiStall;
      if (to - from <= API_STALL_MS || (from >= toldFrom && to - toldTo < API_STALL_MS / 2)) return;
      this.#lastApiStall = { from: from <= toldTo ? Math.min(from, toldFrom) : from, to };
      this.listener.onStall('api', from);
    };
    this.#probe(signal).catch(() => undefined);
  }

  /** Call before recording anything: after a stall, waiting events can be handled ahead of the timer. */
  checkPulse(): void {
    const [last, current] = [this.#lastTick, now()];
    this.#lastTick = current;
    if (current - last > HARNESS_STALL_MS + TICK_MS) this.listener.onStall('harness', last + TICK_MS);
  }

  /** Reads a node that is not there: cheap, and it goes all the way to etcd. */
  async #probe(signal: AbortSignal): Promise<void> {
    const { link, transport } = this.api;
    let failure: { at: number; message: string } | undefined;
    for (let answeredAt = now(); ;) {
      await sleep(failure ? 100 : PROBE_EVERY_MS, signal);
      const began = now();
      let connected = false;
      const [timeoutMs, onConnect] = [5000 + link.travelMs(true), () => void (connected = true)];
      const refusal = await transport
        .exchange({ method: 'GET', path: '/api/v1/nodes/evictest-probe', timeoutMs, onConnect })
        .then(
          () => undefined,
          (error: unknown) => (error instanceof ApiError && error.unclear ? error : undefined),
        );
      signal.throwIfAborted();

      failure ??= refusal && { at: now(), message: refusal.message };
      // Checked after an answer too: a server that is starting accepts the next probe, and holds it until it is up.
      const travelMs = link.travelMs(connected);
      if (failure && now() - failure.at >= OUTAGE_MS + travelMs && this.outageSince === undefined) {
        this.outageSince = answeredAt;
        this.listener.onOutage(answeredAt, failure.message);
      }
      if (refusal) continue;
      this.api.onTimed?.((failure ? answeredAt : began) + travelMs, now());
      [answeredAt, failure] = [now(), undefined];
      if (this.outageSince === undefined) continue;
      this.outageSince = undefined;
      this.listener.onRecovery();
    }
  }
}
