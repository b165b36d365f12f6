import { ignoring } from '../client/api-error.js';
import type { Api } from '../client/api.js';
import { now, sleep } from '../../support/clock.js';
import { HEARTBEAT_ANNOTATION, markerOf } from '../marks.js';
import { createNamespace, type Namespace } from './namespaces.js';
import { NAMESPACES } from '../objects.js';

const BEAT_MS = 1500;
const LAPSE_MS = 10_000;

/** Shows that a run is alive, by a counter on a namespace of its own. Start it before the run changes anything else. */
export async function startHeartbeat(api: Api, run: string, signal: AbortSignal): Promise<void> {
  await createNamespace(api, markerOf(run), run);
  const beat = async () => {
    for (let count = 1; ; count += 1) {
      await sleep(BEAT_MS, signal);
      const body = { metadata: { annotations: { [HEARTBEAT_ANNOTATION]: `${count}` } } };
      // Not awaited: one write that hangs must not silence the next.
      api.patch(`${NAMESPACES}/${markerOf(run)}`, body, { signal, patienceMs: 0 }).catch(() => undefined);
    }
  };
  beat().catch(() => undefined);
}

/** Waits for the counter to move. It compares no clocks, so it works from any machine. */
export async function isAlive(api: Api, run: string, signal?: AbortSignal): Promise<boolean> {
  let first: string | undefined;
  for (const began = now(); ;) {
    const lapsed = now() - began > LAPSE_MS;
    const marker = await api
      .get<Namespace>(`${NAMESPACES}/${encodeURIComponent(markerOf(run))}`, { signal })
      .catch(ignoring(404));
    if (!marker || marker.metadata.deletionTimestamp) return false;
    const count = marker.metadata.annotations?.[HEARTBEAT_ANNOTATION] ?? '0';
    first ??= count;
    if (count !== first) return true;
    if (lapsed) return false;
    await sleep(500, signal);
  }
}
