import { InputError } from '../support/input-error.js';
import { didYouMean, nearest } from '../support/suggest.js';
import { placeIn, readDocuments, type Source } from './documents.js';
import { isFolder, manifestFilesIn } from './files.js';
import { describeType, isObject, listsNamed, valueAt, type JsonObject, type Path } from './json.js';
import type { Budget } from './limits.js';
import { hasMisspeltKind, isBuiltInWorkload, podSpecOf, podSpecPathOf, WORKLOAD_KINDS } from './pod-spec.js';
import { checkTolerations, type Warning } from './tolerations.js';

export interface ObjectMeta {
  name?: string;
  generateName?: string;
  namespace?: string;
  uid?: string;
  labels?: Record<string, string>;
  ownerReferences?: { apiVersion?: string; kind: string; name: string; uid?: string; controller?: boolean }[];
  [field: string]: unknown;
}

export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata?: ObjectMeta;
  [field: string]: unknown;
}

export interface Manifest {
  /** As written, unknown fields included. */
  object: KubeObject;
  file: string;
  line: number;
  column: number;
  /** The document that it is in, and where in it. */
  source: Source;
  path: Path;
  /** Those of a whole document go with its first manifest. */
  warnings: string[];
  /** Those of its warnings that are about a field which kubectl refuses on every cluster. */
  refusedFields: string[];
}

interface ReadOptions {
  /** Told of each document in a folder that is not meant for a cluster, such as a chart's values. */
  skipped?: (source: Source) => void;
  /** For all the files together. Otherwise each has its own. */
  budget?: Budget;
}

/** Every object in a file, or under a folder. */
export function readManifests(pathOrFolder: string, { skipped, budget }: ReadOptions = {}): Manifest[] {
  if (!isFolder(pathOrFolder)) return readDocuments(pathOrFolder, budget).flatMap((source) => manifestsIn(source));
  return manifestFilesIn(pathOrFolder)
    .flatMap((file) => readDocuments(file, budget))
    .flatMap((source) => {
      if (isMeantForCluster(source.value)) return manifestsIn(source);
      skipped?.(source);
      return [];
    });
}

/** False for a chart's values, a kustomization and the like. */
export function isMeantForCluster(value: unknown): boolean {
  if (!isObject(value)) return false;
  if (value.kind === 'Kustomization' || value.kind === 'Component') return 'spec' in value;
  return ['kind', 'metadata', 'spec'].some((field) => field in value);
}

/** The object at `path`, or the items if it is a list. Throws for tolerations that the API server would refuse. */
export function manifestsIn(source: Source, path: Path = []): Manifest[] {
  const manifests = flatten(source, path, {});
  const [first] = manifests;
  if (first && path.length === 0) first.warnings = [...source.warnings, ...first.warnings];
  return manifests;
}

function flatten(source: Source, path: Path, implied: JsonObject): Manifest[] {
  const refuse = (field: Path, message: string) =>
    new InputError(`${placeIn(source, [...path, ...field])}: ${message}`);
  const written = valueAt(source.value, path);
  if (!isObject(written)) {
    const fix = Array.isArray(written) ? 'Put it under the "items" of a List' : 'Give it apiVersion, kind and metadata';
    throw refuse([], `expected a Kubernetes object, but this is ${describeType(written)}. ${fix}.`);
  }
  const object = (written.kind || written.apiVersion ? written : { ...implied, ...written }) as KubeObject;
  for (const field of ['kind', 'apiVersion']) {
    if (typeof object[field] === 'string' && object[field]) continue;
    throw refuse([field], `this object has no ${field}. Add one, or leave the document out.`);
  }

  if (object.kind.endsWith('List') && ('items' in object || object.kind === 'List')) {
    const items = object.items ?? [];
    if (!Array.isArray(items)) throw refuse(['items'], `items is ${describeType(items)}. Start each item with "- ".`);
    // The API's own lists, such as a PodList, do not repeat the kind in each item.
    const ofItems = { apiVersion: object.apiVersion, kind: object.kind.slice(0, -'List'.length) };
    return items.flatMap((_, index) => flatten(source, [...path, 'items', index], ofItems));
  }

  if (hasMisspeltKind(object)) {
    const fix = didYouMean(object.kind, WORKLOAD_KINDS) || ' Check its spelling and the apiVersion.';
    throw refuse(['kind'], `${JSON.stringify(object.kind.slice(0, 100))} is not a kind of workload.${fix}`);
  }
  if (!isObject(object.metadata ?? {})) throw refuse(['metadata'], 'metadata must be a mapping. Indent its fields.');
  for (const field of ['name', 'generateName', 'namespace']) {
    const value = object.metadata?.[field] ?? '';
    if (typeof value === 'string') continue;
    const cause = `${field} must be text, but is read as ${describeType(value)}`;
    throw refuse(['metadata', field], `${cause}. To keep it as text, quote it.`);
  }
  const found = checkWorkload(source, path, object);
  const warnings = found.map(({ text }) => text);
  // A custom resource may take any field. Only its definition can tell.
  const refusedFields = found.flatMap(({ text, isUnknownField }) =>
    isUnknownField && isBuiltInWorkload(object) ? text : [],
  );
  return [{ object, file: source.file, ...source.locate(path), source, path, warnings, refusedFields }];
}

function checkWorkload(source: Source, path: Path, object: KubeObject): Warning[] {
  const [specPath, spec] = [podSpecPathOf(object), podSpecOf(object)];
  if (!specPath) return [];
  const [at, home] = [(field: Path) => placeIn(source, [...path, ...field], 'key'), specPath.join('.')];
  if (!spec) throw new InputError(`${at(specPath)}: this ${object.kind} has no ${home}. Check the indentation.`);

  const warnings = checkTolerations(source, [...path, ...specPath, 'tolerations']);
  for (const field of Object.keys(spec)) {
    if (field === 'tolerations' || !/^t/i.test(field) || !nearest(field, ['tolerations'])) continue;
    const cause = `a pod has no field ${JSON.stringify(field)}, so it is refused or dropped`;
    warnings.push({
      text: `${at([...specPath, field])}: ${cause}. Did you mean "tolerations"?`,
      isUnknownField: spec[field] !== null,
    });
  }
  if (!isBuiltInWorkload(object)) return warnings;

  for (const found of listsNamed(object, (key) => key === 'tolerations')) {
    if (found.join('.') === `${home}.tolerations`) continue;
    const text = `${at(found)}: tolerations at this level are refused or dropped. Move them to ${home}.tolerations.`;
    warnings.push({ text, isUnknownField: true });
  }
  if (!spec.containers) {
    warnings.push({
      text: `${at(specPath)}: this ${object.kind} has no containers. If it is a patch, render the whole object.`,
    });
  }
  return warnings;
}
