import { Command } from 'commander';
import { commandLine } from '../support/command-line.js';
import { InputError } from '../support/input-error.js';
import { flag } from './flags.js';
import { claimsOf, settingsFileOf } from './settings-file.js';

interface Flags {
  kubeconfig?: string;
  context?: string;
  namespace?: string;
  for: string;
  lagBudget: string;
  strict?: boolean;
  out?: string;
  config?: string;
}

export function watchCommand(): Command {
  return new Command('watch')
    .description('judge whatever happens on a cluster, changing nothing')
    .addOption(flag('--kubeconfig <file>', 'the cluster; read access is enough'))
    .addOption(flag('--context <name>', "one of the kubeconfig's contexts"))
    .addOption(flag('-n, --namespace <name>', 'only the pods of one namespace'))
    .addOption(flag('--for <duration>', 'how long to watch').default('10m'))
    .addOption(flag('--lag-budget <duration>', "the cluster's time to react").default('2s'))
    .addOption(flag('--strict', 'known turns the run red, even if it is accepted'))
    .addOption(
      flag('--out <folder>', 'where reports go (default: $ARTIFACTS, $ARTIFACT_DIR, or a new folder in reports/)'),
    )
    .addHelpText('after', '\nExample:\n  evictest watch --kubeconfig qa.yaml -n storage --for 30m')
    .action(async (flags: Flags, command: Command) => {
      process.exitCode = await watch(flags, command);
    });
}

async function watch(
  { kubeconfig, context, namespace, strict = false, out, ...flags }: Flags,
  command: Command,
): Promise<number> {
  if (!kubeconfig) throw new InputError('Name the cluster to watch with --kubeconfig.');
  const [
    { Api },
    { clusterArguments },
    { readLength, unappliedOnExisting },
    { Session },
    { watchCluster },
    { resultLine },
  ] = await Promise.all([
    import('../kube/client/api.js'),
    import('../cluster/existing/existing.js'),
    import('../settings/settings.js'),
    import('../run/session.js'),
    import('../commands/watch/watch.js'),
    import('../report/terminal.js'),
  ]);
  const [lengthMs, lagBudgetMs] = [readLength('for', flags.for), readLength('lagBudget', flags.lagBudget)];
  const replay = commandLine(
    'evictest',
    'watch',
    ...(flags.config ? ['--config', flags.config] : []),
    ...clusterArguments({ kubeconfig, context }),
    ...(namespace ? ['-n', namespace] : []),
    '--for',
    flags.for,
  );
  const api = await Api.connect({ kubeconfig, context });
  const [claims, unapplied] = [claimsOf(command), unappliedOnExisting(settingsFileOf(command))];
  const session = new Session('watch', { strict, out, claims, notices: unapplied ? [unapplied] : [] });
  session.signal.addEventListener('abort', () => api.giveUpIn(5000));
  const operators = settingsFileOf(command)?.operators;
  await watchCluster(api, { namespace, lengthMs, lagBudgetMs, replay, claims, operators }, session, (result) => {
    session.run.results.push(result);
    session.progress.print(
      result.verdict === 'pass' ? resultLine(result, session.progress.colours) : session.explain(result),
    );
  }).catch((error: unknown) => session.error(error));
  api.close();
  return session.finish();
}
