import { existsSync } from 'node:fs';
import { dirname, isAbsolute, resolve } from 'node:path';
import { pathUseOf, splitFlag } from './flag.js';
import { type ClusterOptions, FLAG_LISTS, type FlagList } from './options.js';
import { onlyTunes } from './tuning.js';
import { isObject } from '../../input/json.js';
import { parseDuration } from '../../support/duration.js';
import { InputError } from '../../support/input-error.js';
import { pathFrom } from '../../support/path-from.js';
import { at, FieldError } from '../../input/field-error.js';

/** The programs find each other by these, so another value could only break the cluster or lead to someone else's. */
const RESERVED: Record<FlagList, string[]> = {
  apiServerFlags: [
    'etcd-servers',
    'secure-port',
    'cert-dir',
    'tls-cert-file',
    'tls-private-key-file',
    'token-auth-file',
  ],
  controllerManagerFlags: ['kubeconfig', 'master'],
  schedulerFlags: ['kubeconfig', 'master'],
};

/** Refuses what no cluster could be started with, and joins each flag with its value. Throws a `FieldError`. */
export function checkClusterOptions<Options extends ClusterOptions>(options: Options): Options {
  const { featureGates = {}, setup = [] } = options;
  if (!isObject(featureGates))
    throw new FieldError(['featureGates'], 'featureGates must be a mapping, such as { DRADeviceTaints: true }.');
  for (const [name, on] of Object.entries(featureGates)) {
    if (/^\w+$/.test(name) && typeof on === 'boolean') continue;
    throw new FieldError(['featureGates', name], 'a feature gate is a name and true or false: DRADeviceTaints: true.');
  }
  checkTexts('setup', setup);
  const checked = { ...options };
  for (const list of FLAG_LISTS) if (options[list]) checked[list] = checkFlags(list, options[list]);
  return checked;
}

function checkTexts(name: string, list: unknown): void {
  if (!Array.isArray(list) || list.some((item) => typeof item !== 'string'))
    throw new FieldError([name], `${name} must be a list of texts.`);
}

function checkFlags(list: FlagList, words: readonly string[]): string[] {
  checkTexts(list, words);
  const isValue = (word: string) => !/^-./.test(word);
  const takesValue = (word?: string) => word !== undefined && !isValue(word) && !word.includes('=');
  return words.flatMap((word, index) => {
    if (isValue(word) && takesValue(words[index - 1])) return [];
    const next = words[index + 1];
    // As in a shell, the value may follow a space, or be the next word.
    const flag =
      takesValue(word) && next !== undefined && isValue(next) ? `${word}=${next}` : word.replace(/^([\w-]+) +/, '$1=');
    at([list, index], () => checkFlag(list, flag));
    return flag;
  });
}

function checkFlag(list: FlagList, flag: string): void {
  if (!/^--?\w[\w.-]*(=[^\0]*)?$/.test(flag))
    throw new InputError(`${list} has ${JSON.stringify(flag.slice(0, 80))}, which is no flag. Write --name=value.`);
  const { name, value } = splitFlag(flag);
  if (RESERVED[list].includes(name))
    throw new InputError(`evictest sets --${name} itself, to connect the programs of its cluster. Leave it out.`);
  // The simulated nodes' heartbeat is worked out from it.
  if (name === 'node-monitor-grace-period' && parseDuration(value ?? '') < 1000)
    throw new InputError('--node-monitor-grace-period must be 1s or more.');
}

/** A step file is data, and may be a stranger's. Throws a `FieldError` for a flag that could act outside the cluster. */
export function checkFlagsOfStepFile(options: ClusterOptions): void {
  for (const list of FLAG_LISTS)
    for (const [index, flag] of (options[list] ?? []).entries())
      if (!onlyTunes(flag))
        throw new FieldError(
          [list, index],
          `a step file cannot set --${splitFlag(flag).name}. It takes only flags that are known to name no path, address or program. Put this one under ${list} in the settings file, or in a script's needs.`,
        );
}

/** Makes the paths absolute, counting from the file that they are written in. Throws a `FieldError` if one is missing. */
export function withPathsFrom<Options extends ClusterOptions>(file: string, options: Options): Options {
  const find = (written: string, use: 'read' | 'write' = 'read') => {
    const path = resolve(pathFrom(file, written));
    if (existsSync(use === 'read' ? path : dirname(path))) return path;
    throw new InputError(
      `there is no ${use === 'read' ? `file ${path}` : `folder ${dirname(path)}`}. A path counts from the folder of the file that it is written in.`,
    );
  };
  const locate = (flag: string) => {
    const [use, { name, value = '' }] = [pathUseOf(flag), splitFlag(flag)];
    // On kind, an absolute path may be one in the node.
    return use && !isAbsolute(value) ? `--${name}=${find(value, use)}` : flag;
  };
  const located = { ...options };
  for (const list of FLAG_LISTS)
    if (options[list]) located[list] = options[list].map((flag, index) => at([list, index], () => locate(flag)));
  if (options.setup) located.setup = options.setup.map((path, index) => at(['setup', index], () => find(path)));
  return located;
}
