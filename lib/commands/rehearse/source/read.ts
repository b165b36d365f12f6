import { statSync } from 'node:fs';
import { isA } from '../../../input/kinds.js';
import type { Options } from '../../../settings/precedence.js';
import { InputError } from '../../../support/input-error.js';
import { readCluster } from './from-cluster.js';
import { readFiles } from './from-files.js';
import type { Source } from './source.js';

/** A kubeconfig that is set for other commands does not make this one read a cluster beside its files. */
export async function readSource(
  paths: readonly string[],
  { kubeconfig, context, namespace, choices }: Options<'rehearse'>,
): Promise<Source> {
  const readsCluster = kubeconfig !== undefined && (paths.length === 0 || choices.kubeconfig?.source === 'flag');
  if (paths.length === 0 && !readsCluster)
    throw new InputError(
      'There is nothing to rehearse. Name files or folders, "-" for standard input, or --kubeconfig FILE.',
    );
  const files = await readFiles(paths);
  if (!readsCluster) return files;
  const cluster = await readCluster({ kubeconfig, context, namespace });
  return { ...cluster, items: [...cluster.items, ...files.items], remarks: files.remarks };
}

/** Whether a step file can create the input as it is. */
export function isOwnFiles(paths: readonly string[], { items }: Source): boolean {
  const canBeReadAgain = (path: string) => path !== '-' && !statSync(path).isFIFO() && !/\.(t?gz|tar)$/.test(path);
  return paths.every(canBeReadAgain) && items.every(({ object, isStored }) => !isStored && !isA(object, 'Node'));
}
