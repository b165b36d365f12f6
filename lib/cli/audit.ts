import { Command } from 'commander';
import { isatty } from 'node:tty';
import type { AuditOptions } from '../commands/audit/gather.js';
import { flag } from './flags.js';

const EXAMPLES = `
Examples:
  evictest audit deploy/ --taint dedicated=infra:NoExecute
  helm template ./chart | evictest audit - --taint xyz=true:NoSchedule --json
  evictest audit workloads.yaml --tolerations-from placement.yaml
  evictest audit --kubeconfig ~/.kube/config -n storage

Exit status: 0 if no workload is affected, 1 if one would be blocked or evicted, 2 for bad input.`;

const collect = (value: string, earlier: string[] = []) => [...earlier, value];

export function auditCommand(): Command {
  return new Command('audit')
    .summary('say what a taint would do to each workload')
    .description('Says what a taint would do to each workload, and which tolerations are missing. Changes nothing.')
    .argument('[paths...]', 'YAML or JSON files, folders of them, or - for standard input')
    .addOption(flag('--taint <taint>', 'key=value:Effect; repeat it for several').argParser(collect))
    .addOption(flag('--tolerations-from <file>', 'require every toleration found in this file').argParser(collect))
    .addOption(
      flag('--kubeconfig <file>', "read a cluster: its workloads if no path is named, its nodes' taints if no --taint"),
    )
    .addOption(flag('--context <name>', 'a context of that kubeconfig'))
    .addOption(flag('-n, --namespace <name>', 'the namespace to read, or that of manifests which name none'))
    .addOption(flag('-A, --all-namespaces', 'read every namespace'))
    .addOption(flag('--json', 'print JSON'))
    .addHelpText('after', EXAMPLES)
    .action(async (paths: string[], options: AuditOptions & { json?: boolean }) => {
      const [{ gather }, { audit, isClean }] = await Promise.all([
        import('../commands/audit/gather.js'),
        import('../commands/audit/audit.js'),
      ]);
      const { workloads, question, passedOver, warnings } = await gather(paths, options);
      const found = audit(workloads, question);
      const result = { ...found, passedOver, warnings: [...new Set([...warnings, ...found.warnings])] };
      process.exitCode = isClean(result) ? 0 : 1;
      if (options.json) {
        process.stdout.write(`${JSON.stringify(result, null, 2)}\n`);
        return;
      }
      const [{ printAudit }, { default: colours }] = await Promise.all([
        import('../commands/audit/print.js'),
        import('picocolors'),
      ]);
      // Left alone, picocolors colours a pipe wherever CI is set.
      const coloured = isatty(1) && colours.isColorSupported;
      process.stdout.write(printAudit(result, question, colours.createColors(coloured)));
    });
}
