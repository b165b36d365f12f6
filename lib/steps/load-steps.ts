import { basename, extname } from 'node:path';
import { withPathsFrom } from '../cluster/flags/check-options.js';
import { isCustomResource } from '../input/custom-resource.js';
import { placeIn, readDocuments, type Source } from '../input/documents.js';
import { at, FieldError, FieldErrors } from '../input/field-error.js';
import type { Path } from '../input/json.js';
import { Budget, STEP_FILE_LIMITS } from '../input/limits.js';
import type { KubeObject } from '../input/objects.js';
import { readText } from '../input/read-text.js';
import { checkTolerationFields, OR_SKIP_VALIDATION } from '../install/check-fields.js';
import { namespacesOf } from '../install/namespaces.js';
import type { Scenario } from '../script/scenario.js';
import { withCheckedFault } from '../script/with-fault.js';
import { InputError } from '../support/input-error.js';
import type { Operation } from './operation.js';
import { readCreations } from './read-creations.js';
import { type Placed, shapeOf } from './shape.js';
import type { AskedTiming } from './shorten.js';
import { type StepList, validatedObjectsOf } from './step-runner.js';
import { scenarioOf } from './to-scenario.js';

const MOST_ERRORS = 20;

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
    const isPasted = list.operations.some(({ written }) => written.kubectl) && !scenario.needs.faults;
    return fault
      ? at(['fault'], () => withCheckedFault(scenario, fault, timing.operators ?? []))
      : { ...scenario, isPasted };
  });
}

/** Gives the steps of a file to `use`. A `FieldError` that it throws gets its place in the file. */
export function readSteps<T>(file: string, use: (list: StepList) => T): T {
  const budget = new Budget(STEP_FILE_LIMITS);
  const [document, second] = readDocuments(file, budget);
  if (!document) throw new InputError(`${file}:1:1: this file is empty. Begin with "steps:".`);
  const { head, operations: shaped, remarks } = placing(document, () => shapeOf(document.value));
  if (second)
    throw new InputError(
      `${placeIn(second, [])}: a step file is one document. Put this in a file of its own, or under "create:".`,
    );
  const asShaped = withSteps(document, shaped);
  const { operations, warnings, ...created } = placing(asShaped, () => {
    refuseRepeats(asShaped, shaped);
    head.needs = at(['needs'], () => withPathsFrom(file, head.needs ?? {}));
    return readCreations(asShaped, shaped, budget);
  });
  dropUnknownNamespaces(operations, [...created.manifests.values()].flat());
  const source = withSteps(document, operations);
  const placeOf = (index: number) => placeIn(source, ['steps', index]);
  const all = [...document.warnings, ...remarks, ...warnings];
  return placing(source, () => use({ head, operations, ...created, warnings: all, placeOf }));
}

/** Gives each `FieldError` its place in the file. */
function placing<T>(source: Source, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof FieldError)) throw error;
    const all = error instanceof FieldErrors ? error.all : [error];
    const lines = all
      .slice(0, MOST_ERRORS)
      .map(({ path, part, message }) => `${placeIn(source, path, part)}: ${message}`);
    if (all.length > lines.length) lines.push(`There are ${all.length - lines.length} more.`);
    throw new InputError(lines.join('\n'));
  }
}

/** The file as if these steps were written in it, each at the place of the line that it came from. */
function withSteps(source: Source, operations: readonly Placed[]): Source {
  const asWritten = (path: Path): Path =>
    path[0] === 'steps' && path.length > 1 ? path.with(1, operations[Number(path[1])]?.index ?? -1) : path;
  return {
    ...source,
    value: { steps: operations.map(({ written }) => written) },
    locate: (path, part) => source.locate(asWritten(path), part),
    isRepeated: (path) => source.isRepeated(asWritten(path)),
  };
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
