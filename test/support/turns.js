// System files run side by side, because they mostly wait. But a control plane or a run begins with a burst of work, and
// two bursts together stall both API servers for seconds. So the files take turns to start them, through one queue.
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';

const SAMPLE_MS = 300;
const FREE_CORES = 0.6;
/** On a machine that is always busy, or after a start that hangs, the queue must still move. */
const PATIENCE_MS = 10_000;

/** Mocha calls this if it is given this file with --require. Without that, there is no queue and nothing waits. */
export function mochaGlobalSetup() {
  const queue = (process.env.TEST_QUEUE = mkdtempSync(join(tmpdir(), 'et-queue-')));
  process.on('exit', () => rmSync(queue, { recursive: true, force: true }));
}

let turn;
let waitingSince;
let waitedMs = 0;

/** How long this process has stood in the queue so far. */
export function queuedMs() {
  return waitedMs + (waitingSince === undefined ? 0 : performance.now() - waitingSince);
}

/**
 * Calls `begin` in this process's turn, and gives its result. The turn lasts until that result has settled. Calls that
 * overlap share one turn, so the parts of one experiment stay together.
 */
export async function inTurn(begin) {
  if (!process.env.TEST_QUEUE) return begin();
  const mine = (turn ??= { users: 0, ticket: takeTicket(process.env.TEST_QUEUE) });
  mine.users += 1;
  const ticket = await mine.ticket;
  const begun = begin();
  const leave = () => {
    if ((mine.users -= 1) > 0) return;
    turn = undefined;
    rmSync(ticket, { force: true });
  };
  Promise.race([Promise.allSettled([begun]), setTimeout(PATIENCE_MS, undefined, { ref: false })])
    // The burst needs a moment to show in the load, which the next in the queue measures.
    .then(() => setTimeout(SAMPLE_MS))
    .then(leave);
  return begun;
}

/** Resolves with the ticket's file when it is the oldest, and the machine has room. */
async function takeTicket(queue) {
  const name = `${Date.now()}-${process.pid}`;
  writeFileSync(join(queue, name), '');
  waitingSince = performance.now();
  while (readdirSync(queue).some((other) => other < name && isAlive(Number(other.split('-')[1])))) await setTimeout(50);
  const end = performance.now() + PATIENCE_MS;
  while ((await freeCores()) < FREE_CORES && performance.now() < end);
  [waitedMs, waitingSince] = [queuedMs(), undefined];
  return join(queue, name);
}

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Work of a low priority, such as the linter in CI, gives way, so its time counts as free. */
async function freeCores() {
  const freeMs = () => cpus().reduce((sum, { times }) => sum + times.idle + times.nice, 0);
  const [before, from] = [freeMs(), performance.now()];
  await setTimeout(SAMPLE_MS);
  return (freeMs() - before) / (performance.now() - from);
}
