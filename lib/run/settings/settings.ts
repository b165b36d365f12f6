import { CLUSTER_KINDS, type ClusterKind } from '../../cluster/cluster.js';
import { hasBuildFor } from '../../cluster/embedded/binaries/find.js';
import { readManifests } from '../../manifest/objects.js';
import { parseDuration } from '../../support/duration.js';
import { InputError, messageOf } from '../../support/input-error.js';
import { didYouMean } from '../../support/suggest.js';
import { parseTaint } from '../../model/kubernetes/taint.js';
import { parseVersion } from '../../model/kubernetes/version.js';
import type { Inputs } from '../../scenario/stand-ins.js';
import { isOff } from './environment.js';
import { type FlagName, flagsFromEnvironment, type RawFlags, spellingOf } from './flags.js';

const DEFAULT_VERSION = '1.34.3';

export interface Settings {
  /** As typed, for replay commands. */
  raw: RawFlags;
  suite: string;
  cluster: ClusterKind;
  versions: string[];
  kubeconfig?: string;
  context?: string;
  nodes: string[];
  nodeSelector?: string;
  simulatedNodes: boolean;
  evictBystanders: boolean;
  dryRun: boolean;
  nodeImage?: string;
  workers?: number;
  image?: string;
  binaries?: string;
  mirror?: string;
  timeScale: number;
  lagBudgetMs: number;
  timeoutMs: number;
  repeat: number;
  shard: { index: number; count: number } | null;
  strict: boolean;
  keep: boolean;
  inputs: Inputs;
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
const DAY_MS = 86_400_000;

/** Reads a flag's value, and names the flag in any error. */
function readFlag<T>(name: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new InputError(`${spellingOf(name)}: ${messageOf(error)}`);
  }
}

export function readLength(name: string, text: string, mostMs = DAY_MS): number {
  return readFlag(name, () => {
    const ms = parseDuration(text);
    if (ms > 0 && ms <= mostMs) return ms;
    throw new Error(`it must be more than 0, and at most ${mostMs / 3_600_000}h.`);
  });
}

/** A machine may set these once for all its runs, so from the environment they are dropped where they do not apply. */
function withoutIdleDefaults(given: RawFlags, cluster: ClusterKind): RawFlags {
  const standing = flagsFromEnvironment(['binaries', 'nodeImage', 'workers']);
  const idle = (name: FlagName) => given[name] === standing[name] && !ONLY_ON[name]?.includes(cluster);
  return Object.fromEntries(Object.entries(given).filter(([name]) => !idle(name as FlagName)));
}

export function readSettings(given: RawFlags): Settings {
  const usual = given.kubeconfig ? 'existing' : hasBuildFor() ? 'embedded' : 'kind';
  const cluster = readCluster(String([given.cluster ?? usual].flat().at(-1)));
  const raw = withoutIdleDefaults(given, cluster);
  const all = (name: FlagName) => [raw[name] ?? []].flat().map(String);
  const text = (name: FlagName) => all(name).at(-1);
  const list = (name: FlagName) => [
    ...new Set(
      all(name)
        .flatMap((value) => value.split(','))
        .map((value) => value.trim())
        .filter(Boolean),
    ),
  ];
  const on = (name: FlagName) => readFlag(name, () => readSwitch(text(name) ?? 'false'));
  const count = (name: FlagName, most: number) => readFlag(name, () => readCount(text(name) ?? '1', most));

  const timeScale = count('timeScale', 1000);
  const versions = list('kubernetes').map((version) =>
    readFlag('kubernetes', () => (parseVersion(version), version.replace(/^v/, ''))),
  );
  const inputs = { manifests: all('manifests'), namespace: text('namespace'), taints: list('taint') };
  for (const taint of inputs.taints) readFlag('taint', () => parseTaint(taint));
  for (const path of inputs.manifests) readManifests(path);
  const shard = text('shard');

  const settings: Settings = {
    raw,
    suite: text('suite') ?? 'core',
    cluster,
    versions: versions.length > 0 ? [...new Set(versions)] : [DEFAULT_VERSION],
    kubeconfig: text('kubeconfig'),
    context: text('context'),
    nodes: list('node'),
    nodeSelector: text('nodeSelector'),
    simulatedNodes: on('simulatedNodes'),
    evictBystanders: on('evictBystanders'),
    dryRun: on('dryRun'),
    nodeImage: text('nodeImage'),
    workers: raw.workers === undefined ? undefined : count('workers', 64),
    image: text('image'),
    binaries: text('binaries'),
    mirror: text('mirror'),
    timeScale,
    lagBudgetMs: readLength('lagBudget', text('lagBudget') ?? '2s'),
    timeoutMs:
      raw.timeout === undefined ? Math.min(DAY_MS, 300_000 * timeScale) : readLength('timeout', text('timeout') ?? ''),
    repeat: count('repeat', 10_000),
    shard: shard === undefined ? null : readFlag('shard', () => readShard(shard)),
    strict: on('strict'),
    keep: on('keep'),
    inputs,
    out: text('out'),
  };
  checkTogether(settings);
  return settings;
}

function readSwitch(text: string): boolean {
  if (/^(true|1|yes|on)$/i.test(text)) return true;
  if (isOff(text)) return false;
  throw new Error(`"${text}" is neither true nor false.`);
}

function readCount(text: string, most: number): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= most) return Number(text);
  throw new Error(`"${text}" is not a whole number from 1 to ${most}.`);
}

function readShard(text: string): Settings['shard'] {
  const [index = 0, count = 0] = /^(\d{1,3})\/(\d{1,3})$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index >= 1 && index <= count) return { index, count };
  throw new Error(`"${text}" is not a shard. Write 1/4 for the first of four.`);
}

function readCluster(text: string): ClusterKind {
  const kind = CLUSTER_KINDS.find((known) => known === text);
  if (!kind)
    throw new InputError(
      `--cluster: "${text}" is not one of ${CLUSTER_KINDS.join(', ')}.${didYouMean(text, CLUSTER_KINDS)}`,
    );
  return kind;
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
