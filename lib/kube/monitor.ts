import type { StallEntry } from '../model/entry.js';
import { ApiError } from './api-error.js';
import type { Api } from './api.js';
import { now, sleep } from './clock.js';

const TICK_MS = 25;
/** Shorter hold-ups are the ordinary noise that the lag budget is there for. */
const HARNESS_STALL_MS = 150;
const API_STALL_MS = 400;
const PROBE_EVERY_MS = 500;
/** They are 100 ms apart. An API server can restart in little over a second, and the controller loses its watches. */
const FAILURES_OF_AN_OUTAGE = 4;

export interface MonitorListener {
  onStall: (source: StallEntry['source'], from: number) => void;
  onOutage: (from: number, cause: string) => void;
  onRecovery: () => void;
}

/** Measures the stalls of the harness and of the API server, which are all that can excuse a late eviction. */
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
    for (let answeredAt = now(), failures = 0; ;) {
      await sleep(failures > 0 ? 100 : PROBE_EVERY_MS, signal);
      const began = now();
      const failure = await this.api.transport
        .exchange({ method: 'GET', path: '/api/v1/nodes/evictest-probe', timeoutMs: 5000 })
        .then(
          () => undefined,
          (error: unknown) => (error instanceof ApiError && error.unclear ? error : undefined),
        );
      signal.throwIfAborted();

      if (failure) {
        failures += 1;
        if (failures < FAILURES_OF_AN_OUTAGE || this.outageSince !== undefined) continue;
        this.outageSince = answeredAt;
        this.listener.onOutage(answeredAt, failure.message);
        continue;
      }
      this.api.onTimed?.(failures > 0 ? answeredAt : began, now());
      [answeredAt, failures] = [now(), 0];
      if (this.outageSince === undefined) continue;
      this.outageSince = undefined;
      this.listener.onRecovery();
    }
  }
}
