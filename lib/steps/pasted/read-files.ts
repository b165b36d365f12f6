import { placeIn } from '../../input/documents.js';
import { isFolder, kubectlFilesIn } from '../../input/files.js';
import type { Path } from '../../input/json.js';
import { isKnownClusterWide } from '../../input/kinds.js';
import type { Budget } from '../../input/limits.js';
import { type Manifest, readManifests } from '../../input/objects.js';
import { withDefaultNamespace } from '../../input/release-namespace.js';
import { InputError } from '../../support/input-error.js';
import { FieldError } from '../../input/field-error.js';
import type { KubectlOptions } from './kubectl-options.js';

/** What one `-f` of a pasted line stands for. Throws for an object that kubectl refuses, where `create:` takes it. */
export function readAsKubectl(
  path: string,
  { recursive, isApply, namespace }: NonNullable<KubectlOptions['files']>,
  budget: Budget,
  field: Path,
): Manifest[] {
  const files = isFolder(path) ? kubectlFilesIn(path, recursive) : [path];
  if (files.length === 0)
    throw new FieldError(field, `kubectl finds no manifest in ${path}. It reads the folders below that only with -R.`);
  const manifests = files.flatMap((file) => readManifests(file, { budget }));
  for (const { object, source, path: at } of manifests) {
    const { name, generateName, namespace: own } = object.metadata ?? {};
    const refusal = (key: string, cause: string) =>
      new InputError(`${placeIn(source, [...at, 'metadata', key])}: ${cause}.`);
    if (!name && (isApply || !generateName))
      throw refusal(
        'generateName',
        `kubectl ${isApply ? 'apply' : 'create'} needs a name for this ${object.kind}. Add one`,
      );
    if (namespace && own && own !== namespace && !isKnownClusterWide(object) && !/^[<$]/.test(namespace))
      throw refusal('namespace', `kubectl refuses this namespace together with "-n ${namespace}". Remove one of them`);
  }
  // Whatever a placeholder stands for, kubectl takes only objects of that namespace.
  const named = manifests.find(({ object }) => namespace && !isKnownClusterWide(object) && object.metadata?.namespace);
  return manifests.map((one) => ({
    ...one,
    object: withDefaultNamespace(one.object, named?.object.metadata?.namespace),
  }));
}
