import { sleep } from '../../support/clock.js';
import type { ScenarioRuntime } from './runtime.js';

/** With fewer, a look at each change costs nothing that matters. */
const MANY_PODS = 100;
const PAUSE_MS_PER_POD = 0.1;

/** How long to pause between two looks at all pods, so that the looks take a fixed share of the time. */
export function pauseMsOf({ timeline }: ScenarioRuntime): number {
  return timeline.pods.size < MANY_PODS ? 0 : PAUSE_MS_PER_POD * timeline.pods.size;
}

/**
 * `runtime.until` for a condition that reads every pod or workload. Among many pods it does not look at each change, so
 * it is only for a condition that need not be seen if it is true for just a moment.
 */
export async function untilPaced(
  runtime: ScenarioRuntime,
  holds: () => boolean,
  deadline: Parameters<ScenarioRuntime['until']>[1],
  signal = runtime.signal,
): Promise<boolean> {
  const look = { holds: false };
  const isOver = () => (look.holds = holds()) || pauseMsOf(runtime) > 0;
  while (await runtime.until(isOver, () => deadline(), signal)) {
    if (look.holds) {
      deadline.checkInTime?.();
      return true;
    }
    const leftMs = deadline() - runtime.now();
    if (leftMs <= 0) break;
    await sleep(Math.min(leftMs, pauseMsOf(runtime)), signal);
  }
  return false;
}
