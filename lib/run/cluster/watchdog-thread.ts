import { writeSync } from 'node:fs';
import { workerData } from 'node:worker_threads';
import { sleep } from '../../support/clock.js';
import { formatDuration } from '../../support/duration.js';
import { messageOf } from '../../support/input-error.js';
import { TICK_MS, type WatchdogOrders } from './watchdog.js';

const { limitMs, undo, ticks } = workerData as WatchdogOrders & { ticks: Int32Array };

/** A thread's own standard error goes through the main thread, which is blocked. */
function say(message: string): void {
  try {
    writeSync(2, `evictest: ${message}\n`);
  } catch {
    // Nobody is reading, and the undo matters more.
  }
}

/** Counts its own turns and not the clock, so that a process that was suspended as a whole is not taken for blocked. */
async function untilBlockedFor(ms: number, onHalfway: () => void): Promise<number> {
  let last = -1;
  for (let blockedMs = 0; blockedMs < ms;) {
    await sleep(TICK_MS);
    const count = Atomics.load(ticks, 0);
    blockedMs = count === last ? blockedMs + TICK_MS : 0;
    last = count;
    if (blockedMs >= ms / 2) onHalfway();
  }
  return last;
}

/** The client takes a second or two to load, so that is begun ahead, but only when trouble is likely. */
const load = () =>
  Promise.all([
    import('../../kube/client/api.js'),
    import('../../kube/undo/leftovers.js'),
    import('./cleanup-tracker.js'),
  ]);

async function undoRun({ run, ...choice }: NonNullable<WatchdogOrders['undo']>): Promise<void> {
  const [{ Api }, { findLeftovers, removeLeftovers }, { unfinishedError }] = await load();
  const api = await Api.connect(choice);
  const leftovers = (await findLeftovers(api)).find((found) => found.run === run);
  const unfinished = leftovers ? await removeLeftovers(api, leftovers) : [];
  if (unfinished.length > 0) throw unfinishedError(unfinished, choice);
}

const count = await untilBlockedFor(limitMs, () => void (undo && load()));
say(
  `A script has blocked the process for ${formatDuration(limitMs)}, so the run is stopped. Await slow work, and do not use calls such as execSync.`,
);
if (undo)
  await undoRun(undo).then(
    () => say('The changes to the cluster are undone.'),
    (error: unknown) => say(`The undo did not finish. Run "evictest cleanup". ${messageOf(error)}`),
  );
// A main thread that has woken meanwhile finds its heartbeat gone, and stops in good order.
if (!undo || Atomics.load(ticks, 0) === count) process.kill(process.pid, 'SIGKILL');
