import type { Path } from './json.js';
import { InputError } from '../support/input-error.js';

/** Bad input at a place in a step list. Whoever read the list turns the path into a line and a column. */
export class FieldError extends InputError {
  constructor(
    readonly path: Path,
    message: string,
    readonly part?: 'key',
  ) {
    super(message);
  }
}

/** Lays any bad input that `read` meets at this path, or beneath it. */
export function at<T>(path: Path, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof FieldError) throw new FieldError([...path, ...error.path], error.message, error.part);
    throw error instanceof InputError ? new FieldError(path, error.message) : error;
  }
}

/** Reads a field that holds one text or a list of them. */
export function eachAt<T>(field: string, given: string | string[] | undefined, read: (text: string) => T): T[] {
  return [given ?? []]
    .flat()
    .map((text, index) => at(Array.isArray(given) ? [field, index] : [field], () => read(text)));
}

/** Several mistakes in one file, so that its author can mend them all at once. */
export class FieldErrors extends FieldError {
  constructor(readonly all: [FieldError, ...FieldError[]]) {
    super(all[0].path, all[0].message, all[0].part);
  }
}

/** As `at`, but a mistake is added to `errors`, and the answer is then empty. */
export function gathering<T>(errors: FieldError[], path: Path, read: () => T[]): T[] {
  try {
    return at(path, read);
  } catch (error) {
    if (!(error instanceof FieldError)) throw error;
    errors.push(error);
    return [];
  }
}
