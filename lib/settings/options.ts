import { hasBuildFor } from '../cluster/embedded/binaries/platform.js';
import { DAY_MS, formatDuration } from '../support/duration.js';
import type { CommandName, Option, Row, TextOf } from './option.js';
import * as values from './values.js';
import { DEFAULT_VERSION } from './versions.js';

const RUN = { run: {}, mocha: {} };
const ON_A_CLUSTER = { ...RUN, dev: {}, hunt: {} };
const ON_ITS_OWN_CLUSTER = { ...ON_A_CLUSTER, rehearse: {} };
const WITH_A_REPORT = { ...ON_A_CLUSTER, watch: {}, explain: {}, judge: {}, report: {} };
const REACTION = { help: "the cluster's time to react" };
const NO_SKIPS = { help: 'known turns the run red, even if it is accepted' };

const usualCluster = (textOf: TextOf) =>
  textOf('kubeconfig') !== undefined ? 'existing' : hasBuildFor() ? 'embedded' : 'kind';
const usualTimeout = (textOf: TextOf) =>
  formatDuration(Math.min(DAY_MS, 300_000 * Math.max(1, Number(textOf('timeScale')) || 1)));

/** Every option of every command, in the order of the help and of a replay command. */
export const OPTIONS = rows({
  suite: {
    value: values.text('<name>'),
    help: 'core, races, devices, nightly or scale; as a flag, it runs beside the scenarios that are named',
    default: 'core',
    commands: { ...RUN, list: { help: 'only those of one suite', default: undefined, sources: ['flag'] } },
    replay: false,
  },
  fault: {
    value: values.FAULT,
    help: 'run under this one fault, as a hunt names it',
    sources: ['flag'],
    commands: { run: {} },
    replay: true,
  },
  operator: {
    value: values.text('<name>'),
    help: "hunt in this operator of the settings file, not in Kubernetes' controllers",
    commands: { hunt: {} },
    givesWayTo: ['devices'],
    replay: true,
  },
  devices: {
    value: values.SWITCH,
    help: 'hunt in the controller that evicts for the taints of devices',
    commands: { hunt: {} },
    givesWayTo: ['operator'],
    replay: true,
  },
  seed: {
    value: values.INTEGER,
    help: 'fixes the steps generated',
    defaultInWords: 'a random one, which is printed',
    commands: { hunt: {} },
    replay: true,
  },
  history: {
    value: values.COUNT,
    help: "run only this one of the seed's histories, and shrink what it finds",
    commands: { hunt: {} },
    replay: true,
  },
  // `pod`, `steps` and the `kubernetes` of explain describe one incident, so only a flag sets them.
  pod: {
    value: values.POD,
    help: 'judge only the pods of this name',
    sources: ['flag'],
    commands: { explain: {} },
    replay: true,
  },
  steps: {
    value: values.path('<file>'),
    help: 'a step file that says what was done, for an audit log with no bodies',
    sources: ['flag'],
    commands: { explain: {} },
    replay: true,
  },
  config: {
    value: values.path('<file>'),
    help: 'the settings file',
    defaultInWords: 'evictest.yaml, if the working folder has one',
    sources: ['flag', 'variable'],
    commands: {
      ...WITH_A_REPORT,
      rehearse: {},
      list: { help: 'the settings file that your scenarios are checked with' },
      audit: {},
      cleanup: {},
    },
    replay: 'copy',
  },
  cluster: {
    value: values.CLUSTER,
    help: 'embedded, kind or existing',
    default: usualCluster,
    defaultInWords: 'existing with --kubeconfig, else embedded; kind where that has no build',
    commands: ON_A_CLUSTER,
    givesWayTo: ['kubeconfig'],
    replay: true,
  },
  kubernetes: {
    value: values.VERSIONS,
    field: 'versions',
    help: '1.32.3, 1.32, a range such as 1.25..1.34, or several with commas',
    default: DEFAULT_VERSION,
    commands: {
      ...RUN,
      dev: { help: 'one version, such as 1.32 or 1.32.3' },
      hunt: { help: 'one version' },
      rehearse: {
        help: 'one version',
        defaultInWords: `the cluster's own or the nearest, and else ${DEFAULT_VERSION}`,
      },
      explain: {
        value: values.RELEASE,
        field: 'kubernetes',
        help: "the cluster's version",
        default: undefined,
        defaultInWords: 'the one that the evidence shows',
        sources: ['flag'],
      },
    },
    clusters: ['embedded', 'kind'],
    replay: true,
  },
  simulatedNodes: {
    value: values.SWITCH,
    help: 'register throwaway nodes instead of using real ones',
    commands: ON_A_CLUSTER,
    givesWayTo: ['node', 'nodeSelector'],
    replay: true,
  },
  kubeconfig: {
    value: values.path('<file>'),
    help: 'the existing cluster; $KUBECONFIG is never read',
    commands: {
      ...ON_A_CLUSTER,
      rehearse: { help: 'the cluster to copy; it is only read' },
      audit: { help: "read a cluster: its workloads if no path is named, its nodes' taints if no --taint" },
      watch: { help: 'the cluster; read access is enough' },
      cleanup: { help: 'the cluster to clean; without it, this machine' },
    },
    clusters: ['existing'],
    givesWayTo: ['kept'],
    replay: true,
  },
  context: {
    value: values.text('<name>'),
    help: "one of the kubeconfig's contexts",
    commands: { ...ON_ITS_OWN_CLUSTER, audit: {}, watch: {}, cleanup: {} },
    clusters: ['existing'],
    replay: true,
  },
  node: {
    value: values.commaList('<name>'),
    field: 'nodes',
    help: 'a node that may be tainted; repeat it, or use commas',
    commands: ON_A_CLUSTER,
    clusters: ['existing'],
    givesWayTo: ['nodeSelector', 'simulatedNodes'],
    replay: true,
  },
  nodeSelector: {
    value: values.text('<selector>'),
    help: 'the nodes that may be tainted, by label',
    commands: { ...ON_A_CLUSTER, rehearse: { help: 'disturb only the nodes with these labels', sources: ['flag'] } },
    clusters: ['existing'],
    givesWayTo: ['node', 'simulatedNodes'],
    replay: true,
  },
  evictBystanders: {
    value: values.SWITCH,
    help: "use nodes even if that evicts other people's pods",
    commands: ON_A_CLUSTER,
    // Consent to this is given each time.
    replay: false,
  },
  kept: {
    value: values.SWITCH,
    help: 'also remove what --keep kept',
    sources: ['flag'],
    commands: { cleanup: {} },
    replay: false,
  },
  dryRun: {
    value: values.SWITCH,
    help: 'check everything, print the plan and change nothing',
    commands: {
      run: {},
      mocha: { help: 'is refused, because plain Mocha has no dry run' },
      cleanup: { help: 'say what would be done' },
    },
    replay: false,
  },
  nodeImage: {
    value: values.text('<image>'),
    help: "kind's node image",
    defaultInWords: 'kindest/node of that version',
    commands: ON_A_CLUSTER,
    clusters: ['kind'],
    describesMachine: true,
    givesWayTo: ['kubernetes'],
    replay: true,
  },
  workers: {
    value: values.countUpTo(64),
    help: 'how many workers kind creates',
    defaultInWords: "2 to 8, by the machine's memory and inotify limits",
    commands: ON_A_CLUSTER,
    clusters: ['kind'],
    describesMachine: true,
    replay: true,
  },
  image: {
    value: values.text('<image>'),
    help: 'the image of every pod',
    defaultInWords: "the node's own pause image",
    commands: ON_A_CLUSTER,
    replay: true,
  },
  binaries: {
    value: values.path('<folder>'),
    help: 'your own build of the control plane, for the embedded cluster',
    commands: ON_ITS_OWN_CLUSTER,
    clusters: ['embedded'],
    describesMachine: true,
    givesWayTo: ['kubernetes'],
    replay: true,
  },
  mirror: {
    value: values.text('<url>'),
    help: "a mirror of the Kubernetes and etcd projects' downloads",
    commands: ON_ITS_OWN_CLUSTER,
    // The URL may hold a password.
    replay: false,
  },
  timeScale: {
    value: values.TIME_SCALE,
    help: "multiply a scenario's durations, as by 15 or 0.1; auto shortens a step file as far as is safe",
    default: '1',
    commands: {
      ...ON_A_CLUSTER,
      hunt: { help: "as for run; with no file, it can only make each history's durations longer" },
    },
    replay: true,
  },
  lagBudget: {
    value: values.LENGTH,
    field: 'lagBudgetMs',
    help: 'how long after its deadline a pod may be evicted',
    default: '2s',
    commands: { ...ON_A_CLUSTER, rehearse: REACTION, watch: REACTION, explain: REACTION },
    replay: true,
  },
  clockSkew: {
    value: values.DURATION,
    field: 'clockSkewMs',
    help: "the most by which the API servers' clocks differ",
    default: '3s',
    commands: { explain: {} },
    replay: true,
  },
  timeout: {
    value: values.LENGTH,
    field: 'timeoutMs',
    help: 'the longest that one scenario may take',
    default: usualTimeout,
    defaultInWords: '5m, times a time scale above 1, or what the steps of a file need',
    commands: ON_A_CLUSTER,
    replay: true,
  },
  manifests: {
    value: values.paths('<path>'),
    help: 'for toleration-propagation: your own workloads, from a file or folder',
    commands: RUN,
    replay: 'copy',
  },
  namespace: {
    value: values.NAMESPACE,
    short: 'n',
    help: 'for toleration-propagation: your own workloads, from the cluster',
    commands: {
      ...RUN,
      rehearse: { help: 'answer only for the workloads of one namespace', sources: ['flag'] },
      audit: { help: 'the namespace to read, or that of manifests which name none' },
      watch: { help: 'only the pods of one namespace' },
    },
    clusters: ['existing'],
    replay: true,
  },
  allNamespaces: {
    value: values.SWITCH,
    short: 'A',
    help: 'read every namespace',
    commands: { audit: {} },
    replay: false,
  },
  taint: {
    value: values.TAINTS,
    field: 'taints',
    help: 'for toleration-propagation: the taints that they must tolerate',
    commands: {
      ...RUN,
      rehearse: {
        help: 'try this taint, in place of the upgrade and the losses; repeat it for several',
        sources: ['flag'],
      },
      audit: { help: 'key=value:Effect; repeat it for several' },
    },
    replay: true,
  },
  skipFixes: {
    value: values.SWITCH,
    help: 'look for no fixes, and so save the time to prove them',
    commands: { rehearse: {} },
    replay: false,
  },
  tolerationsFrom: {
    value: values.paths('<file>'),
    help: 'require every toleration found in this file',
    commands: { audit: {} },
    replay: false,
  },
  for: {
    value: values.LENGTH,
    field: 'forMs',
    help: 'how long to start new histories or trials; those under way are then finished',
    defaultInWords: '60s; with a file, until every trial is done',
    // A hunt replays one history, and a watch the whole time.
    commands: { hunt: {}, watch: { help: 'how long to watch', default: '10m', defaultInWords: '10m', replay: true } },
    replay: false,
  },
  shrinkFor: {
    value: values.LENGTH_OR_ZERO,
    field: 'shrinkForMs',
    help: 'the longest to go on shrinking or repeating the findings afterwards; 0 for not at all',
    default: '3m',
    commands: { hunt: {} },
    replay: false,
  },
  controlPlanes: {
    value: values.countUpTo(64),
    help: 'with a file: how many control planes to run, for the trials that need one to themselves',
    defaultInWords: "up to 3 for each core, by the machine's free memory",
    commands: { hunt: {} },
    clusters: ['embedded'],
    describesMachine: true,
    replay: false,
  },
  repeat: {
    value: values.countUpTo(10_000),
    help: 'run each scenario this many times, and give a rate',
    default: '1',
    commands: { ...RUN, dev: {} },
    replay: false,
  },
  shard: {
    value: values.SHARD,
    help: 'run one of n parts of equal length',
    commands: {
      ...RUN,
      hunt: {
        help: "run one of n parts of a file's trials, or with --seed, every nth history from number i",
        replay: false,
      },
    },
    replay: { undo: '1/1' },
  },
  earlier: {
    value: values.paths('<folder...>'),
    help: 'runs to compare with; their verdicts do not count',
    commands: { report: {} },
    replay: false,
  },
  expect: {
    value: values.countUpTo(100_000),
    help: 'how many runs there should be',
    commands: { report: {} },
    replay: false,
  },
  strict: {
    value: values.SWITCH,
    help: 'known and skipped turn the run red',
    commands: {
      ...WITH_A_REPORT,
      watch: NO_SKIPS,
      explain: NO_SKIPS,
      report: { help: 'known and skipped turn the report red' },
    },
    // It changes the exit status, and no verdict.
    replay: false,
  },
  keep: {
    value: values.SWITCH,
    help: "keep a kind cluster, or an embedded one's files",
    commands: ON_A_CLUSTER,
    replay: false,
  },
  copyInputs: {
    value: values.SWITCH,
    help: 'copy your scenarios, manifests and settings into the report as they are, with any secret in them',
    commands: ON_A_CLUSTER,
    replay: false,
  },
  out: {
    value: values.path('<folder>'),
    help: 'where reports go',
    defaultInWords: '$ARTIFACTS, $ARTIFACT_DIR, or a new folder in reports/',
    commands: { ...WITH_A_REPORT, rehearse: {} },
    replay: false,
  },
  json: {
    value: values.SWITCH,
    help: 'print JSON',
    commands: {
      audit: {},
      list: { help: 'print [{ id, title, suites }], and for your own also the file', sources: ['flag', 'variable'] },
    },
    replay: false,
  },
  // Plain Mocha has flags of its own for these four.
  grep: {
    value: values.text('<pattern>'),
    help: 'run only the scenarios whose "id: title" matches this regular expression',
    commands: { run: {} },
    replay: { undo: '.' },
  },
  invert: {
    value: values.SWITCH,
    help: 'run those that --grep does not match',
    commands: { run: {} },
    givesWayTo: ['grep'],
    replay: false,
  },
  reporter: {
    value: values.MODULE,
    help: "one of Mocha's reporters, such as json, tap or xunit; only it writes to standard output",
    commands: { run: {} },
    replay: false,
  },
  reporterOption: {
    value: values.texts('<k=v>'),
    help: 'an option of that reporter; repeat it, or use commas',
    commands: { run: {} },
    givesWayTo: ['reporter'],
    replay: false,
  },
});

