import { statSync } from 'node:fs';
import { basename, extname } from 'node:path';
import { chartOf } from '../input/chart.js';
import { placeIn, readDocuments, type Source } from '../input/documents.js';
import type { Path } from '../input/json.js';
import { Budget, STEP_FILE_LIMITS } from '../input/limits.js';
import { type KubeObject, type Manifest, manifestsIn, readManifests } from '../input/objects.js';
import { isCustomResource } from '../input/custom-resource.js';
import { reading, readText } from '../input/read-text.js';
import { withDefaultNamespace } from '../input/release-namespace.js';
import { namespacesOf } from '../install/namespaces.js';
import { InputError } from '../support/input-error.js';
import { pathFrom } from '../support/path-from.js';
import { withPathsFrom } from '../cluster/flags/check-options.js';
import { checkTolerationFields, objectsOf, OR_SKIP_VALIDATION } from '../install/check-fields.js';
import { withCheckedFault } from '../script/with-fault.js';
import type { Scenario } from '../script/scenario.js';
import { checkLimit } from './limits.js';
import { readAsKubectl } from './pasted/read-files.js';
import type { Step } from './schema.js';
import { shapeOf } from './shape.js';
import { at, FieldError } from '../input/field-error.js';
import { type StepList, validatedObjectsOf } from './step-runner.js';
import type { AskedTiming } from './shorten.js';
import { scenarioOf } from './to-scenario.js';
import type { Operation } from './operation.js';

/** How the file of a hunt's finding begins. */
export const FOUND_BY_A_HUNT = '# Found by a hunt';

/** Reads and checks a whole step file, with the manifests that it names. Its id is its name without the extension. */
export function loadSteps(file: string, timing: AskedTiming): Scenario {
  const id = basename(file, extname(file));
  return readSteps(file, (list) => {
    checkTolerationFields(validatedObjectsOf(list), OR_SKIP_VALIDATION);
    const mayTaintUnusedDevices = readText(file).startsWith(FOUND_BY_A_HUNT);
    const scenario = { ...scenarioOf(id, { ...list, mayTaintUnusedDevices }, timing), file, inputs: list.files };
    const { fault } = list.head;
    return fault ? at(['fault'], () => withCheckedFault(scenario, fault, timing.operators ?? [])) : scenario;
  });
}

/** Gives the steps of a file to `use`. A `FieldError` that it throws gets its place in the file. */
export function readSteps<T>(file: string, use: (list: StepList) => T): T {
  const budget = new Budget(STEP_FILE_LIMITS);
  const [source, second] = readDocuments(file, budget);
  if (!source) throw new InputError(`${file}:1:1: this file is empty. Begin with "steps:".`);
  try {
    const { head, operations, remarks } = shapeOf(source.value);
    if (second)
      throw new InputError(
        `${placeIn(second, [])}: a step file is one document. Put this in a file of its own, or under "create:".`,
      );
    refuseRepeats(source, operations);
    head.needs = at(['needs'], () => withPathsFrom(file, head.needs ?? {}));
    const [manifests, warnings] = [new Map<Step, KubeObject[]>(), [...source.warnings, ...remarks]];
    const files = new Set<string>();
    let count = 0;
    for (const [index, { verb, written, manifest, namespace }] of operations.entries()) {
      if (!manifest) continue;
      const found = manifestsAt(source, ['steps', index, verb], manifest, budget);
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
      manifests.set(written, chart.objects);
      for (const one of found) files.add(one.file);
      warnings.push(...chart.remarks);
      for (const warning of found.flatMap((one) => one.warnings)) warnings.push(warning);
    }
    dropUnknownNamespaces(operations, [...manifests.values()].flat());
    const placeOf = (index: number) => placeIn(source, ['steps', index]);
    return use({ head, operations, manifests, warnings, placeOf, files: [...files] });
  } catch (error) {
    throw error instanceof FieldError
      ? new InputError(`${placeIn(source, error.path, error.part)}: ${error.message}`)
      : error;
  }
}

/** A pasted line has the `-n` of its author's cluster, though the steps before it may have named no namespace. */
function dropUnknownNamespaces(operations: Operation[], objects: readonly KubeObject[]): void {
  if (objects.some(isCustomResource)) return;
  const known = new Set(namespacesOf(objects));
  for (const operation of operations) {
    const { namespace, written } = operation;
    if (namespace && !written.kubectl) known.add(namespace);
    else if (namespace !== 'default' && !known.has(namespace ?? '')) operation.namespace = undefined;
  }
}

/** YAML lets the last of two equal keys win, so a forgotten dash would drop a step with no more than a warning. */
function refuseRepeats(source: Source, operations: readonly Operation[]): void {
  const paths = [
    ['steps'],
    ...operations.flatMap(({ written }, index) => Object.keys(written).map((key) => ['steps', index, key])),
  ];
  const path = paths.find((candidate) => source.isRepeated(candidate));
  if (!path) return;
  const fix = path.length > 1 ? 'Put "- " before each step' : 'Keep one';
  throw new FieldError(path, `this has "${path.at(-1) ?? ''}" twice. ${fix}.`, 'key');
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
