// Runs the system tier. Most of its files wait far more than they compute, so those run three at a time.
import { execa } from 'execa';
import { ROOT } from './support/cli.js';

/** Each of these keeps two cores busy, with several control planes or with many runs at once. */
const ALONE = ['run/catalogue', 'run/planted-faults', 'cluster/shared-cluster', 'cluster/undo', 'cluster/far-link'].map(
  (name) => `test/${name}.system.test.js`,
);

const mocha = (...args) =>
  execa('mocha', ['--config', 'test/mocharc.json', ...args, ...process.argv.slice(2)], {
    cwd: ROOT,
    preferLocal: true,
    stdio: 'inherit',
    reject: false,
  });

const outcomes = [
  await mocha('--parallel', '--jobs', '3', 'test/**/*.system.test.js', ...ALONE.flatMap((file) => ['--ignore', file])),
  await mocha(...ALONE),
];
process.exitCode = outcomes.some(({ failed }) => failed) ? 1 : 0;
