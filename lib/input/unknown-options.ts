import { isObject } from './json.js';
import { InputError } from '../support/input-error.js';
import { didYouMean } from '../support/suggest.js';

/** Scripts are not type-checked when they are run, and a misspelt option would silently change what is tested. */
export function refuseUnknown(what: string, given: unknown, known: readonly string[]): void {
  if (!isObject(given)) throw new InputError(`${what} takes its options in one object, with ${known.join(', ')}.`);
  const unknown = Object.keys(given).find((key) => !known.includes(key));
  if (unknown)
    throw new InputError(
      `${what} has no option "${unknown}".${didYouMean(unknown, known) || ` It takes ${known.join(', ')}.`}`,
    );
}
