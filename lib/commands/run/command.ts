import { MochaRun } from '../../mocha/mocha-run.js';
import { Progress } from '../../report/progress.js';
import { shardOf } from '../../run/scheduling/shard.js';
import { divertScriptOutput } from '../../script/loading/script-output.js';
import type { Scenario } from '../../script/scenario.js';
import type { Options } from '../../settings/precedence.js';
import { checkDistinct, selectScenarios } from '../../settings/select.js';
import { settingsOf } from '../../settings/settings.js';

/** Runs the scenarios that are named, and a suite if there are none or `--suite` asks for it too. */
export async function runCommand(options: Options<'run'>, names: string[]): Promise<number> {
  const settings = settingsOf(options);
  if (settings.reporter !== undefined) divertScriptOutput();
  const hasSuite = names.length === 0 || settings.choices.suite?.source === 'flag';
  const named = names.length > 0 ? await selectScenarios(names, settings) : [];
  const ofSuite = hasSuite ? await selectScenarios([], settings) : [];
  const suiteOf = ({ file, suite }: Scenario) => (file ? 'custom' : (suite ?? 'nightly'));
  const members = [
    ...named
      .filter(({ id, file }) => !!file || !ofSuite.some((one) => one.id === id))
      .map((scenario) => ({ scenario, suite: suiteOf(scenario) })),
    ...ofSuite.map((scenario) => ({ scenario, suite: settings.suite })),
  ];
  checkDistinct(members.map(({ scenario }) => scenario));
  const mocha = new MochaRun(members, settings);
  if (!settings.dryRun) return mocha.run();

  const { planOf } = await import('../../run/dry-run.js');
  const progress = new Progress(settings.reporter === undefined ? process.stdout : process.stderr);
  const selected = mocha.selected.map(({ scenario }) => scenario);
  progress.say(
    (await planOf(shardOf(selected, settings.shard), settings, (message) => progress.say(message))).join('\n'),
  );
  return 0;
}
