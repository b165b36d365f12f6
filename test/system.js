// Runs the system tier. Most of its files wait far more than they compute, so those run three at a time.
import { execa } from 'execa';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './support/cli.js';

const ENDING = '.system.test.js';
const named = (...names) => names.map((name) => `test/${name}${ENDING}`);

/** Each of these keeps two cores busy, with several control planes or with many runs at once. */
const ALONE = named(
  'run/catalogue',
  'run/planted-faults',
  'cluster/shared-cluster',
  'cluster/undo',
  'cluster/far-link',
);

/** Each of these begins with a burst of work for its API server. Two bursts together stall both servers for seconds. */
const BURSTS = named(
  'audit/agreement',
  'steps/reports',
  'steps/kubectl',
  'charts/own-cluster',
  'drains/drains',
  'steps/expect',
  'steps/luck',
  // Its burst is small, but a stall would make `explain` inconclusive, so it must not meet another.
  'explain/real-log',
  'run/scripts',
  'run/workloads',
  'steps/run',
  'steps/ending',
  'run/not-awaited',
);

const others = readdirSync(join(ROOT, 'test'), { recursive: true })
  .map((file) => `test/${file}`)
  .filter((file) => file.endsWith(ENDING) && !ALONE.includes(file) && !BURSTS.includes(file))
  .sort();

/** One list, in which the files of each given list are evenly spread. */
const interleave = (...lists) =>
  lists
    .flatMap((files) => files.map((file, index) => ({ file, place: index / files.length })))
    .sort((a, b) => a.place - b.place)
    .map(({ file }) => file);

const mocha = (...args) =>
  execa('mocha', ['--config', 'test/mocharc.json', ...args, ...process.argv.slice(2)], {
    cwd: ROOT,
    preferLocal: true,
    stdio: 'inherit',
    reject: false,
  });

const outcomes = [await mocha('--parallel', '--jobs', '3', ...interleave(BURSTS, others)), await mocha(...ALONE)];
process.exitCode = outcomes.some(({ failed }) => failed) ? 1 : 0;
