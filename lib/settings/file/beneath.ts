import { isOff } from '../environment.js';
import type { SettingsFile } from './read.js';

/** Other ways to make the same choice. The file's key gives way to any of them, as it does to its own flag. */
const RIVALS: Partial<Record<string, string[]>> = {
  cluster: ['kubeconfig'],
  node: ['nodeSelector', 'simulatedNodes'],
  nodeSelector: ['node', 'simulatedNodes'],
  simulatedNodes: ['node', 'nodeSelector'],
  nodeImage: ['kubernetes'],
  binaries: ['kubernetes'],
  invert: ['grep'],
  reporterOption: ['reporter'],
  kubeconfig: ['kept'],
};

/** The flags of the file that count, of those that a command has. `above` is from its flags and the environment. */
export function flagsBeneath(
  above: Partial<Record<string, unknown>>,
  file: SettingsFile | undefined,
  names: readonly string[],
): SettingsFile['flags'] {
  const isChosen = (name: string) => {
    const value = above[name];
    return value !== undefined && !(typeof value === 'string' && isOff(value));
  };
  return Object.fromEntries(
    Object.entries(file?.flags ?? {}).filter(
      ([name]) => names.includes(name) && above[name] === undefined && !RIVALS[name]?.some(isChosen),
    ),
  );
}