function rows<const Table extends Record<string, Row<keyof Table>>>(table: Table): Table {
  return table;
}

export type OptionName = keyof typeof OPTIONS;

export const ROWS = Object.entries(OPTIONS) as [OptionName, Row<OptionName>][];

/** The options that a command takes, each as it is in that command. */
export function optionsOf(command: CommandName): [OptionName, Option<OptionName>][] {
  return ROWS.flatMap(([name, row]) => (row.commands[command] ? [[name, { ...row, ...row.commands[command] }]] : []));
}

type InCommand<OneRow, Command extends CommandName> = OneRow extends { commands: Record<Command, infer Differences> }
  ? Omit<OneRow, keyof Differences> & Differences
  : never;
type FieldOf<One, Name> = [One] extends [never] ? never : One extends { field: infer Field } ? Field & string : Name;
type ValueOf<One> = One extends { value: values.ValueType<infer Value, infer Unset> }
  ? Value | (One extends { default: NonNullable<Option['default']> } ? never : Unset)
  : never;

/** The values of the options that a command takes. */
export type Values<Command extends CommandName> = {
  [Name in OptionName as FieldOf<InCommand<(typeof OPTIONS)[Name], Command>, Name>]: ValueOf<
    InCommand<(typeof OPTIONS)[Name], Command>
  >;
};
