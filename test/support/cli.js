import { execa } from 'execa';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { inTurn, queuedMs } from './turns.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const MAIN = join(ROOT, 'dist/lib/cli/main.js');

// The tests look for whole sentences, which the terminal's output would break at 120 columns.
process.env.COLUMNS = '10000';

const scratch = mkdtempSync(join(tmpdir(), 'et-test-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

/** A new folder that holds these files, and is removed when the tests end. */
export function folderWith(files = {}) {
  const folder = mkdtempSync(join(scratch, 'f'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content, { mode: content.startsWith?.('#!') ? 0o755 : 0o644 });
  }
  return folder;
}

/**
 * Starts the built command with an output folder and a temporary folder of its own.
 * `done` resolves with what execa gives, plus `run` (results.json) and `results` by id.
 * `all` merges two pipes in the order in which they are read. With `onePipe` it has the order of writing, as a terminal does.
 * A command that runs scenarios waits for its turn first: see turns.js.
 */
export function start(args, { env, cwd = folderWith(), program = [MAIN], onePipe = false } = {}) {
  const [out, temp] = [folderWith(), env?.TMPDIR ?? folderWith()];
  const variables = { ARTIFACTS: out, TMPDIR: temp, GITHUB_STEP_SUMMARY: '', ...env };
  const isHeavy =
    !program.includes(MAIN) || (['run', 'hunt', 'dev', 'rehearse'].includes(args[0]) && !args.includes('--dry-run'));
  // The shell becomes the command, so the caller has its process from the beginning.
  const script = `${isHeavy ? 'read -r _ && ' : ''}exec "$@"${onePipe ? ' 2>&1' : ''}`;
  const child = execa('/bin/sh', ['-c', script, 'sh', process.execPath, ...program, ...args], {
    cwd,
    env: variables,
    reject: false,
    all: true,
    forceKillAfterDelay: false,
  });
  if (isHeavy)
    void inTurn(() => {
      child.stdin.write('\n');
      return Promise.race([child, untilScenariosBegin(child)]);
    });
  const done = child.then((outcome) => {
    const file = join(out, 'results.json');
    const run = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
    return { ...outcome, out, temp, run, results: Object.fromEntries(run?.results.map((one) => [one.id, one]) ?? []) };
  });
  /** The entries of a history so far. */
  const history = (id) => {
    const file = join(out, 'histories', `${id}.jsonl`);
    return existsSync(file)
      ? readFileSync(file, 'utf8')
          .split('\n')
          .slice(0, -1)
          .map((line) => JSON.parse(line))
      : [];
  };
  const untilEntry = (id, matches) => until(() => history(id).find(matches));
  return { child, done, out, temp, history, untilEntry };
}

function untilScenariosBegin({ all }) {
  return new Promise((resolve) => all.on('data', (text) => /^(Running|Hunting|Trials:) /m.test(text) && resolve()));
}

export function evictest(args, options) {
  return start(args, options).done;
}

/** Time in the queue does not count. */
export async function until(probe, ms = 90_000) {
  const now = () => performance.now() - queuedMs();
  for (const end = now() + ms; now() < end; await setTimeout(20)) {
    const found = await probe();
    if (found) return found;
  }
  throw new Error(`never came true: ${probe}`);
}

export function isTainted(entry) {
  return entry.type === 'node' && entry.taints.some(({ effect }) => effect === 'NoExecute');
}

/** The processes whose command line mentions this text, as `{ pid, command }`. */
export async function processesWith(text) {
  const { stdout } = await execa('ps', ['-eww', '-o', 'pid=,args=']);
  const rows = stdout.split('\n').filter((row) => row.includes(text));
  return rows.map((row) => ({ pid: parseInt(row), command: row.trim().replace(/^\d+ /, '') }));
}

/** A script file around scenario definitions. */
export function scriptWith(source) {
  return join(folderWith({ 'mine.ts': `import { expect, scenario } from 'evictest';\n${source}\n` }), 'mine.ts');
}
