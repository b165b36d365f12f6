import type { CommandName } from '../settings/option.js';
import type { Options } from '../settings/precedence.js';

export type Name = Exclude<CommandName, 'mocha'>;

/** What the help says about a command, and where its work is. Its options are in lib/settings/options.ts. */
export interface CommandEntry<Command extends Name> {
  description: string;
  /** For the list of commands, if the description is too long for it. */
  summary?: string;
  /** Its arguments as the usage line has them, and their help. */
  args?: [usage: string, help: string];
  examples: string[];
  /** The end of its help. */
  note?: string;
  /** It loads scripts, which need the public API. */
  loadsScripts?: true;
  watchesManyPods?: true;
  /** Only the command that runs is loaded. Its function answers with the exit status. */
  load: () => Promise<(options: Options<Command>, args: string[]) => Promise<number>>;
}

export const COMMANDS: { [Command in Name]: CommandEntry<Command> } = {
  run: {
    description: 'run scenarios, and judge every eviction',
    args: ['[scenario...]', 'ids from "evictest list", step files (.yaml), scripts (.ts, .js), or folders of those'],
    examples: [
      'evictest run',
      'evictest run retaint --cluster kind --time-scale 15',
      'evictest run lost-eviction --kubernetes 1.32.3,1.34.3 --repeat 20',
      'evictest run steps.yaml --kubernetes 1.29..1.34 --time-scale auto',
      'evictest run qa/ mine.ts',
      'evictest run --suite nightly --grep daemonset --reporter json',
      'evictest run --cluster existing --kubeconfig qa.yaml --node worker-1,worker-2 --dry-run',
    ],
    note: 'Each flag can also be set as EVICTEST_<FLAG>, or in evictest.yaml.',
    loadsScripts: true,
    watchesManyPods: true,
    load: async () => (await import('../commands/run/command.js')).runCommand,
  },
  dev: {
    description: 'keep a cluster up, and run your files again whenever they are saved',
    args: ['<file...>', 'step files, scripts, or folders of them'],
    examples: ['evictest dev steps.yaml --time-scale auto', 'evictest dev qa/ --cluster kind'],
    loadsScripts: true,
    load: async () => (await import('../commands/dev/command.js')).devCommand,
  },
  list: {
    description: 'list the scenarios that ship with evictest, or your own',
    args: ['[path...]', 'step files, scripts, or folders of them'],
    examples: ['evictest list --suite races', 'evictest list qa/ --json'],
    loadsScripts: true,
    load: async () => (await import('../commands/list/command.js')).listCommand,
  },
  hunt: {
    summary: 'hunt for races around a file that passes, or in generated scenarios',
    description:
      'Tries a file that passes under every single fault. With no file, runs generated scenarios and shrinks each finding to a step file.',
    args: ['[scenario...]', 'step files, scripts, folders of those, or ids from "evictest list"'],
    examples: [
      'evictest hunt steps.yaml --time-scale auto --kubernetes 1.32.3',
      'evictest hunt failover.yaml --operator store --for 5m',
      'evictest hunt --seed 1 --for 60s --kubernetes 1.32.3',
      'evictest hunt --for 10m --binaries ~/kubernetes/_output/bin',
      'evictest hunt --operator store',
      'evictest hunt --devices',
      'evictest hunt --seed 1 --history 212',
      'evictest hunt --seed 1 --for 10m --shard 2/4',
    ],
    loadsScripts: true,
    load: async () => (await import('../commands/hunt/command.js')).huntCommand,
  },
  rehearse: {
    summary: 'try an upgrade and the loss of a node or a zone on a copy of your workloads',
    description:
      'Copies manifests, a dump or a cluster to a throwaway cluster, and tries an upgrade, the loss of a node and the loss of a zone. Changes nothing of yours.',
    args: ['[path...]', 'manifests, dumps, must-gathers, folders or archives of them, or - for standard input'],
    examples: [
      'helm template shop ./shop | evictest rehearse -',
      'evictest rehearse --kubeconfig prod.yaml -n shop',
      'evictest rehearse must-gather.tar.gz --taint infra=reserved:NoExecute --node-selector pool=infra',
    ],
    note: 'Exit status: 0 if there is no problem, 1 if one is not accepted, 2 for bad input, 3 if something is unknown.',
    watchesManyPods: true,
    load: async () => (await import('../commands/rehearse/command.js')).rehearseCommand,
  },
  audit: {
    summary: 'say what a taint would do to each workload',
    description: 'Says what a taint would do to each workload, and which tolerations are missing. Changes nothing.',
    args: ['[paths...]', 'YAML or JSON files, folders of them, or - for standard input'],
    examples: [
      'evictest audit deploy/ --taint dedicated=infra:NoExecute',
      'helm template ./chart | evictest audit - --taint xyz=true:NoSchedule --json',
      'evictest audit workloads.yaml --tolerations-from placement.yaml',
      'evictest audit --kubeconfig ~/.kube/config -n storage',
    ],
    note: 'Exit status: 0 if no workload is affected, 1 if one would be blocked or evicted, 2 for bad input.',
    load: async () => (await import('../commands/audit/command.js')).auditCommand,
  },
  watch: {
    description: 'judge whatever happens on a cluster, changing nothing',
    examples: ['evictest watch --kubeconfig qa.yaml -n storage --for 30m'],
    load: async () => (await import('../commands/watch/command.js')).watchCommand,
  },
  explain: {
    description: 'judge an incident from its audit logs, dumps and controller logs, with no cluster',
    args: ['<path...>', 'files, folders, tar and gzip archives; - is standard input'],
    examples: [
      'evictest explain audit-logs.tar.gz must-gather/',
      'evictest explain audit.log --pod shop/web-0',
      'evictest explain audit.log --steps report.yaml   # for a log with no bodies, as on OpenShift',
    ],
    load: async () => (await import('../commands/explain/command.js')).explainCommand,
  },
  judge: {
    description: 'judge stored histories again, with no cluster',
    args: ['<history...>', "files from a run's histories folder"],
    examples: ['evictest judge reports/*/histories/retaint.jsonl'],
    load: async () => (await import('../commands/judge/command.js')).judgeCommand,
  },
  report: {
    description: 'merge runs (shards, versions, nights) into one report',
    args: ['<folder...>', "a run's folder, or a folder of such folders"],
    examples: [
      'evictest report shard-1 shard-2 --out merged',
      'evictest report downloads --expect 8 --out merged        # every run in the folders below downloads',
      'evictest report tonight --earlier mon tue --out merged   # what is newly failing, newly fixed or flaky',
    ],
    note: 'The exit status follows the merged verdicts. A missing shard or an interrupted run makes it 2 at best.',
    load: async () => (await import('../commands/report/command.js')).reportCommand,
  },
  cleanup: {
    description: 'undo what a killed run left behind; a live run is left alone',
    examples: [
      'evictest cleanup --kubeconfig qa.yaml   # restore nodes; remove namespaces and simulated nodes',
      "evictest cleanup                        # remove this machine's leftover kind clusters and folders",
    ],
    load: async () => (await import('../commands/cleanup/command.js')).cleanupCommand,
  },
};
