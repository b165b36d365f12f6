import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { history, toJsonl } from '../support/history.js';

const MAIN = fileURLToPath(import.meta.resolve('#lib/cli/main.js'));
const TAINT = 'key1=value1:NoExecute';
const DEFAULTS = ['not-ready', 'unreachable'].map((key) => `node.kubernetes.io/${key}:NoExecute for 300s`);
const uidOf = (index) => `${index.toString(16).padStart(8, '0')}-5f2c-4e1a-9b7d-91ab03c6d8e4`;

/** Fifty nodes in turn are filled with pods, tainted, drained and untainted. Six entries a pod. */
function manyPods(size) {
  const record = history();
  let at = 0;
  for (let first = 0; first * 6 < size; first += 20) {
    const [node, uids] = [
      `worker-${(first / 20) % 50}`,
      Array.from({ length: 20 }, (_, index) => uidOf(first + index)),
    ];
    at += 500;
    record.taint(at + 1000, TAINT, { node }).taint(at + 15_000, `${TAINT}-`, { node });
    for (const [index, uid] of uids.entries()) {
      const name = `web-${first + index}`;
      record.pod(at + index, uid, [`${TAINT} for 8s`, ...DEFAULTS], { node, name });
      record
        .evicted(at + 9020 + index, uid, { disruption: 'DeletionByTaintManager' })
        .see(at + 9500, uid, { gone: true });
      record.add(at + 9600, 'event', {
        object: `Pod/${name}`,
        reason: 'TaintManagerEviction',
        message: `Marking for deletion Pod test/${name}`,
      });
    }
  }
  return record.end(at + 20_000);
}

/** Every gap is shorter than the budget, so each of the last 300 timers may still be running. Six entries a flap. */
function manyFlaps(size) {
  const record = history({ timeoutMs: 1e10 }).pod(0, uidOf(0), [`${TAINT} for 300s`, ...DEFAULTS], { name: 'web-0' });
  let at = 1000;
  for (; (at / 1000) * 6 < size; at += 1000) record.taint(at, TAINT).taint(at + 500, `${TAINT}-`);
  return record
    .taint(at, TAINT)
    .evicted(at + 300_020, uidOf(0))
    .end(at + 301_000);
}

export const SHAPES = { 'many pods': manyPods, 'one pod and many flaps': manyFlaps };

export async function benchJudge() {
  const folder = await mkdtemp(join(tmpdir(), 'evictest-bench-'));
  const file = join(folder, 'history.jsonl');
  const rows = [];
  try {
    for (const [size, mostSeconds] of [
      [100_000, 1],
      [1_000_000, 10],
    ]) {
      for (const [shape, generate] of Object.entries(SHAPES)) {
        await writeFile(file, toJsonl(generate(size)));
        // These histories pass, so any other exit status throws.
        const { durationMs } = await execa(process.execPath, [MAIN, 'judge', file], { cwd: folder, stdout: 'ignore' });
        const what = `judge ${size.toLocaleString('en')} entries, ${shape}`;
        const seconds = durationMs / 1000;
        rows.push({
          what,
          target: `${mostSeconds} s`,
          measured: `${seconds.toFixed(2)} s`,
          met: seconds <= mostSeconds,
        });
      }
    }
  } finally {
    await rm(folder, { recursive: true });
  }
  return rows;
}
