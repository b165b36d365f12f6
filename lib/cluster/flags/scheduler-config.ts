import { readDocuments } from '../../input/documents.js';
import { isObject } from '../../input/json.js';
import { InputError } from '../../support/input-error.js';
import type { WorkFolder } from '../work-folder.js';
import { valueOfFlag } from './flag.js';
import { mergeFlags } from './merge.js';

/**
 * A scheduler with `--config` ignores `--kubeconfig`, and would go to whichever cluster that file names. So it gets a
 * copy of the file that names this one.
 */
export async function withOwnKubeconfig(flags: string[], kubeconfig: string, folder: WorkFolder): Promise<string[]> {
  const file = valueOfFlag(flags, 'config');
  if (!file) return flags;
  const config = readDocuments(file)[0]?.value;
  if (!isObject(config)) throw new InputError(`${file}: this is not a KubeSchedulerConfiguration.`);
  const clientConnection = { ...(isObject(config.clientConnection) && config.clientConnection), kubeconfig };
  const copy = await folder.write('scheduler-config.json', JSON.stringify({ ...config, clientConnection }));
  return mergeFlags(flags, [`--config=${copy}`]);
}
