import { Command } from 'commander';
import { parseVersion } from '../model/kubernetes/version.js';
import { commandLine } from '../support/command-line.js';
import { parseDuration } from '../support/duration.js';
import { InputError } from '../support/input-error.js';
import { flag } from './flags.js';
import { claimsOf, settingsFileOf } from './settings-file.js';

interface Flags {
  pod?: string;
  steps?: string;
  kubernetes?: string;
  lagBudget: string;
  clockSkew: string;
  strict?: boolean;
  out?: string;
}

const EXAMPLES = `
Examples:
  evictest explain audit-logs.tar.gz must-gather/
  evictest explain audit.log --pod shop/web-0
  evictest explain audit.log --steps report.yaml       for a log with no bodies, as on OpenShift`;

export function explainCommand(): Command {
  return (
    new Command('explain')
      .description('judge an incident from its audit logs, dumps and controller logs, with no cluster')
      .argument('<path...>', 'files, folders, tar and gzip archives; - is standard input')
      // These three describe one incident, so neither the environment nor the settings file sets them.
      .option('--pod <namespace/name>', 'judge only the pods of this name')
      .option('--steps <file>', 'a step file that says what was done, for an audit log with no bodies')
      .option('--kubernetes <version>', "the cluster's version (default: the one that the evidence shows)")
      .addOption(flag('--lag-budget <duration>', "the cluster's time to react").default('2s'))
      .addOption(flag('--clock-skew <duration>', "the most by which the API servers' clocks differ").default('3s'))
      .addOption(flag('--strict', 'known turns the run red, even if it is accepted'))
      .addOption(
        flag('--out <folder>', 'where reports go (default: $ARTIFACTS, $ARTIFACT_DIR, or a new folder in reports/)'),
      )
      .addHelpText('after', EXAMPLES)
      .action(async (paths: string[], flags: Flags, command: Command) => {
        process.exitCode = await explain(paths, flags, command);
      })
  );
}

async function explain(paths: string[], flags: Flags, command: Command): Promise<number> {
  const { pod, steps, strict = false, out } = flags;
  if (pod !== undefined && !/^[^/\s]+\/[^/\s]+$/.test(pod))
    throw new InputError(`--pod ${JSON.stringify(pod)} is not a namespace and a name. Write it as default/web-0.`);
  const [{ readLength }, { explainIncident }] = await Promise.all([
    import('../settings/settings.js'),
    import('../commands/explain/command.js'),
  ]);
  const typed = command.options
    .filter((option) => command.getOptionValueSource(option.attributeName()) === 'cli')
    .filter(({ long, required }) => required && long !== '--out')
    .flatMap((option) => [option.long ?? '', command.getOptionValue(option.attributeName()) as string]);
  return explainIncident(paths, {
    pod,
    steps,
    strict,
    out,
    kubernetes: flags.kubernetes === undefined ? undefined : parseVersion(flags.kubernetes).join('.'),
    lagBudgetMs: readLength('lagBudget', flags.lagBudget),
    clockSkewMs: parseDuration(flags.clockSkew),
    claims: claimsOf(command),
    operators: settingsFileOf(command)?.operators,
    replay: commandLine('evictest', 'explain', ...paths, ...typed),
  });
}
