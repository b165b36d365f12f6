import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { resultOf, resultsFileOf } from '#lib/history/results.js';
import { judge } from '#lib/model/judge.js';

// On GitHub, these made-up runs would otherwise land in the job's own summary.
delete process.env.GITHUB_STEP_SUMMARY;

let root;

/** A new folder, which goes when the process ends. */
export function scratch() {
  if (!root) {
    root = mkdtempSync(join(tmpdir(), 'evictest-report-'));
    process.on('exit', () => rmSync(root, { recursive: true, force: true }));
  }
  return mkdtempSync(join(root, 'run-'));
}

export function judged(entries, history = 'histories/one.jsonl') {
  return resultOf(entries[0], judge(entries), entries.at(-1).at, history);
}

export function runOf(results, fields) {
  const startedAt = '2026-03-01T03:00:00.000Z';
  return {
    format: 1,
    command: 'run',
    startedAt,
    seconds: 12,
    strict: false,
    shard: null,
    interrupted: false,
    errors: [],
    results,
    ...fields,
  };
}

/** Judges the histories, and stores them with their results.json as a run does. */
export function storeRun(histories, fields, folder = scratch()) {
  mkdirSync(join(folder, 'histories'), { recursive: true });
  const results = histories.map((entries, index) => {
    const history = `histories/${index}.jsonl`;
    writeFileSync(join(folder, history), entries.map((entry) => `${JSON.stringify(entry)}\n`).join(''));
    return judged(entries, history);
  });
  const run = runOf(results, fields);
  writeFileSync(join(folder, 'results.json'), resultsFileOf(run));
  return { folder, run };
}
