import { Command } from 'commander';
import { setFlagsFromString } from 'node:v8';
import type { MochaFlags } from '../mocha/mocha-run.js';
import type { SettingsFile } from '../settings/file/read.js';
import { type FlagName, FLAGS, type RawFlags } from '../settings/flags.js';
import { flag } from './flags.js';
import { addRunFlags } from './run-flags.js';
import { settingsFileOf } from './settings-file.js';

const EXAMPLES = `
Each flag can also be set as EVICTEST_<FLAG>, or in evictest.yaml.

Examples:
  evictest run
  evictest run retaint --cluster kind --time-scale 15
  evictest run lost-eviction --kubernetes 1.32.3,1.34.3 --repeat 20
  evictest run steps.yaml --kubernetes 1.29..1.34 --time-scale auto
  evictest run qa/ mine.ts
  evictest run --suite nightly --grep daemonset --reporter json
  evictest run --cluster existing --kubeconfig qa.yaml --node worker-1,worker-2 --dry-run`;

export function runCommand(): Command {
  const command = new Command('run')
    .description('run scenarios, and judge every eviction')
    .argument('[scenario...]', 'ids from "evictest list", step files (.yaml), scripts (.ts, .js), or folders of those')
    .addHelpText('after', EXAMPLES);
  const flags = addRunFlags(command, Object.keys(FLAGS) as FlagName[]);
  command
    .addOption(flag('--grep <pattern>', 'run only the scenarios whose "id: title" matches this regular expression'))
    .addOption(flag('--invert', 'run those that --grep does not match'))
    .addOption(
      flag(
        '--reporter <name>',
        "one of Mocha's reporters, such as json, tap or xunit; only it writes to standard output",
      ),
    )
    .addOption(
      flag('--reporter-option <k=v>', 'an option of that reporter; repeat it, or use commas').argParser(
        (text, earlier: string[] | undefined) => [...(earlier ?? []), text],
      ),
    );
  return command.action(async (names: string[]) => {
    process.exitCode = await run(names, flags(), settingsFileOf(command));
  });
}

async function run(
  names: string[],
  { grep, invert, reporter, reporterOption, ...flags }: RawFlags & MochaFlags,
  settingsFile?: SettingsFile,
): Promise<number> {
  const [{ readSettings }, { checkDistinct, selectScenarios }, { MochaRun }, { divertScriptOutput }] =
    await Promise.all([
      import('../settings/settings.js'),
      import('../settings/select.js'),
      import('../mocha/mocha-run.js'),
      import('../script/loading/script-output.js'),
      import('../index.js'),
    ]);
  // Judging thousands of pods as they go makes garbage, and V8 would let the heap grow to four times what is in use.
  setFlagsFromString('--heap-growing-percent=75');
  const settings = readSettings(flags, settingsFile);
  if (reporter !== undefined) divertScriptOutput();
  const scenarios = await selectScenarios(names, settings);
  checkDistinct(scenarios);
  const suiteOf = ({ file, suite }: (typeof scenarios)[number]) =>
    names.length === 0 ? settings.suite : file ? 'custom' : (suite ?? 'nightly');
  const members = scenarios.map((scenario) => ({ scenario, suite: suiteOf(scenario) }));
  const mocha = new MochaRun(members, settings, { grep, invert, reporter, reporterOption });
  if (!settings.dryRun) return mocha.run();

  const [{ planOf }, { shardOf }, { Progress }] = await Promise.all([
    import('../run/dry-run.js'),
    import('../run/scheduling/shard.js'),
    import('../report/progress.js'),
  ]);
  const progress = new Progress(reporter === undefined ? process.stdout : process.stderr);
  const selected = mocha.selected.map(({ scenario }) => scenario);
  progress.say(
    (await planOf(shardOf(selected, settings.shard), settings, (message) => progress.say(message))).join('\n'),
  );
  return 0;
}
