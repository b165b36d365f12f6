// Measures the figures of docs/contributing/performance.md, and prints each beside the limit that it should keep. Name parts to measure only those.
// Run it on an otherwise idle machine.
import { availableParallelism } from 'node:os';
import { benchAroundOperator, benchAroundRetaint } from './around.js';
import { benchAudit } from './audit.js';
import { benchCharts } from './charts.js';
import { benchCommands } from './commands.js';
import { benchExplain } from './explain.js';
import { benchExplainInput } from './explain-input.js';
import { benchFalseAlarms, benchFalseAlarmsBusy, benchPlanted, benchPlantedBusy } from './false-alarms.js';
import { benchHunts } from './hunts.js';
import { benchDev, benchTimeScale } from './iterate.js';
import { benchJudge } from './judge.js';
import { benchCoreOnKind, benchFalseAlarmsOnKind, benchNightlyOnKind } from './kind.js';
import { benchLagError, benchRelay } from './precision.js';
import { benchRehearse } from './rehearse.js';
import { benchReport } from './report.js';
import { benchMassEviction } from './scale.js';
import { benchAgainstKubectl, benchHelp, benchSuites } from './speed.js';

const PARTS = {
  suites: benchSuites,
  commands: benchCommands,
  help: benchHelp,
  'time-scale': benchTimeScale,
  dev: benchDev,
  kubectl: benchAgainstKubectl,
  lag: benchLagError,
  relay: benchRelay,
  mass: benchMassEviction,
  charts: benchCharts,
  rehearse: benchRehearse,
  judge: benchJudge,
  audit: benchAudit,
  explain: benchExplain,
  'explain-input': benchExplainInput,
  report: benchReport,
  alarms: benchFalseAlarms,
  'alarms-busy': benchFalseAlarmsBusy,
  hunts: benchHunts,
  'around-retaint': benchAroundRetaint,
  'around-operator': benchAroundOperator,
  planted: benchPlanted,
  'planted-busy': benchPlantedBusy,
  'kind-core': benchCoreOnKind,
  'kind-nightly': benchNightlyOnKind,
  kind: benchFalseAlarmsOnKind,
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
const unknown = names.find((name) => !(name in PARTS));
if (unknown) throw new Error(`There is no part "${unknown}". The parts are ${Object.keys(PARTS).join(', ')}.`);

console.log(`On ${availableParallelism()} cores, Node ${process.versions.node}\n`);
console.log('| what | target | measured | met |\n| --- | --- | --- | --- |');
for (const name of names) {
  for (const { what, target, measured, met } of await PARTS[name]()) {
    console.log(`| ${what} | ${target} | ${measured} | ${met === undefined ? '' : met ? 'yes' : '**no**'} |`);
    if (met === false) process.exitCode = 1;
  }
}
