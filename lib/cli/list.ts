import { Command } from 'commander';
import type { Scenario } from '../script/scenario.js';
import { DAY_MS } from '../support/duration.js';
import { InputError } from '../support/input-error.js';
import { flag } from './flags.js';

interface Flags {
  suite?: string;
  json?: boolean;
  config?: string;
}

const EXAMPLES = `
Examples:
  evictest list --suite races
  evictest list qa/ --json`;

export function listCommand(): Command {
  return new Command('list')
    .description('list the scenarios that ship with evictest, or your own')
    .argument('[path...]', 'step files, scripts, or folders of them')
    .option('--suite <name>', 'only those of one suite')
    .addOption(flag('--json', 'print [{ id, title, suites }], and for your own also the file'))
    .addOption(flag('--config <file>', 'the settings file that your scenarios are checked with'))
    .addHelpText('after', EXAMPLES)
    .action(list);
}

async function list(paths: string[], { suite, json, config }: Flags): Promise<void> {
  if (suite && paths.length > 0)
    throw new InputError('--suite lists scenarios that ship with evictest. Give it or your own files, and not both.');
  const [{ catalogue, suiteNamed, suitesOf }, { printable }] = await Promise.all([
    import('../script/loading/catalogue.js'),
    import('../report/printable.js'),
    import('../index.js'),
  ]);
  const scenarios = paths.length > 0 ? await usersOwn(paths, config) : suite ? suiteNamed(suite) : catalogue();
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
}

async function usersOwn(paths: string[], config?: string): Promise<Scenario[]> {
  const [{ findSettingsFile }, { readSettings }, { selectScenarios }, { divertScriptOutput }] = await Promise.all([
    import('../settings/file/find.js'),
    import('../settings/settings.js'),
    import('../settings/select.js'),
    import('../script/loading/script-output.js'),
  ]);
  divertScriptOutput();
  // A file that needs a longer --timeout than the usual one is still a scenario.
  return selectScenarios(paths, { ...readSettings({}, findSettingsFile(config), []), timeoutMs: DAY_MS });
}
