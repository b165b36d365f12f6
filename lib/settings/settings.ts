import type { ClusterKind } from '../cluster/cluster.js';
import { hasBuildFor } from '../cluster/embedded/binaries/find.js';
import { type ClusterOptions, optionsSetIn } from '../cluster/flags/options.js';
import { valuesFromCaller } from '../cluster/operators/environment.js';
import type { Operator } from '../cluster/operators/operator.js';
import { readManifests } from '../input/objects.js';
import { claimsAt, type VendorClaims } from '../model/claims.js';
import { InputError, messageOf } from '../support/input-error.js';
import type { Inputs } from '../script/verbs/stand-ins.js';
import { flagsBeneath } from './file/beneath.js';
import type { SettingsFile } from './file/read.js';
import { type FlagName, FLAGS, flagsFromEnvironment, type RawFlags, spellingOf } from './flags.js';
import { itemsOf, length, READERS, readSwitch } from './values.js';
import { DEFAULT_VERSION, versionsInside } from './versions.js';
import { DAY_MS } from '../support/duration.js';

export interface Settings {
  /** As typed, for replay commands. */
  raw: RawFlags;
  file?: SettingsFile;
  /** What to say about them before the run. */
  notices: string[];
  /** For every cluster of the run. There are none for an existing one. */
  clusterOptions: ClusterOptions;
  /** Says what the file asks of a cluster and an existing one cannot be given. */
  unapplied?: string;
  operators: Operator[];
  claims: VendorClaims;
  suite: string;
  cluster: ClusterKind;
  /** Releases such as 1.32.3, and minor versions such as 1.32. */
  versions: string[];
  /** Those that only a range asks for. One that cannot be fetched is skipped. */
  versionsOfRange: string[];
  kubeconfig?: string;
  context?: string;
  nodes: string[];
  nodeSelector?: string;
  simulatedNodes: boolean;
  evictBystanders: boolean;
  dryRun: boolean;
  nodeImage?: string;
  /** To be loaded into kind. */
  images: string[];
  workers?: number;
  image?: string;
  binaries?: string;
  mirror?: string;
  timeScale: number | 'auto';
  lagBudgetMs: number;
  timeoutMs: number;
  repeat: number;
  shard: { index: number; count: number } | null;
  strict: boolean;
  keep: boolean;
  inputs: Inputs;
  copyInputs: boolean;
  out?: string;
}

/** The clusters on which a flag means something. Anywhere else it would be ignored in silence, so it is refused. */
const ONLY_ON: Partial<Record<FlagName, ClusterKind[]>> = {
  kubeconfig: ['existing'],
  context: ['existing'],
  node: ['existing'],
  nodeSelector: ['existing'],
  namespace: ['existing'],
  kubernetes: ['embedded', 'kind'],
  binaries: ['embedded'],
  nodeImage: ['kind'],
  workers: ['kind'],
};

/** Reads a flag's value, and names the flag in any error. */
function readFlag<T>(name: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new InputError(`${spellingOf(name)}: ${messageOf(error)}`);
  }
}

export function readLength(name: string, text: string): number {
  return readFlag(name, () => length(text));
}

function appliesOn(cluster: ClusterKind, name: string): boolean {
  return ONLY_ON[name as FlagName]?.includes(cluster) ?? true;
}

/** A machine may set these once for all its runs, so from the environment they are dropped where they do not apply. */
function withoutIdleDefaults(given: RawFlags, cluster: ClusterKind): RawFlags {
  const standing = flagsFromEnvironment(['binaries', 'nodeImage', 'workers']);
  const idle = (name: FlagName) => given[name] === standing[name] && !appliesOn(cluster, name);
  return Object.fromEntries(Object.entries(given).filter(([name]) => !idle(name as FlagName)));
}

