import { ignoring } from '../client/api-error.js';
import type { Api } from '../client/api.js';
import { now, sleep } from '../../support/clock.js';
import { InputError } from '../../support/input-error.js';
import { HEARTBEAT_ANNOTATION, markerOf } from '../marks.js';
import { createNamespace, type Namespace } from './namespaces.js';
import { NAMESPACES } from '../objects.js';

const BEAT_MS = 1500;
const LAPSE_MS = 10_000;

/** Shows that a run is alive, by a counter on a namespace of its own. */
export class Heartbeat {
  readonly #path: string;

  /** `onTakenForDead` is called when that namespace is found deleted, which is what `cleanup` does to a dead run. */
  constructor(
    private readonly api: Api,
    private readonly run: string,
    private readonly onTakenForDead: (error: InputError) => void,
  ) {
    this.#path = `${NAMESPACES}/${markerOf(run)}`;
  }

  /** Call it before the run changes anything else. It beats until `signal` fires. */
  async start(signal: AbortSignal): Promise<void> {
    await createNamespace(this.api, markerOf(this.run), this.run);
    const beat = async () => {
      for (let count = 1; ; count += 1) {
        await sleep(BEAT_MS, signal);
        const body = { metadata: { annotations: { [HEARTBEAT_ANNOTATION]: `${count}` } } };
        // Not awaited: one write that hangs must not silence the next.
        this.#check(this.api.patch<Namespace>(this.#path, body, { signal, patienceMs: 0 })).catch(() => undefined);
      }
    };
    beat().catch(() => undefined);
  }

  /** Looks now, without waiting for the next beat. */
  confirm(signal: AbortSignal): Promise<void> {
    return this.#check(this.api.get<Namespace>(this.#path, { signal }));
  }

  async #check(request: Promise<Namespace>): Promise<void> {
    if (exists(await request.catch(ignoring(404)))) return;
    this.onTakenForDead(
      new InputError(
        `This run was taken for dead and its changes were undone, so it stops: its namespace ${markerOf(this.run)} is deleted. That happens when a run is suspended or cut off for ${LAPSE_MS / 1000} s.`,
      ),
    );
  }
}

function exists(marker?: Namespace): marker is Namespace {
  return marker !== undefined && !marker.metadata.deletionTimestamp;
}

/** Waits for the counter to move. It compares no clocks, so it works from any machine. */
export async function isAlive(api: Api, run: string, signal?: AbortSignal): Promise<boolean> {
  let first: string | undefined;
  for (const began = now(); ;) {
    const lapsed = now() - began > LAPSE_MS;
    const marker = await api
      .get<Namespace>(`${NAMESPACES}/${encodeURIComponent(markerOf(run))}`, { signal })
      .catch(ignoring(404));
    if (!exists(marker)) return false;
    const count = marker.metadata.annotations?.[HEARTBEAT_ANNOTATION] ?? '0';
    first ??= count;
    if (count !== first) return true;
    if (lapsed) return false;
    await sleep(500, signal);
  }
}
