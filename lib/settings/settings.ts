import type { ClusterKind } from '../cluster/cluster.js';
import { type ClusterOptions, optionsSetIn } from '../cluster/flags/options.js';
import { valuesFromCaller } from '../cluster/operators/environment.js';
import type { Operator } from '../cluster/operators/operator.js';
import { readManifests } from '../input/objects.js';
import { InputError } from '../support/input-error.js';
import type { Inputs } from '../script/verbs/stand-ins.js';
import type { SettingsFile } from './file/read.js';
import { optionsOf, type Values } from './options.js';
import { type Flags, isGiven, type Options, type Origin, readOptions } from './precedence.js';
import { itemsOf } from './values.js';
import { versionsInside } from './versions.js';

/** What only the settings file can say. */
interface FromFile {
  /** What to say about the settings before the run. */
  notices: string[];
  /** For every cluster of the run. There are none for an existing one. */
  clusterOptions: ClusterOptions;
  /** Says what the file asks of a cluster and an existing one cannot be given. */
  unapplied?: string;
  operators: Operator[];
  /** To be loaded into kind. */
  images: string[];
}

/** What scenarios are loaded and run with. */
export interface Settings extends Options<'run'>, FromFile {
  /** The versions that only a range asks for. One that cannot be fetched is skipped. */
  versionsOfRange: string[];
  inputs: Inputs;
  timeoutMayGrow: boolean;
}

/** The settings of `run` with these flags. */
export function readSettings(flags: Flags, file?: SettingsFile): Settings {
  return settingsOf(readOptions('run', flags, file));
}

/** An option of `run` that the command does not take has its default. */
export function settingsOf(given: Partial<Values<'run'>> & Origin): Settings {
  const options = { ...readOptions('run', {}, undefined, {}), ...given };
  const { choices, manifests, namespace, taints } = options;
  for (const path of manifests) readManifests(path);
  const settings = {
    ...options,
    ...fromFile(options, options.cluster),
    versionsOfRange: itemsOf(choices.kubernetes?.texts ?? []).flatMap(versionsInside),
    inputs: { manifests, namespace, taints },
    timeoutMayGrow: !isGiven(choices.timeout),
  };
  checkTogether(settings);
  // A command with no --cluster starts no operator.
  if (choices.cluster) for (const { name, run } of settings.operators) if (run) valuesFromCaller(name, run);
  return settings;
}

/** Says what the file asks of a cluster, if anything. */
export function unappliedOnExisting(file?: SettingsFile): string | undefined {
  const names = optionsSetIn(file?.clusterOptions ?? {}).join(', ');
  return file && names
    ? `Not applied from ${file.path}: ${names}. evictest does not change how an existing cluster is set up, and tests it as it is.`
    : undefined;
}

function fromFile({ command, choices, file }: Origin, cluster: ClusterKind): FromFile {
  if (!file) return { notices: [], clusterOptions: {}, operators: [], images: [] };
  const ignored: string[] = optionsOf(command)
    .map(([name]) => name)
    .filter((name) => file.flags[name] && !isGiven(choices[name]) && name !== 'cluster');
  if (cluster !== 'kind' && file.images.length > 0) ignored.push('images');
  const unused = ignored.length > 0 && `Not used from ${file.path} in this run on ${cluster}: ${ignored.join(', ')}.`;
  const unapplied = cluster === 'existing' ? unappliedOnExisting(file) : undefined;
  const unstarted = file.operators
    .filter(({ run, install }) => (run ?? install) && cluster === 'existing')
    .map(({ name }) => name);
  const assumed =
    unstarted.length > 0 &&
    `Not started: ${unstarted.join(', ')}. On an existing cluster, an operator must be running already.`;
  return {
    notices: [unused, unapplied, assumed].filter((notice) => typeof notice === 'string'),
    clusterOptions: cluster === 'existing' ? {} : file.clusterOptions,
    unapplied,
    operators: file.operators.map((one) =>
      cluster === 'existing' ? { ...one, run: undefined, install: undefined } : one,
    ),
    images: file.images,
  };
}

function checkTogether({ cluster, versions, nodes, nodeSelector, simulatedNodes, ...settings }: Settings): void {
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