/** `given` is from flags and the environment. The file fills in the rest of `names`, the flags that the command has. */
export function readSettings(
  given: RawFlags,
  file?: SettingsFile,
  names: readonly string[] = Object.keys(FLAGS),
): Settings {
  const beneath = flagsBeneath(given, file, names);
  const asked: RawFlags = { ...beneath, ...given };
  const usual = asked.kubeconfig ? 'existing' : hasBuildFor() ? 'embedded' : 'kind';
  const cluster = readFlag('cluster', () => READERS.cluster(String([asked.cluster ?? usual].flat().at(-1))));
  // One file serves runs on every kind of cluster.
  const fitting = Object.entries(beneath).filter(([name]) => appliesOn(cluster, name));
  const raw: RawFlags = { ...Object.fromEntries(fitting), ...withoutIdleDefaults(given, cluster) };
  const all = (name: FlagName) => [raw[name] ?? []].flat().map(String);
  const text = (name: FlagName) => all(name).at(-1);
  const on = (name: FlagName) => readFlag(name, () => readSwitch(text(name) ?? 'false'));
  const read = <T>(name: FlagName, reader: (text: string) => T, value = text(name)) =>
    value === undefined ? undefined : readFlag(name, () => reader(value));

  const timeScale = read('timeScale', READERS.timeScale) ?? 1;
  const versions = read('kubernetes', READERS.kubernetes, all('kubernetes').join()) ?? [];
  const inputs = { manifests: all('manifests'), namespace: text('namespace'), taints: itemsOf(all('taint')) };
  read('taint', READERS.taint, all('taint').join());
  for (const path of inputs.manifests) readManifests(path);

  const unset = names.filter((name) => !(name in raw));
  const filed = fromFile(file, cluster, unset);

  const settings: Settings = {
    raw,
    file,
    ...filed,
    versionsOfRange: itemsOf(all('kubernetes')).flatMap(versionsInside),
    suite: text('suite') ?? 'core',
    cluster,
    versions: versions.length > 0 ? versions : [DEFAULT_VERSION],
    kubeconfig: text('kubeconfig'),
    context: text('context'),
    nodes: itemsOf(all('node')),
    nodeSelector: text('nodeSelector'),
    simulatedNodes: on('simulatedNodes'),
    evictBystanders: on('evictBystanders'),
    dryRun: on('dryRun'),
    nodeImage: text('nodeImage'),
    images: file?.images ?? [],
    workers: read('workers', READERS.workers),
    image: text('image'),
    binaries: text('binaries'),
    mirror: text('mirror'),
    timeScale,
    lagBudgetMs: read('lagBudget', READERS.lagBudget) ?? 2000,
    timeoutMs:
      read('timeout', READERS.timeout) ??
      Math.min(DAY_MS, 300_000 * (timeScale === 'auto' ? 1 : Math.max(1, timeScale))),
    repeat: read('repeat', READERS.repeat) ?? 1,
    shard: read('shard', READERS.shard) ?? null,
    strict: on('strict'),
    keep: on('keep'),
    inputs,
    copyInputs: on('copyInputs'),
    out: text('out'),
  };
  checkTogether(settings);
  // A command with no --cluster starts no operator.
  if (names.includes('cluster')) for (const { name, run } of settings.operators) if (run) valuesFromCaller(name, run);
  return settings;
}

/** Says what the file asks of a cluster, if anything. */
export function unappliedOnExisting(file?: SettingsFile): string | undefined {
  const names = optionsSetIn(file?.clusterOptions ?? {}).join(', ');
  return file && names
    ? `Not applied from ${file.path}: ${names}. evictest does not change how an existing cluster is set up, and tests it as it is.`
    : undefined;
}

/** What only the file can say. `unset` are the flags of the command that have no value in this run. */
function fromFile(
  file: SettingsFile | undefined,
  cluster: ClusterKind,
  unset: readonly string[],
): Pick<Settings, 'notices' | 'clusterOptions' | 'unapplied' | 'operators' | 'claims'> {
  if (!file) return { notices: [], clusterOptions: {}, operators: [], claims: {} };
  const passedOver = unset.filter((name) => file.flags[name] && name !== 'cluster');
  if (cluster !== 'kind' && file.images.length > 0) passedOver.push('images');
  const unused =
    passedOver.length > 0 && `Not used from ${file.path} in this run on ${cluster}: ${passedOver.join(', ')}.`;
  const unapplied = cluster === 'existing' ? unappliedOnExisting(file) : undefined;
  const unstarted = file.operators.filter(({ run }) => run && cluster === 'existing').map(({ name }) => name);
  const assumed =
    unstarted.length > 0 &&
    `Not started: ${unstarted.join(', ')}. On an existing cluster, an operator must be running already.`;
  return {
    notices: [unused, unapplied, assumed].filter((notice) => typeof notice === 'string'),
    clusterOptions: cluster === 'existing' ? {} : file.clusterOptions,
    unapplied,
    operators: file.operators.map((one) => (cluster === 'existing' ? { ...one, run: undefined } : one)),
    claims: claimsAt(new Date().toISOString(), file.claims),
  };
}

function checkTogether({ raw, cluster, versions, nodes, nodeSelector, simulatedNodes, ...settings }: Settings): void {
  for (const [name, kinds] of Object.entries(ONLY_ON)) {
    if (raw[name as FlagName] === undefined || kinds.includes(cluster)) continue;
    throw new InputError(
      `${spellingOf(name)} goes with --cluster ${kinds.join(' or ')}, and this run is on ${cluster}.`,
    );
  }
  if (versions.length > 1 && (settings.nodeImage ?? settings.binaries)) {
    throw new InputError('--node-image and --binaries fix the version, so --kubernetes cannot list several.');
  }
  if (cluster !== 'existing') return;
  if (!settings.kubeconfig)
    throw new InputError(
      'Name the existing cluster with --kubeconfig. To protect you, $KUBECONFIG and ~/.kube/config are never used unasked.',
    );
  if (nodeSelector?.trim() === '')
    throw new InputError('--node-selector is empty, which would select every node. Give a label.');
  const named = nodes.length > 0 || nodeSelector !== undefined;
  if (named && simulatedNodes)
    throw new InputError('--simulated-nodes uses no real node, so it does not go with --node or --node-selector.');
  if (!named && !simulatedNodes)
    throw new InputError('Say which nodes may be tainted, with --node or --node-selector, or use --simulated-nodes.');
}
