import { Command } from 'commander';
import { flag } from './flags.js';

export function listCommand(): Command {
  return new Command('list')
    .description('list the scenarios that ship with evictest')
    .option('--suite <name>', 'only those of one suite')
    .addOption(flag('--json', 'print [{ id, title, suites }]'))
    .addHelpText('after', '\nExamples:\n  evictest list --suite races\n  evictest list --json')
    .action(async ({ suite, json }: { suite?: string; json?: boolean }) => {
      const [{ catalogue, suiteNamed, suitesOf }] = await Promise.all([
        import('../scenario/catalogue.js'),
        import('../index.js'),
      ]);
      const rows = (suite ? suiteNamed(suite) : catalogue()).map((scenario) => ({
        id: scenario.id,
        title: scenario.title,
        suites: suitesOf(scenario),
      }));
      const width = Math.max(...rows.map(({ id }) => id.length));
      const lines = rows.map(
        ({ id, title, suites }) => `${id.padEnd(width)}  ${(suites[0] ?? '').padEnd(7)}  ${title}`,
      );
      console.log(json ? JSON.stringify(rows, null, 2) : lines.join('\n'));
    });
}
