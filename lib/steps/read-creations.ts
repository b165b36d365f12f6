import { statSync } from 'node:fs';
import { chartOf } from '../input/chart.js';
import { placeIn, type Source } from '../input/documents.js';
import { at, FieldError } from '../input/field-error.js';
import type { Path } from '../input/json.js';
import type { Budget } from '../input/limits.js';
import { type KubeObject, type Manifest, manifestsIn, readManifests } from '../input/objects.js';
import { reading } from '../input/read-text.js';
import { withDefaultNamespace } from '../input/release-namespace.js';
import { objectsOf } from '../install/check-fields.js';
import { pathFrom } from '../support/path-from.js';
import { checkLimit } from './limits.js';
import { compile, type Operation } from './operation.js';
import { AppliedObjects } from './pasted/apply-again.js';
import { deletionOf } from './pasted/deletions.js';
import { readAsKubectl } from './pasted/read-files.js';
import type { Reading } from './pasted/reading.js';
import type { Step } from './schema.js';
import { type Placed, stepOf } from './shape.js';

/** Reads the manifests that the steps name. An `apply` of an object that is there already gives way to a patch, and a `delete -f` to deletions. */
export function readCreations(source: Source, shaped: readonly Placed[], budget: Budget) {
  const [manifests, files, applied] = [new Map<Step, KubeObject[]>(), new Set<string>(), new AppliedObjects()];
  const warnings: string[] = [];
  let count = 0;
  const operations = shaped.flatMap((operation, index): Placed[] => {
    const { verb, written, manifest, namespace } = operation;
    applied.follow(written);
    if (!manifest) return [operation];
    const found = manifestsAt(source, ['steps', index, verb], manifest, budget);
    for (const one of found) files.add(one.file);
    const stepFrom = ({ step, kubectl }: Reading): Placed => ({
      ...compile({ ...stepOf(step), ...(kubectl && { kubectl }) }),
      index: operation.index,
    });
    const { deleting } = manifest.files ?? {};
    if (deleting) {
      const deletions = found.flatMap(({ object }) => {
        const { name = '', namespace: own } = withDefaultNamespace(object, namespace).metadata ?? {};
        const where = own ? { namespace: own } : {};
        return at(['steps', index], () => deletionOf(object.kind.toLowerCase(), name, where, deleting).map(stepFrom));
      });
      for (const one of deletions) applied.follow(one.written);
      return deletions;
    }
    // The plan would refuse them too, but only after every file had been read.
    at(['steps', index, verb], () => checkLimit('objects', (count += found.length)));
    const placeOfObject = (item: number) => {
      const { source: where, path } = found[item] as Manifest;
      return placeIn(where, [...path, 'kind']);
    };
    const chart = chartOf(
      objectsOf(found).map((object) => withDefaultNamespace(object, namespace)),
      placeOfObject,
    );
    warnings.push(...chart.remarks);
    for (const warning of found.flatMap((one) => one.warnings)) warnings.push(warning);

    const { fresh, patches } = applied.create(chart.objects, !!manifest.files?.isApply);
    const changes = patches.map((step) => stepFrom({ step }));
    if (fresh.length === 0 && chart.objects.length > 0) return changes;
    manifests.set(written, fresh);
    return [...changes, operation];
  });
  return { operations, manifests, warnings, files: [...files] };
}

function manifestsAt(
  source: Source,
  path: Path,
  manifest: NonNullable<Operation['manifest']>,
  budget: Budget,
): Manifest[] {
  const { source: given, files } = manifest;
  const read = (file: string) => (files ? readAsKubectl(file, files, budget, path) : readManifests(file, { budget }));
  const manifests =
    typeof given === 'string'
      ? (files?.names ?? [given]).flatMap((name) => read(fileNamed(source, path, name)))
      : manifestsIn(source, path);
  if (manifests.length === 0) throw new FieldError(path, 'this holds no object. Name a manifest.');
  return manifests;
}

function fileNamed(source: Source, path: Path, name: string): string {
  if (name.includes('\n'))
    throw new FieldError(path, 'this is text of several lines. Name a file, or remove the "|" before the manifest.');
  const file = pathFrom(source.file, name);
  if (!at(path, () => reading(file, () => statSync(file, { throwIfNoEntry: false }))))
    throw new FieldError(
      path,
      `there is no file ${file.slice(0, 400)}. A path counts from the step file's own folder.`,
    );
  return file;
}
