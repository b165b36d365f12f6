import { commandLine } from '../support/command-line.js';
import type { Scenario } from '../script/scenario.js';
import { type FlagName, spellingOf } from './flags.js';
import type { Settings } from './settings.js';

/** `--evict-bystanders` is left out on purpose: consent to that is given each time. A mirror's URL may hold a password. */
const REPEATED: FlagName[] = [
  'kubeconfig',
  'context',
  'node',
  'nodeSelector',
  'nodeImage',
  'workers',
  'image',
  'binaries',
  'timeScale',
  'lagBudget',
  'timeout',
  'manifests',
  'namespace',
  'taint',
];

/** Gives the path of one of the user's files, as the command should have it. */
export type PathOf = (typed: string) => string;

/** The flags that give this cluster and these timings again. */
export function replayFlags(settings: Settings, version: string, pathOf: PathOf = String): string[] {
  const { raw, file, cluster, simulatedNodes } = settings;
  const versionIsFixed = cluster === 'existing' || raw.binaries !== undefined || raw.nodeImage !== undefined;
  const valuesOf = (name: FlagName) => [raw[name] ?? []].flat().map(String);
  return [
    ...(file ? ['--config', pathOf(file.path)] : []),
    ...(cluster === 'embedded' && !file?.flags.cluster && !file?.flags.kubeconfig ? [] : ['--cluster', cluster]),
    ...(versionIsFixed ? [] : ['--kubernetes', version]),
    ...(simulatedNodes ? ['--simulated-nodes'] : []),
    ...REPEATED.flatMap((name) =>
      valuesOf(name).flatMap((value) => [spellingOf(name), name === 'manifests' ? pathOf(value) : value]),
    ),
  ];
}

export function replayOf(scenario: Scenario, settings: Settings, version: string, pathOf: PathOf = String): string {
  const { id, file, isFromMocha } = scenario;
  const { shard, grep } = settings.file?.flags ?? {};
  // The settings file may select other scenarios than this one, and a Mocha file often holds many.
  const pattern = isFromMocha ? `^${id.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')}(:|$)` : grep && '.';
  const selection = [...(shard ? ['--shard', '1/1'] : []), ...(pattern ? ['--grep', pattern] : [])];
  const flags = replayFlags(settings, version, pathOf);
  return commandLine('evictest', 'run', file ? pathOf(file) : id, ...flags, ...selection);
}
