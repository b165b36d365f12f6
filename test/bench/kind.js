import { execa } from 'execa';
import { evictest } from '../support/cli.js';
import { alarms } from './false-alarms.js';
import { seconds } from './measure.js';

/** On real kind, with the default number of workers unless said. Each time includes creating and deleting the cluster. */
const onKind = (bench) => async () => {
  const { failed } = await execa('sh', ['-c', 'kind version && docker info'], { reject: false });
  return failed ? [{ what: 'kind', target: '', measured: 'not measured: no kind, or no Docker engine' }] : bench();
};

async function timed(what, limitSeconds, ...flags) {
  const { durationMs, exitCode, all } = await evictest(['run', '--cluster', 'kind', ...flags]);
  if (exitCode !== 0) console.error(all);
  const measured = `${seconds(durationMs)}${exitCode === 0 ? '' : ', not green'}`;
  return {
    what,
    target: `${limitSeconds} s`,
    measured,
    met: exitCode === 0 && durationMs <= limitSeconds * 1000,
    durationMs,
  };
}

export const benchCoreOnKind = onKind(async () => {
  const core = await timed('the core suite on kind', 100);
  const onTwo = await timed('', Infinity, '--workers', '2');
  const ratio = onTwo.durationMs / core.durationMs;
  const measured = `${ratio.toFixed(2)} times: ${onTwo.measured} on two`;
  return [
    core,
    { what: 'the same, against two workers', target: '1.6 times faster', measured, met: onTwo.met && ratio >= 1.6 },
  ];
});

export const benchNightlyOnKind = onKind(async () => [
  await timed('the nightly suite on kind', 300, '--suite', 'nightly'),
]);

export const benchFalseAlarmsOnKind = onKind(async () => [
  await alarms('false alarms on kind', 200, ['--cluster', 'kind']),
]);
