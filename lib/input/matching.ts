import { InputError } from '../support/input-error.js';
import { masked } from '../support/masking.js';
import { isObject, type JsonObject, valueAt } from './json.js';

/** One field of a `matching`. A list is one field. */
export interface WantedField {
  path: string[];
  /** For people, and its key in a history: `status.phase`. */
  name: string;
  value: unknown;
}

export function wantedFieldsOf(matching: JsonObject, above: string[] = []): WantedField[] {
  return Object.entries(matching).flatMap(([key, value]) => {
    const path = [...above, key];
    const hasFields = isObject(value) && Object.keys(value).length > 0;
    return hasFields ? wantedFieldsOf(value, path) : { path, name: path.join('.'), value };
  });
}

export function checkMatching(matching: unknown): void {
  if (!isObject(matching) || Object.keys(matching).length === 0)
    throw new InputError('"matching" is a mapping of one field or more, such as { status: { phase: Done } }.');
}

/**
 * A mapping must have the wanted fields, and a list must have each wanted item, in any order. `null` is a field that is
 * not set, and `[]` an empty list. With `omitsZero`, a field that is not set is 0, false or empty, as Go leaves those out.
 * The type of a condition may be in any case, as for kubectl.
 */
export function fits(actual: unknown, wanted: unknown, omitsZero: boolean): boolean {
  const isUnset = actual === undefined || actual === null;
  if (wanted === null || wanted === undefined) return isUnset;
  if (Array.isArray(wanted)) {
    if (wanted.length === 0) return isUnset || (Array.isArray(actual) && actual.length === 0);
    return Array.isArray(actual) && wanted.every((item) => actual.some((one) => fits(one, item, omitsZero)));
  }
  if (isObject(wanted)) {
    const fields = Object.entries(wanted);
    const isMapping = isObject(actual) || (isUnset && fields.length > 0);
    return isMapping && fields.every(([key, value]) => fitsField(actual, key, value, omitsZero));
  }
  if (isUnset) return omitsZero && !wanted;
  if (typeof actual !== 'string' || typeof wanted === 'string') return actual === wanted;
  // Without quotes, YAML reads a condition's "True" as a boolean, and a label's "3" as a number.
  return actual.toLowerCase() === JSON.stringify(wanted);
}

function fitsField(mapping: unknown, key: string, wanted: unknown, omitsZero: boolean): boolean {
  const actual = valueAt(mapping, [key]);
  const isOfCondition = key === 'type' && typeof valueAt(mapping, ['status']) === 'string';
  return isOfCondition && typeof actual === 'string' && typeof wanted === 'string'
    ? actual.toLowerCase() === wanted.toLowerCase()
    : fits(actual, wanted, omitsZero);
}

/** As much of a value as a history may hold: the wanted fields, and of a list the items that are like a wanted one. */
export function shownPartOf(actual: unknown, wanted: unknown): unknown {
  if (typeof actual === 'string') return masked(actual);
  if (isObject(actual)) {
    const keys = Object.keys(isObject(wanted) ? wanted : {}).filter((key) => Object.hasOwn(actual, key));
    return Object.fromEntries(keys.map((key) => [key, shownPartOf(actual[key], valueAt(wanted, [key]))]));
  }
  if (!Array.isArray(actual)) return actual;
  const isLike = (item: unknown, other: unknown) =>
    isObject(other)
      ? Object.entries(other).some(([key, value]) => fitsField(item, key, value, false))
      : fits(item, other, false);
  return actual.map((item) => {
    const like: unknown = [wanted].flat().find((other) => isLike(item, other));
    return like === undefined ? '…' : shownPartOf(item, like);
  });
}
