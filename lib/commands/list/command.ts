import { printable } from '../../report/printable.js';
import { catalogue, suiteNamed, suitesOf } from '../../script/loading/catalogue.js';
import type { Scenario } from '../../script/scenario.js';
import { findSettingsFile } from '../../settings/file/find.js';
import type { Options } from '../../settings/precedence.js';
import { DAY_MS } from '../../support/duration.js';
import { InputError } from '../../support/input-error.js';

/** Lists the user's scenarios, or else the catalogue. */
export async function listCommand(options: Options<'list'>, paths: string[]): Promise<number> {
  const { suite, json } = options;
  if (suite && paths.length > 0)
    throw new InputError('--suite lists scenarios that ship with evictest. Give it or your own files, and not both.');
  const scenarios = paths.length > 0 ? await usersOwn(options, paths) : suite ? suiteNamed(suite) : catalogue();
  const rows = scenarios.map((scenario) => {
    const { id, title, file } = scenario;
    return { id, title, suites: file ? ['custom'] : suitesOf(scenario), file };
  });
  const columns = rows.map(({ id, title, suites, file }) => [id, file ?? suites[0] ?? '', title]);
  const widths = [0, 1].map((place) => Math.max(...columns.map((texts) => texts[place]?.length ?? 0)));
  const lines = columns.map((texts) =>
    printable(texts.map((text, place) => text.padEnd(widths[place] ?? 0)).join('  ')),
  );
  process.stdout.write(`${json ? JSON.stringify(rows, null, 2) : lines.join('\n')}\n`);
  return 0;
}

async function usersOwn({ command, choices, claims, config }: Options<'list'>, paths: string[]): Promise<Scenario[]> {
  // A list of the catalogue does not wait for these to load.
  const [{ settingsOf }, { selectScenarios }, { divertScriptOutput }] = await Promise.all([
    import('../../settings/settings.js'),
    import('../../settings/select.js'),
    import('../../script/loading/script-output.js'),
  ]);
  divertScriptOutput();
  const file = findSettingsFile(config);
  // A file that needs a longer --timeout than the usual one is still a scenario.
  return selectScenarios(paths, settingsOf({ command, choices, claims, file, timeoutMs: DAY_MS }));
}
