import { Command } from 'commander';
import { randomInt } from 'node:crypto';
import { InputError } from '../support/input-error.js';
import type { SettingsFile } from '../settings/file/read.js';
import type { FlagName, RawFlags } from '../settings/flags.js';
import { flag } from './flags.js';
import { addRunFlags } from './run-flags.js';
import { settingsFileOf } from './settings-file.js';

interface Flags {
  operator?: string;
  devices?: boolean;
  seed?: string;
  for: string;
  shrinkFor: string;
  history?: string;
}

const SHARED: FlagName[] = [
  'cluster',
  'kubernetes',
  'kubeconfig',
  'context',
  'node',
  'nodeSelector',
  'simulatedNodes',
  'evictBystanders',
  'nodeImage',
  'workers',
  'image',
  'binaries',
  'mirror',
  'timeScale',
  'lagBudget',
  'timeout',
  'shard',
  'strict',
  'copyInputs',
  'keep',
  'out',
];

const EXAMPLES = `
Examples:
  evictest hunt --seed 1 --for 60s --kubernetes 1.32.3
  evictest hunt --for 10m --binaries ~/kubernetes/_output/bin
  evictest hunt --operator store
  evictest hunt --devices
  evictest hunt --seed 1 --history 212
  evictest hunt --seed 1 --for 10m --shard 2/4`;

export function huntCommand(): Command {
  const command = new Command('hunt')
    .description('run generated scenarios, and shrink each distinct finding to a step file')
    .addOption(flag('--operator <name>', 'hunt in this operator of the settings file, not in the taint controller'))
    .addOption(flag('--devices', 'hunt in the controller that evicts for the taints of devices').conflicts('operator'))
    .addOption(flag('--seed <n>', 'fixes the steps generated (default: a random one, which is printed)'))
    .addOption(flag('--for <duration>', 'how long to start new histories').default('60s'))
    .addOption(
      flag('--shrink-for <duration>', 'the longest to go on shrinking afterwards; 0 for not at all').default('3m'),
    )
    .addOption(flag('--history <n>', "run only this one of the seed's histories"))
    .addHelpText('after', EXAMPLES);
  const shared = addRunFlags(command, SHARED, {
    kubernetes: 'one version (default: 1.34.3)',
    timeScale: "make each history's durations longer, as by 2",
    shard: "run every nth of the seed's histories, from number i",
  });
  return command.action(async () => {
    const { shard, ...flags } = shared() as RawFlags & Flags;
    const canShard = flags.seed !== undefined && flags.history === undefined;
    if (!canShard && command.getOptionValue('shard'))
      throw new InputError('--shard needs the --seed that all the shards share, and does not go with --history.');
    // EVICTEST_SHARD may be set for a whole CI job, so it is passed over where it does not apply.
    process.exitCode = await hunt(
      canShard ? { ...flags, shard } : flags,
      settingsFileOf(command),
      canShard ? SHARED : SHARED.filter((name) => name !== 'shard'),
    );
  });
}

function readWhole(name: string, text: string, least: number): number {
  if (/^-?\d+$/.test(text.trim()) && Number.isSafeInteger(Number(text)) && Number(text) >= least) return Number(text);
  throw new InputError(
    `--${name}: "${text}" is not a whole number${least > 0 ? ` from ${least}` : ' of up to 15 digits'}.`,
  );
}

async function hunt(
  { operator, devices, seed, for: length, shrinkFor, history, ...flags }: RawFlags & Flags,
  file: SettingsFile | undefined,
  names: FlagName[],
): Promise<number> {
  if (history !== undefined && seed === undefined)
    throw new InputError('--history needs the --seed that it came from.');
  const [{ readLength, readSettings }, { runHunt }, { CONTROLLER }, { operatorTarget }, { DEVICES }] =
    await Promise.all([
      import('../settings/settings.js'),
      import('../commands/hunt/run-hunt.js'),
      import('../commands/hunt/controller/target.js'),
      import('../commands/hunt/operator/target.js'),
      import('../commands/hunt/devices/target.js'),
    ]);
  const plan = {
    seed: seed === undefined ? randomInt(1, 1_000_000) : readWhole('seed', seed, -Infinity),
    searchMs: readLength('for', length),
    shrinkMs: /^0+(m?s|m|h)?$/.test(shrinkFor) ? 0 : readLength('shrinkFor', shrinkFor),
    only: history === undefined ? undefined : readWhole('history', history, 1),
  };
  const settings = readSettings(flags, file, names);
  const target = operator !== undefined ? operatorTarget(operator, settings) : devices ? DEVICES : CONTROLLER;
  return runHunt({ ...plan, target }, settings);
}
