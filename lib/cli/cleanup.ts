import { Command } from 'commander';
import { flag } from './flags.js';

const EXAMPLES = `
Examples:
  evictest cleanup --kubeconfig qa.yaml    restore nodes; remove namespaces and simulated nodes
  evictest cleanup                         remove this machine's leftover kind clusters and folders`;

export function cleanupCommand(): Command {
  return new Command('cleanup')
    .description('undo what a killed run left behind; a live run is left alone')
    .addOption(flag('--kubeconfig <file>', 'the cluster to clean; without it, this machine'))
    .addOption(flag('--context <name>', "one of the kubeconfig's contexts"))
    .option('--kept', 'also remove what --keep kept')
    .addOption(flag('--dry-run', 'say what would be done'))
    .addHelpText('after', EXAMPLES)
    .action(
      async ({
        kubeconfig,
        context,
        kept = false,
        dryRun = false,
      }: {
        kubeconfig?: string;
        context?: string;
        kept?: boolean;
        dryRun?: boolean;
      }) => {
        const [{ cleanCluster, cleanMachine }, { printable }] = await Promise.all([
          import('../commands/cleanup/cleanup.js'),
          import('../report/printable.js'),
        ]);
        const say = (message: string) => console.log(printable(message));
        await (kubeconfig ? cleanCluster({ kubeconfig, context }, dryRun, say) : cleanMachine(kept, dryRun, say));
      },
    );
}
