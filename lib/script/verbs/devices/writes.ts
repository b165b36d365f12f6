import type { Stored } from '../../../cluster/devices/driver.js';
import type { DeviceResource } from '../../../model/history/device-entries.js';
import type { Action } from '../../../model/history/entry.js';
import { now } from '../../../support/clock.js';
import type { Moment, ScenarioRuntime } from '../../runtime/runtime.js';

/** One recorded write. It resolves once the watch has shown it. */
export async function writeAndSee<T extends Stored>(
  runtime: ScenarioRuntime,
  resource: DeviceResource,
  action: Action,
  write: () => Promise<T>,
): Promise<{ result: T; moment: Moment }> {
  const began = now();
  const written = await runtime.act(action, write);
  const { resourceVersion } = written.result.metadata;
  await runtime.untilSeen(resource, () => runtime.recorder.devices.hasShown(resource, resourceVersion), began);
  return written;
}

/** From the start of the first write to the end of the last. With no write, now. */
export function momentOfAll(runtime: ScenarioRuntime, moments: readonly (Moment | undefined)[]): Moment {
  const made = moments.flatMap((moment) => moment ?? []);
  return { from: made[0]?.from ?? runtime.now(), to: made.at(-1)?.to ?? runtime.now() };
}
