import { evictest } from '../support/cli.js';
import { binariesWithFault } from '../support/plant.js';
import { FAULTS } from '../support/planted-faults.js';
import { underLoad } from './measure.js';

/** Repeats the core suite until `runs` scenarios have run. An attempt that was run again counts as inconclusive too. */
export async function alarms(what, runs, flags = []) {
  const size = JSON.parse((await evictest(['list', '--json', '--suite', 'core'])).stdout).length;
  const { run, all } = await evictest(['run', '--repeat', `${Math.ceil(runs / size)}`, ...flags]);
  const wrong = run.results.filter(({ verdict }) => verdict !== 'pass' && verdict !== 'inconclusive').length;
  const doubtful = run.results.filter(
    ({ verdict, attempts }) => verdict === 'inconclusive' || attempts.length > 0,
  ).length;
  if (wrong + doubtful > 0) console.error(all.replace(/^✓.*\n/gm, ''));
  const measured = `${wrong} in ${run.results.length}; ${doubtful} inconclusive at first`;
  return {
    what,
    target: `0 in ${runs}; 1% inconclusive`,
    measured,
    met: wrong === 0 && run.results.length >= runs && doubtful <= run.results.length / 100,
  };
}

export const benchFalseAlarms = async () => [await alarms('false alarms, idle', 1000)];
export const benchFalseAlarmsBusy = async () => [await underLoad(() => alarms('false alarms, every core busy', 1000))];

async function planted(what) {
  const missed = [];
  for (const fault of Object.keys(FAULTS)) {
    const { exitCode, run } = await evictest(['run', '--binaries', await binariesWithFault(fault)]);
    const verdicts = run.results.map(({ verdict }) => verdict);
    if (exitCode !== 1 || !verdicts.includes('fail') || verdicts.includes('known')) missed.push(fault);
  }
  const count = Object.keys(FAULTS).length;
  return {
    what,
    target: 'all',
    measured: `${count - missed.length} of ${count}${missed.map((fault) => `, not ${fault}`).join('')}`,
    met: missed.length === 0,
  };
}

export const benchPlanted = async () => [await planted('planted faults caught by the core suite, idle')];
export const benchPlantedBusy = async () => [await underLoad(() => planted('planted faults caught, every core busy'))];
