import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { evictest, folderWith, start, until } from '../support/cli.js';
import { percentile, seconds } from './measure.js';

export const SLOW_RETAINT = `steps:
  - run: web
    tolerates: ['a:NoExecute for 120s']
  - taint: a:NoExecute
  - wait: 60s
  - taint: a:NoExecute-
  - wait: 5s
  - taint: a:NoExecute
`;

/** From saving the file to the first entry of the new history. */
export async function benchDev() {
  const cwd = folderWith({ 'a.yaml': 'steps:\n  - run: web\n  - taint: a:NoExecute\n' });
  const { child, done, history } = start(['dev', 'a.yaml'], { cwd });
  // For a moment, a new run has removed the old history and not yet begun its own.
  const startOf = () => {
    try {
      return history('a')[0].startedAt;
    } catch {
      return '';
    }
  };
  const times = [];
  let output = '';
  child.stdout.on('data', (text) => (output += text));
  for (let round = 1; round <= 5; round += 1) {
    await until(() => output.split('Save a file').length > round);
    const startedAt = startOf();
    const began = performance.now();
    appendFileSync(join(cwd, 'a.yaml'), '\n');
    await until(() => startOf() > startedAt);
    times.push(performance.now() - began);
  }
  child.kill('SIGINT');
  await done;
  const [median, longest] = [0.5, 1].map((share) => Math.round(percentile(times, share)));
  return [
    {
      what: '`dev`, from a save to the start of the scenario, in 5 saves',
      target: '1 s',
      measured: `median ${median} ms, longest ${longest} ms`,
      met: longest <= 1000,
    },
  ];
}

export async function benchTimeScale() {
  const cwd = folderWith({ 'slow.yaml': SLOW_RETAINT });
  const { durationMs, exitCode } = await evictest(['run', 'slow.yaml', '--time-scale', 'auto'], { cwd });
  return [
    {
      what: 'steps that take 185 s, with `--time-scale auto`, command to exit',
      target: '30 s',
      measured: `${seconds(durationMs)}${exitCode === 0 ? '' : ', not green'}`,
      met: exitCode === 0 && durationMs <= 30_000,
    },
  ];
}
