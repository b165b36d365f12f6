import { Command } from 'commander';
import { type FlagName, FLAGS } from '../settings/flags.js';
import { addRunFlags } from './run-flags.js';
import { settingsFileOf } from './settings-file.js';

const ONLY_OF_RUN: FlagName[] = ['suite', 'dryRun', 'shard', 'manifests', 'namespace', 'taint'];
const NAMES = (Object.keys(FLAGS) as FlagName[]).filter((name) => !ONLY_OF_RUN.includes(name));

const EXAMPLES = `
Examples:
  evictest dev steps.yaml --time-scale auto
  evictest dev qa/ --cluster kind`;

export function devCommand(): Command {
  const command = new Command('dev')
    .description('keep a cluster up, and run your files again whenever they are saved')
    .argument('<file...>', 'step files, scripts, or folders of them')
    .addHelpText('after', EXAMPLES);
  const flags = addRunFlags(command, NAMES, { kubernetes: 'one version, such as 1.32 or 1.32.3 (default: 1.34.3)' });
  return command.action(async (paths: string[]) => {
    const [{ readSettings }, { develop }] = await Promise.all([
      import('../settings/settings.js'),
      import('../commands/dev/dev.js'),
      import('../index.js'),
    ]);
    process.exitCode = await develop(paths, readSettings(flags(), settingsFileOf(command), NAMES));
  });
}
