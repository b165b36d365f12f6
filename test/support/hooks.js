import { config } from 'chai';
import { appendFileSync } from 'node:fs';
import { relative } from 'node:path';
import { ROOT } from './cli.js';
import { stopSharedControlPlane } from './shared-control-plane.js';
import { queuedMs } from './turns.js';

// chai cuts a value at 40 characters, and a failure that came only once in CI must show its cause.
config.truncateThreshold = 2000;

const durations = new Map();
const readClocks = () => ({ ms: performance.now(), queuedMs: queuedMs() });
let last;

/** The time since the last test ended counts for this test's file, so its `before` hooks count too. */
function addDuration() {
  const [{ file }, now] = [this.currentTest, readClocks()];
  const sum = durations.get(file) ?? { ms: 0, queuedMs: 0 };
  durations.set(file, { ms: sum.ms + now.ms - last.ms, queuedMs: sum.queuedMs + now.queuedMs - last.queuedMs });
  last = now;
}

function saveDurations() {
  const { TEST_DURATIONS } = process.env;
  const seconds = (ms) => `${(ms / 1000).toFixed(0).padStart(4)} s`;
  const lines = [...durations].map(
    ([file, { ms, queuedMs }]) => `${seconds(ms)}, ${seconds(queuedMs)} of it in the queue: ${relative(ROOT, file)}\n`,
  );
  if (TEST_DURATIONS) appendFileSync(TEST_DURATIONS, lines.join(''));
  durations.clear();
}

/** With --parallel, Mocha calls `beforeAll` and `afterAll` for each file. */
export const mochaHooks = {
  beforeAll: () => void (last = readClocks()),
  afterEach: addDuration,
  afterAll: [saveDurations, stopSharedControlPlane],
};
