import { Command } from 'commander';
import { type FlagName, FLAGS, type RawFlags } from '../run/settings/flags.js';
import { addRunFlags } from './run-flags.js';

const EXAMPLES = `
Each flag can also be set as EVICTEST_<FLAG>.

Examples:
  evictest run
  evictest run retaint --cluster kind --time-scale 15
  evictest run lost-eviction --kubernetes 1.32.3,1.34.3 --repeat 20
  evictest run steps.yaml mine.ts
  evictest run --cluster existing --kubeconfig qa.yaml --node worker-1,worker-2 --dry-run`;

export function runCommand(): Command {
  const command = new Command('run')
    .description('run scenarios, and judge every eviction')
    .argument('[scenario...]', 'ids from "evictest list", scripts (.ts, .js) or step files (.yaml)')
    .addHelpText('after', EXAMPLES);
  const flags = addRunFlags(command, Object.keys(FLAGS) as FlagName[]);
  return command.action(async (names: string[]) => {
    process.exitCode = await run(names, flags());
  });
}

async function run(names: string[], flags: RawFlags): Promise<number> {
  const [{ readSettings }, { checkDistinct, selectScenarios }] = await Promise.all([
    import('../run/settings/settings.js'),
    import('../run/settings/select.js'),
    import('../index.js'),
  ]);
  const settings = readSettings(flags);
  const scenarios = await selectScenarios(names, settings);
  checkDistinct(scenarios);

  if (settings.dryRun) {
    const [{ planOf }, { shardOf }, { Progress }] = await Promise.all([
      import('../run/dry-run.js'),
      import('../run/scheduling/shard.js'),
      import('../report/progress.js'),
    ]);
    const progress = new Progress(process.stdout);
    progress.say(
      (await planOf(shardOf(scenarios, settings.shard), settings, (message) => progress.say(message))).join('\n'),
    );
    return 0;
  }
  const { runWithMocha } = await import('../mocha/run-with-mocha.js');
  const suiteOf = ({ file, suite }: (typeof scenarios)[number]) =>
    names.length === 0 ? settings.suite : file ? 'custom' : (suite ?? 'nightly');
  return runWithMocha(
    scenarios.map((scenario) => ({ scenario, suite: suiteOf(scenario) })),
    settings,
  );
}
